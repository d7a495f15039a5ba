# SPDX-License-Identifier: GPL-2.0
# What the passes decide, and the limits on what they take.

# refused MESSAGES [OPTION...]: the script in big.stp gets these errors, a line each, and no other.
refused() {
	run sonde -p3 "${@:2}" big.stp
	expect_status 1
	expect_equal "$(sed -n 's/^[^ ]* error: //p' stderr)" "$1"
}

test_aliases_that_double() {
	echo 'probe a0 = begin { } probe a40 { }' >big.stp
	for i in {1..40}; do echo "probe a$i = a$((i - 1)), a$((i - 1)) { }"; done >>big.stp
	refused 'the script expands to more than 100000 probe points'
}

test_long_body_under_many_aliases() {
	echo 'probe a0 = begin { }' >big.stp
	for i in {1..12}; do echo "probe a$i = a$((i - 1)), a$((i - 1)) { }"; done >>big.stp
	echo "probe a12 { $(printf 'x = x + 1; %.0s' {1..5000}) }" >>big.stp
	refused "the script's handlers expand to more than 256 MiB"
}

test_aliases_nested_deeply() {
	echo 'probe a0 = begin { } probe a100 { }' >big.stp
	for i in {1..100}; do echo "probe a$i = a$((i - 1)) { }"; done >>big.stp
	refused 'aliases are nested more than 64 deep here'
}

test_too_many_functions() {
	{ seq -f 'function f%.0f() { }' 20001 && echo 'probe begin { }'; } >big.stp
	refused 'the script has more than 20000 functions'
}

test_too_many_parameters_and_values() {
	echo "function f($(seq -s, -f p%.0f 33)) { } probe begin { println($(seq -s, 129)) }" >big.stp
	refused $'println takes at most 128 arguments\na function can have at most 32 parameters'
}

test_foreach_nested_deeply() {
	echo "global a probe begin { $(seq -f 'foreach (k%.0f in a)' 33) a[1] }" >big.stp
	refused 'foreach loops are nested more than 32 deep'
}

test_too_many_histograms() {
	echo "global s probe begin { $(seq -f 'print(@hist_linear(s, 0, %.0f, 1))' 17) }" >big.stp
	refused "'s' is read in more than 16 different ways"
}

test_too_much_for_locals_and_globals() {
	echo 'function f(n) { a = b = c = d = "x"; return n ? f(n - 1) . a . b . c . d : "" }
		probe begin { println(f(1)) }' >big.stp
	refused "the script's local variables take more than 16 MiB on each CPU" \
		-DMAXSTRINGLEN=65536 -DMAXNESTING=1000
	{ seq -f 'global g%.0f = ""' 5000 && echo 'probe begin { }'; } >big.stp
	refused "the script's globals take more than 256 MiB" -DMAXSTRINGLEN=65536
}

test_long_chain_of_calls_runs() {
	echo 'function f0() { return 0 } probe oneshot { println(f300()) }' >chain.stp
	for i in {1..300}; do echo "function f$i() { return f$((i - 1))() + 1 }"; done >>chain.stp
	run sonde chain.stp
	expect_stdout 300
}

test_unused_alias_variables_are_not_compiled() {
	mkdir lib
	echo 'probe mine = begin { who = execname(); when = ctime(gettimeofday_s()); n = pid() }' >lib/a.stp
	run sonde -I lib -p3 -e 'probe mine { println(n) }'
	expect_match stdout sonde_p_pid
	expect_no_match stdout 'execname|ctime'
	run sonde -I lib -u -p3 -e 'probe mine { println(n) }'
	expect_match stdout execname
}

test_equal_handlers_share_their_code() {
	run sonde -p3 -e 'probe timer.ms(1), timer.ms(2), begin, end { println(pp()) }'
	expect_equal "$(grep -c '^static void handler' stdout)" 1
}

test_names_and_strings_stay_out_of_the_c() {
	cat >hostile.stp <<-'EOF'
		global int = "*/ \" ??/", c, GLOBALS, a$b
		function out(f, result, frame) { return f . result . frame }
		probe oneshot { c = GLOBALS = a$b = 1; e = t0 = stat = "\\"
			println(out(int, e, t0), stat, c + GLOBALS + a$b, "%n", @1) }
	EOF
	run sonde hostile.stp $'");\n#error\\'
	expect_stdout '*/ " ??/\\\3%n");' "#error\\"
}
