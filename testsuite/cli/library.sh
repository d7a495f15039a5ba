# SPDX-License-Identifier: GPL-2.0
# Tapsets of the user's own.

setup() {
	export XDG_CONFIG_HOME=$PWD/config
	mkdir -p lib
}

test_search_path() {
	mkdir -p 'env one/deeper' config/sonde/tapset
	echo 'function a() { return "I" }' >lib/a.stp
	echo 'function b() { return "env" }' >'env one/deeper/b.stp'
	echo 'function c() { return "config" }' >config/sonde/tapset/c.stp
	echo '@define twice(x) %( (2 * @x) %)' >lib/m.stpm
	SONDE_TAPSET_PATH="missing:$PWD/env one" \
		run sonde -I lib -e 'probe oneshot { printdln(" ", a(), b(), c(), @twice(4)) }'
	expect_stdout 'I env config 8'
}

test_script_beside_its_tapsets() {
	echo 'function f() { return 1 }' >lib/f.stp
	echo 'global n probe oneshot { println(n + f()); n++ }' >lib/main.stp
	ln -s . lib/loop
	run sonde -I lib -I lib lib/main.stp
	expect_stdout 1
}

test_folder_for_another_kernel_is_left_out() {
	mkdir -p lib/2.6 "lib/$(uname -r | cut -d. -f1-2)"
	echo 'function era() { return "old" }' >lib/2.6/era.stp
	echo 'function era() { return "ours" }' >"lib/$(uname -r | cut -d. -f1-2)/era.stp"
	run sonde -I lib -e 'probe oneshot { println(era()) }'
	expect_stdout ours
}

test_probes_come_with_their_file_only() {
	echo 'global ready probe begin(-1) { ready = 7 } function state() { return ready }' >lib/used.stp
	echo 'probe begin { println("unused") } function other() { return no_such() }' >lib/unused.stp
	run sonde -I lib -e 'probe oneshot { println(state()) }'
	expect_stdout 7
}

test_private_names_stay_in_their_file() {
	echo 'private n = 1 private function own() { return n++ } function one() { return own() }' >lib/one.stp
	echo 'private n = 20 private function own() { return n++ } function two() { return own() }' >lib/two.stp
	run sonde -I lib -e 'global n = 300 probe oneshot { printdln(" ", one(), two(), one(), n) }'
	expect_stdout '1 20 2 300'
	run sonde -I lib -e 'probe oneshot { own() }'
	expect_status 1
	expect_match stderr "'own' is private to two.stp"
}

test_script_does_not_disturb_our_tapsets() {
	run sonde -e 'global s, i, n, start
		function substr(a, b, c) { return "mine" }
		probe oneshot { s[1] = i[1] = n[1] = start[1] = 1
			println(strlen(ctime(0)), substr("", 0, 0), s[1] + i[1] + n[1] + start[1]) }'
	expect_stdout 24mine4
}

test_error_in_a_tapset_names_its_line() {
	printf 'function ratio(a, b) {\n\treturn a / b\n}\n' >lib/ratio.stp
	run sonde -I lib -e 'probe oneshot { println(ratio(1, 0)) }'
	expect_status 1
	expect_match stderr '^lib/ratio.stp:2:11: error: division by 0'
}

test_console_side_function() {
	echo 'function z_error:string(code:int) = @console("libz.so.1", "zError")
		function magnitude:int(n:int) = @console("libc.so.6", "abs")' >lib/z.stp
	run sonde -I lib -e 'probe oneshot { printf("%s|%5d|\n", z_error(-3), magnitude(-42)) }'
	expect_stdout 'data error|   42|'
}

test_unreadable_folder_is_reported() {
	local as=()

	((EUID)) || as=(setpriv --bounding-set=-all --inh-caps=-all)
	mkdir -m 0 lib/closed
	run "${as[@]}" sonde -I lib -p2 -e 'probe oneshot {}'
	expect_status 0
	expect_stderr 'sonde: warning: cannot read the tapsets in lib/closed: Permission denied'
}

test_damaged_installation_is_reported() {
	mkdir -p bin share/sonde
	cp "$BUILD/sonde" bin
	run bin/sonde --runtime=user -e 'probe begin {}'
	expect_status 1
	expect_stderr "sonde: error: Sonde's tapsets are not in $PWD/share/sonde/tapset" \
		'  help: install Sonde again'
	mkdir share/sonde/tapset
	run bin/sonde --runtime=user -p4 -e 'probe begin { next }'
	expect_status 1
	expect_stderr \
		"sonde: error: cannot read Sonde's own files in $PWD/share/sonde/runtime/abi: No such file or directory" \
		'  help: install Sonde again'
}
