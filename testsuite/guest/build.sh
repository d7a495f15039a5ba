# SPDX-License-Identifier: GPL-2.0
# needs-module: it is about building one
# shellcheck shell=bash
# Building modules. Compiling a runtime is slow, so one test tries all that needs an empty cache.

readonly HELLO='probe oneshot { println("hello") }'

setup() {
	mkdir tmp
	export TMPDIR=$PWD/tmp
}

# copy_kernel FOLDER: sets $headers to a copy, made of links, whose top files can be changed.
copy_kernel() {
	local build root folder

	build=$(kernel_file build)
	root=${build%/usr/src/*}
	for folder in "$root"/usr/src/linux-headers-*; do
		mkdir -p "$1/usr/src/${folder##*/}"
		find "$folder" -mindepth 1 -maxdepth 1 -exec ln -s -t "$1/usr/src/${folder##*/}" {} +
	done
	ln -s "$root/boot" "$root/lib" "$1"
	headers=$PWD/$1/usr/src/${build##*/}
}

# interrupt_first_build SIGNAL
interrupt_first_build() {
	start sonde -r "$headers" -p4 -e "$HELLO"
	eventually grep -q 'compiling the runtime' stderr
	kill "-$1" "${pid:?}"
	finish
	expect_status $((128 + $(kill -l "$1")))
}

test_first_build() {
	local i pids=()

	copy_kernel 'a kernel'
	export SONDE_CACHE="$PWD/the cache"
	interrupt_first_build KILL

	export MAKEFLAGS=-n CC=false KCFLAGS=--nonsense ARCH=arm KBUILD_OUTPUT=/nowhere
	for i in 0 1 2; do
		sonde -r "$headers" -p4 -m "m$i" -e "probe oneshot { println($i) }" >/dev/null 2>"err$i" &
		pids+=($!)
	done
	for i in "${pids[@]}"; do
		wait "$i" || fail "$(cat err?)"
	done
	cat err? >progress
	expect_file progress \
		"sonde: compiling the runtime for kernel $(sonde-guest find "$headers"), which is done only once"
	expect_equal "$(ls -A tmp)" ''
	run sonde --vm="$headers" m2.ko
	expect_status 0
	expect_stdout 2

	# A kernel that was built anew gets a new runtime.
	own_copy "$headers/Module.symvers"
	interrupt_first_build TERM
	expect_equal "$(ls -A tmp)" ''
}

test_new_script_needs_no_make() {
	mkdir bin
	printf '#!/bin/sh\nexit 1\n' >bin/make
	chmod +x bin/make
	run env PATH="$PWD/bin:$PATH" sonde --vm="$KERNEL" --disable-cache -e "$HELLO"
	expect_status 0
	expect_stdout hello
	expect_equal "$(ls -A tmp)" ''
}

test_saved_module() {
	local name=a23456789_123456789_123456789_123456789_123456789_12345

	run sonde -r "$KERNEL" -p4 -m "$name" -e "$HELLO"
	expect_status 0
	readelf -W -S -p .modinfo "$name.ko" >sections
	expect_match sections " name=$name\$"
	expect_no_match sections '\.debug_|\.BTF|__mcount_loc'
	run in_guest sh -c "insmod $name.ko && grep -o ^$name /proc/modules && rmmod $name"
	expect_stdout "$name"
	run sonde --vm="$KERNEL" "$name.ko"
	expect_status 0
	expect_stdout hello
}

test_bad_module_names() {
	local name

	for name in 'a b' ../up a23456789_123456789_123456789_123456789_123456789_123456; do
		run sonde -r "$KERNEL" -p4 -m "$name" -e "$HELLO"
		((${status:?})) || fail "'$name' was accepted"
		expect_match stderr "'$name' cannot be the name of a module"
		expect_match stderr 'use up to 55 letters, digits and underscores'
	done
}

test_incomplete_headers() {
	copy_kernel kernel
	rm "$headers/Module.symvers"
	run sonde -r "$headers" -p4 -e "$HELLO"
	expect_status 1
	expect_stderr <<-EOF
		sonde: error: the headers in $headers lack Module.symvers
		  help: install them: apt install linux-headers-$(kernel_file release)
	EOF
}

test_missing_make_and_qemu() {
	local program

	mkdir few
	for program in sonde as $(compgen -c | grep -xE '(gcc|clang|ld(\.lld)?)(-[0-9]+)?' | sort -u); do
		ln -s "$(command -v "$program")" few/
	done
	run env PATH="$PWD/few" sonde -r "$KERNEL" -p4 -e "$HELLO"
	expect_status 1
	expect_stderr <<-EOF
		sonde: error: 'make' is needed to build a script, but is not installed
		  help: install it: apt install make
	EOF
	ln -s "$(command -v make)" few/
	private_guest
	run env PATH="$PWD/few" sonde --vm="$KERNEL" -e "$HELLO"
	expect_status 1
	expect_match stderr 'help: .*qemu-system'
}

test_doctor_knows_the_kernel() {
	run sonde doctor --runtime=user
	expect_status 0
	[[ -n ${SONDE_GUEST_KERNELS-} ]] || grep '^ok  kernels' stdout | grep -qF "$(kernel_file release)"
	run in_guest sonde doctor --runtime=kernel
	expect_match stdout '^Scripts can run in this kernel'
	expect_match stdout '^ok  modules '
	expect_match stdout '^ok  BTF '
}

# cannot_build CAUSE REMEDY: with $headers, and with this error as the last that is said.
cannot_build() {
	run sonde -r "$headers" -p4 -e "$HELLO"
	expect_status 1
	tail -n 2 stderr | sed -E "s#($PWD|$SONDE_CACHE)/.*#FOLDER#" >said
	expect_file said "sonde: error: $1" "  help: $2"
}

# own_copy FILE: puts a copy in the place of a link.
own_copy() {
	cp --remove-destination "$(realpath "$1")" "$1"
}

test_what_keeps_the_runtime_from_compiling() {
	local release

	release=$(kernel_file release)
	copy_kernel kernel
	export SONDE_CACHE=$PWD/cache
	rm "$headers/arch"
	run sonde -r "$headers" -p4 -e "$HELLO"
	expect_status 1
	expect_match stderr "^sonde: error: the headers of kernel ${release/+/.} lack asm/[a-z_0-9]+\.h$"
	expect_match stderr '^  help: install them again; the log is /'
	own_copy "$headers/.config"
	sed -i '/^CONFIG_\(UPROBES\|MODULE_UNLOAD\)=/d' "$headers/.config"
	cannot_build \
		"kernel $release was built without CONFIG_MODULE_UNLOAD, CONFIG_UPROBES, which Sonde's modules need" \
		'use a kernel that has it, or try --runtime=user or --vm'
	sed -i '/^CONFIG_MODULES=/d' "$headers/.config"
	cannot_build "kernel $release was built without modules" 'use --vm to run the script in a guest'
}

# imports MODULE: but for what the compiler adds, and with the names that the source has.
imports() {
	nm -u "$1" | awk '$1 == "U" { print $2 }' | grep -vE '^__(x86_indirect|asan|ubsan)_' |
		sed -E 's/^__(SC[KT]__|tracepoint_)//' | LC_ALL=C sort -u
}

test_modules_import_only_what_upstream_exports() {
	local list

	list=$SOURCE/testsuite/kernels/exports-$(kernel_file release | grep -oE '^[0-9]+\.[0-9]+').txt
	[[ -e $list ]] || skip "there is no ${list##*/}; testsuite/kernels/list-exports makes it"
	sonde -r "$KERNEL" -p4 -m m -e 'probe kernel.trace("sched_switch") { println($prev$$) }' >/dev/null
	imports m.ko >imported
	expect_match imported '^register_kprobe$'
	xargs -n 1000 printf '%s\n' <"$list" | LC_ALL=C comm -23 imported - >strangers
	expect_file strangers </dev/null
}

test_running_kernel_without_headers() {
	local release

	release=$(kernel_file release)
	run in_guest unshare -m sh -c 'mount -t tmpfs none /lib/modules && exec "$@"' - \
		sonde -e 'probe kernel.trace("sched_switch") { exit() }'
	expect_status 1
	expect_match stderr "needs the kernel or bpf runtime, but the headers of kernel ${release/+/.} are not installed$"
	expect_match stderr "help: install them: apt install linux-headers-${release/+/.}$"
	run in_guest sonde --runtime=user -e 'probe begin { println(@var("jiffies")) }'
	expect_status 1
	expect_match stderr 'error: the variables of the kernel need the kernel or bpf runtime$'
}
