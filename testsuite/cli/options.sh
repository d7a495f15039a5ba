# SPDX-License-Identifier: GPL-2.0
# The command line, and what each pass prints.

readonly HELLO='probe oneshot { println("hello") }'

# refused PATTERN ARGUMENT...
refused() {
	run sonde "${@:2}"
	expect_status 2
	expect_stdout
	expect_match stderr "$1"
}

test_help_names_every_limit() {
	run sonde --help
	expect_status 0
	expect_match stdout '^Usage: sonde'
	sed -n 's/^LIMIT(\([A-Z_]*\), \([0-9]*\),.*/  \1=\2/p' "$SOURCE/runtime/abi/limits.def" >limits
	grep -Fxf limits stdout >found
	expect_file found <limits
}

test_manual_has_the_limits_defaults() {
	sed -n 's/^LIMIT(\([A-Z_]*\), \([0-9]*\),.*/\1 \2/p' "$SOURCE/runtime/abi/limits.def" >limits
	tr -d ',`' <"$SOURCE/docs/language.md" | sed -n 's/^| \([A-Z_]*\) | \([0-9]*\) |.*/\1 \2/p' >found
	expect_file found <limits
}

test_version() {
	run sonde -V
	expect_status 0
	expect_match stdout '^sonde [0-9]+\.[0-9]+'
}

test_wrong_usage() {
	refused 'no script is given'
	refused "did you mean '--format'" --fromat=json -e "$HELLO"
	refused 'unknown option -Z' -Z -e "$HELLO"
	refused '-e needs a value' -e
	refused 'takes no value' --ldd=1 -e "$HELLO"
	refused 'from 1 to 5' -p6 -e "$HELLO"
	refused "auto, kernel, user or bpf, not 'java'" --runtime=java -e "$HELLO"
	refused "text or json, not 'xml'" --format=xml -e "$HELLO"
	refused 'positive number of seconds' -T soon -e "$HELLO"
	refused '-x takes a number' -x me -e "$HELLO"
	refused 'cannot be used together' -x 1 -c true -e "$HELLO"
	refused '-e and -l cannot be used together' -l begin -e "$HELLO"
	refused '-c takes a command' -c '' -e "$HELLO"
	refused 'a guest cannot see' --vm -x 1 -e "$HELLO"
	refused 'without --vm' --vm --runtime=user -e "$HELLO"
	refused 'only once' -e "$HELLO" -e "$HELLO"
	refused 'two kernels' --vm=6.1 -r 6.12 -e "$HELLO"
	refused 'NAME=VALUE' -G x -e "$HELLO"
	refused 'not a folder' -I missing -e "$HELLO"
	refused 'MAXSTRINGLEN cannot be' -DMAXSTRINGLEN=-1 -e "$HELLO"
	refused 'MAXACTION cannot be' -DMAXACTION=99999999999999999999 -e "$HELLO"
	refused 'add -g' --suppress-time-limits -e "$HELLO"
}

test_unknown_limit_warns() {
	run sonde -DMAXACTON=5 -e "$HELLO"
	expect_stdout hello
	expect_match stderr "not a limit.*did you mean 'MAXACTION'"
}

test_options_for_symbols_are_accepted() {
	run sonde -d /bin/true --ldd --all-modules --disable-cache -u -s 1 -e "$HELLO"
	expect_stdout hello
	expect_stderr
}

test_script_from_file_stdin_and_shebang() {
	printf '#!/usr/bin/env sonde\nprobe oneshot { println(@1) }' >'my script.stp'
	chmod +x 'my script.stp'
	expect_equal "$(sonde 'my script.stp' -w -- -5)" -5
	expect_equal "$(sonde - piped <'my script.stp')" piped
	expect_equal "$('./my script.stp' 'two words')" 'two words'
	run sonde missing.stp
	expect_status 1
	expect_match stderr 'missing.stp.*No such file'
}

test_extra_code() {
	run sonde -E 'probe end { println(n) }' -e 'global n probe oneshot { n = 4 }'
	expect_stdout 4
}

test_warnings_can_be_hidden_or_fatal() {
	local script='probe oneshot { println(unset + 1) }'

	run sonde -w -e "$script"
	expect_stdout 1
	expect_stderr
	run sonde -W -e "$script"
	expect_status 1
	expect_stdout
}

test_verbose_times_each_pass() {
	run sonde -v -e "$HELLO"
	expect_stdout hello
	expect_equal "$(grep -Ec '^Pass [1-5]: .* in [0-9.]+ ms$' stderr)" 5
}

test_passes_print_their_results() {
	run sonde -p1 -e "$HELLO"
	expect_match stdout '^probe oneshot'
	run sonde -p2 -e 'global a probe oneshot { a["k", 1] = pid(); println(a["k", 1]) }'
	expect_match stdout '^a:long \[string, long\]'
	expect_match stdout '^pid:long\(\)'
	expect_no_match stdout 'execname'
	run sonde -p3 -e "$HELLO"
	expect_equal "$(grep '#include' stdout)" '#include "runtime/abi/code.h"'
	run sonde -p4 --runtime=user -e "$HELLO"
	expect_equal "$(sonde "$(cat stdout)")" hello
}

test_keep_leaves_the_c() {
	TMPDIR=$PWD run sonde -k -e "$HELLO"
	expect_stdout hello
	expect_match sonde-kept-*/script.c sonde_script
}

test_timing_counts_hits() {
	run sonde -t -e 'global n probe timer.ms(1) { if (++n < 5) next; exit() }'
	expect_match stdout '^timer.ms\(1\), hits: 5, cycles: [0-9]+min/[0-9]+avg/[0-9]+max$'
}

test_listing() {
	mkdir lib
	echo 'probe pet.cat = begin { lives = 9; _own = 1 } probe pet.dog = end { name = "rex" }' >lib/pets.stp
	run sonde -I lib -l 'pet.*'
	expect_stdout pet.cat pet.dog
	run sonde -I lib -L 'pet.*'
	expect_stdout 'pet.cat lives:long' 'pet.dog name:string'
	run sonde -l 'pet.*'
	expect_status 1
}
