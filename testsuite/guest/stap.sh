# SPDX-License-Identifier: GPL-2.0
# stap and staprun with a kernel module. cli/stap.sh goes through their options.
# needs-module: these options are about building one
# shellcheck disable=SC2016 # the guest's shell expands these

readonly SCRIPT='global word = "hello" probe oneshot { println(word) }'

setup() {
	ln -s "$BUILD/sonde" stap
	ln -s "$BUILD/sonde" staprun
	export SYSTEMTAP_DIR=$PWD/home TMPDIR=$PWD
}

test_a_module_is_built_in_a_sysroot_and_run_by_name() {
	local release

	release=$(kernel_file release)
	mkdir -p "root/lib/modules/$release"
	ln -s "$(kernel_file build)" "root/lib/modules/$release/build"
	mkdir -p "root$(kernel_file build)"
	run ./stap --sysroot=root -r "$release" -p4 -e "$SCRIPT"
	expect_match stderr "/root/.* is not a kernel build folder"

	./stap --sysroot=root -r "$KERNEL" -p4 -m greet --debug --modinfo owner=ops -B CONFIG_DEBUG_INFO= \
		-e "$SCRIPT"' probe kernel.function("vfs_read") { next }'
	readelf -p .modinfo -S greet.ko >sections
	expect_match sections ' owner=ops$'
	expect_match sections debug_info
	run in_guest unshare --mount sh -c 'folder=/lib/modules/$(uname -r) && mount -t tmpfs none "$folder" &&
		mkdir "$folder/systemtap" && cp greet.ko "$folder/systemtap" && ./staprun -R -b 1 greet word=named'
	expect_status 0
	expect_stdout named
}

test_directives_reach_make() {
	private_cache
	mkdir bin
	printf '%s\n' '#!/bin/sh' "printf '%s\n' \"\$@\" >'$PWD/words'" 'exit 1' >bin/make
	chmod +x bin/make
	ln -s "$(command -v gcc)" bin/other-cc
	PATH=$PWD/bin:$PATH run ./stap --runtime=kernel -r "$KERNEL" -p4 -B CONFIG_DEBUG_INFO=y -B CC=other-cc -e "$SCRIPT"
	expect_equal "$(grep -E '^(CC|CONFIG_DEBUG_INFO)=' words | xargs)" 'CC=other-cc CONFIG_DEBUG_INFO= CONFIG_DEBUG_INFO=y'
	run ./stap --runtime=kernel -r "$KERNEL" -p4 -B CROSS_COMPILE=absent- -e "$SCRIPT"
	expect_stderr 'sonde: error: -B CROSS_COMPILE=absent- names a tool that is not installed'
}

test_the_servers_of_the_distribution_are_asked() {
	mkdir bin
	printf '%s\n' '#!/bin/sh' 'echo asked $DEBUGINFOD_URLS for $DEBUGINFOD_MAXTIME >/etc/debuginfod/log' >bin/debuginfod-find
	chmod +x bin/debuginfod-find
	echo 'int main(void) { return 0; }' | gcc -Wl,--build-id -o t -x c -
	run in_guest unshare --mount sh -c 'unset DEBUGINFOD_URLS; PATH=$PWD/bin:$PATH
		mkdir -p /etc/debuginfod && mount -t tmpfs none /etc/debuginfod || exit
		./stap --download-debuginfo -p1 -e "probe begin {}" >/dev/null
		printf "file:///a\nfile:///b\n" >/etc/debuginfod/some.urls
		./stap --dyninst --download-debuginfo=9 -l "process(\"./t\").statement(\"*@t.c:1\")"
		cat /etc/debuginfod/log'
	expect_stdout 'asked file:///a file:///b for 9'
	expect_match stderr 'warning: --download-debuginfo knows no server'
}
