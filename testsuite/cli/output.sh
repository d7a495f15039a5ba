# SPDX-License-Identifier: GPL-2.0
# Where a run's output goes, and what is said about it on stderr.

sonde() {
	command sonde --runtime=user "$@"
}

test_output_appears_while_the_script_runs() {
	start sonde --runtime=user -e 'global n probe timer.ms(10) { if (!n++) print("no newline") }'
	eventually grep -q 'no newline' stdout
	kill "$pid"
	finish
	expect_status 0
}

test_stdout_and_stderr_keep_their_order() {
	sonde -e 'probe oneshot { println(1); warn("2"); println(3); warn("4\n") }' >stdout 2>&1
	expect_stdout 1 'WARNING: 2' 3 'WARNING: 4'
}

test_warnings_are_shown_once() {
	local script='probe oneshot { warn("a"); warn("b"); warn("a") }'

	run sonde -e "$script"
	expect_status 0
	expect_stderr 'WARNING: a' 'WARNING: b'
	run sonde -w -e "$script"
	expect_stderr
	run sonde -W -e "$script"
	expect_status 1
}

test_file_takes_the_script_output_alone() {
	echo 'old and longer' >'out 100%'
	run sonde -o 'out 100%%' -e 'probe begin { println("new"); warn("w") }' -c 'echo command'
	expect_file 'out 100%' new
	expect_stdout command
	expect_stderr 'WARNING: w'
}

test_switching_files() {
	local script='probe oneshot { println("a"); switch_file(); println("b"); switch_file() }'

	sonde -o out -e "$script"
	expect_equal "$(grep -c '' out*)" $'out:1\nout.1:1\nout.2:0'
	expect_file out.1 b
	run sonde -e "$script"
	expect_stdout a b
	mkdir taken.1
	run sonde -o taken -e "$script"
	expect_status 1
	expect_stderr 'sonde: error: cannot write to taken.1: Is a directory'

	# 10485 of these lines fit in a file.
	sonde -o big -S 1,2 -e 'probe begin { exit() } probe end { while (i++ < 35000) printf("%99d\n", i) }'
	expect_equal "$(echo big*)" 'big.2 big.3'
	seq -f %99.0f 20971 31455 | cmp - big.2
	seq -f %99.0f 31456 35000 | cmp - big.3
	run sonde -S 1 -e "$script"
	expect_status 2
	run sonde -o out -S 1,x -e "$script"
	expect_status 2
}

test_write_errors_end_the_run() {
	local script='probe timer.ms(10) { println("x") }'

	run sonde -o /dev/full -e "$script"
	expect_status 1
	expect_stderr 'sonde: error: cannot write to /dev/full: No space left on device'
	sonde -e "$script" >/dev/full 2>stderr && fail 'it succeeded'
	expect_stderr 'sonde: error: cannot write to standard output: No space left on device'
	run sonde -o missing/out -e "$script"
	expect_status 1
	expect_stderr 'sonde: error: cannot write to missing/out: No such file or directory'
}

test_long_report_is_whole_behind_a_slow_reader() {
	sonde -e 'probe begin { exit() } probe end { for (i = 1; i <= 500000; i++) println(i) }' \
		2>stderr | (sleep 1 && cat >lines)
	seq 500000 | cmp - lines
	expect_stderr
}

test_dropped_records_are_counted_exactly() {
	local dropped

	run sonde -s 1 -DMAXACTION=10000000 -DSTP_NO_OVERLOAD \
		-e 'probe timer.ms(1) { for (i = 0; i < 200000; i++) println(i); exit() }'
	expect_status 0
	read -r _ _ dropped _ <stderr
	expect_stderr "sonde: warning: $dropped records of output dropped, because the buffer was full" \
		'  help: enlarge it with -s MEGABYTES, or print less'
	expect_equal $(($(wc -l <stdout) + dropped)) 200000
}

test_cut_strings_are_counted() {
	run sonde -DMAXSTRINGLEN=8 -e 'probe oneshot { s = "12345"; s .= s; println(s) }'
	expect_stdout 1234512
	expect_stderr 'sonde: warning: 1 string cut short' \
		'  help: allow longer ones with -DMAXSTRINGLEN=N (now 8)'
}

test_errors_name_the_place_and_the_limit() {
	echo 'global a[2] probe begin { for (i = 0; ; i++) a[i] = 1 }' >full.stp
	run sonde full.stp
	expect_status 1
	expect_stderr <<-'EOF'
		full.stp:1:46: error: Array overflow, check size limit (2)
		    1 | global a[2] probe begin { for (i = 0; ; i++) a[i] = 1 }
		      |                                              ^
		  note: in probe begin
		  help: raise the size in 'global a[2]', or let the oldest elements go with 'global a%[2]'
	EOF
	run sonde -DMAXMAPENTRIES=5 -e 'global b probe begin { for (i = 0; ; i++) b[i] = 1 }'
	expect_match stderr "^  help: .*'global b\[N\]'.* -DMAXMAPENTRIES=N \(now 5\)$"
	run sonde -DMAXACTION=50 -e 'probe timer.ms(1) { while (1) ; }'
	expect_match stderr '^  help: allow more statements with -DMAXACTION=N \(now 50\)$'
}

test_globals_are_set_by_name() {
	run sonde -G n=-0x10 -G 's=a b=c' -G big=18446744073709551615 \
		-e 'global n = 1, s = "x", big = 0 probe oneshot { printf("%d %s %u\n", n, s, big) }'
	expect_stdout '-16 a b=c 18446744073709551615'
}

refused_setting() {
	run sonde -DMAXSTRINGLEN=8 -G "$1" -e 'global count = 1, s = "", a, h
		probe oneshot { a[1]++; h <<< 1; println(count, s, a[1], @count(h)) }'
	expect_status 1
	expect_stdout
	expect_stderr "sonde: error: -G ${1%%=*}: $2" "${@:3}"
}

test_bad_settings_are_refused() {
	refused_setting cuont=1 'the script has no such global' "  help: did you mean 'count'?"
	refused_setting count=1x "this global takes a 64-bit number, not '1x'"
	refused_setting count= "this global takes a 64-bit number, not ''"
	refused_setting a=1 'this global is an array, and only a number or a string can be set'
	refused_setting h=1 'this global is a statistic, and only a number or a string can be set'
	refused_setting s=12345678 'the value is too long for a string' \
		'  help: it needs -DMAXSTRINGLEN=9 (now 8)'
}

test_library_functions_are_found_before_the_run() {
	run sonde -g -e 'function size:long(s:string) = @console("libc.so.6", "strlen")
		function atoi:int(s:string) = @console("libc.so.6")
		probe oneshot { printf("%d %d\n", size("four"), atoi("-7")) }'
	expect_stdout '4 -7'
	run sonde -g -e 'function f:long() = @console("libnone.so.0")
		probe oneshot { println("early"); println(f()) }'
	expect_status 1
	expect_stdout
	expect_match stderr "^sonde: error: cannot load the library of the function 'f': libnone.so.0"
}
