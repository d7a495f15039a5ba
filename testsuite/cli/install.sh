# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# The copy holds what a release would, so a file that no local.mk lists is missed here.
test_installed_copy_stands_alone() {
	local prefix="$PWD/a prefix"

	need qemu-system-x86_64
	sonde-guest find 6.1 >/dev/null 2>&1 || skip "there is no kernel for a guest"
	make -s -C "$BUILD" distdir distdir="$PWD/copy" >log
	(cd copy && ./configure -q --disable-dependency-tracking --prefix="$prefix" CFLAGS=-O0 &&
		make -s -j2 install) >log
	rm -rf copy
	PATH=$prefix/bin:${PATH#"$BUILD:"}

	run sonde doctor
	expect_match stdout "^ok  tapsets +$prefix/share/sonde/tapset\$"
	run sonde --runtime=user --disable-cache -e 'probe oneshot { println(strlen("four")) }'
	expect_status 0
	expect_stdout 4

	cat >read.stp <<-'EOF'
		global h
		probe kernel.function("vfs_read").return {
		  if (pid() == target()) h <<< gettimeofday_ns() - @entry(gettimeofday_ns())
		}
		probe timer.s(1), end { if (@count(h)) print(@hist_log(h)) }
	EOF
	run sonde --vm --disable-cache read.stp -c 'dd if=/dev/zero of=/dev/null count=5000'
	expect_status 0
	expect_match stdout '\|@{10,} +[0-9]+$'
}
