# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# timeout: 1200

# The package holds what a release would, so a file that no local.mk lists is missed here.
test_the_package_stands_alone() {
	local prefix="$PWD/a folder/usr" page
	export KERNEL=default

	need dh groff
	need_guest
	private_guest
	make -s -C "$BUILD" deb DEB_FOLDER="$PWD" >log 2>&1 || fail "$(tail -n 30 log)"
	dpkg-deb -x sonde_*.deb 'a folder'
	dpkg-deb -x sonde-stap_*.deb 'a folder'
	PATH=$prefix/bin:$prefix/libexec/sonde:${PATH#"$BUILD:"}

	run sonde doctor --runtime=user
	expect_match stdout "^ok  tapsets +$prefix/share/sonde/tapset\$"
	run sonde --runtime=user --disable-cache -e 'probe oneshot { println(strlen("four")) }'
	expect_status 0
	expect_stdout 4
	expect_equal "$(stap --dyninst -b -o out -e 'probe oneshot { println(5) }' && stap-merge out_*)" 5
	for page in "$prefix"/share/man/man?/*; do
		zcat "$page" | groff -man -ww -Tascii -P -cbou 2>>warnings
	done >pages
	expect_file warnings </dev/null
	expect_match pages '^ +--slower-than=TIME$'
	expect_match pages '^ +MAXACTION=100000$'
	expect_no_match pages '@[A-Z]+@'
	test -e "$prefix/share/bash-completion/completions/sonde" -a -e "$prefix/share/doc/sonde/tutorial.md"

	cat >read.stp <<-'EOF'
		global h
		probe kernel.function("vfs_read").return {
		  if (pid() == target()) h <<< gettimeofday_ns() - @entry(gettimeofday_ns())
		}
		probe end { print(@hist_log(h)) }
	EOF
	sonde -r "$KERNEL" -p4 -m read --disable-cache read.stp
	printf '%s\n' '#!/usr/bin/stap -p1' 'probe begin { next }' >parse.stp
	chmod +x parse.stp
	run in_guest sh -c 'dpkg --no-triggers --force-conflicts -i sonde_*.deb sonde-stap_*.deb >&2 &&
		./parse.stp && /usr/bin/staprun read.ko -c "dd if=/dev/zero of=/dev/null count=5000"'
	expect_status 0
	expect_match stdout '^probe begin'
	expect_match stdout '\|@{10,} +[0-9]+$'
}
