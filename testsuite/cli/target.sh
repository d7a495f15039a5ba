# SPDX-License-Identifier: GPL-2.0
# The process behind target(): -c and -x.
# shellcheck disable=SC2016

readonly FRAME='probe begin { println("begin") } probe end { println("end") }'

sonde() {
	command sonde --runtime=user "$@"
}

test_command_runs_between_begin_and_end() {
	run sonde -e "$FRAME" -c 'cat' <<<input
	expect_status 0
	expect_stdout begin input end
	expect_stderr
}

test_simple_command_is_the_target_itself() {
	run sonde -e 'probe begin { println(target()) }' -c 'readlink /proc/self'
	expect_status 0
	expect_stdout "$(head -n 1 stdout)" "$(head -n 1 stdout)"
}

test_words_are_split_as_in_a_shell() {
	touch one.txt
	WORD=variable run sonde -e 'probe begin {}' -c "printf '[%s]\\n' 'a b' \"\" \$WORD *.txt"
	expect_stdout '[a b]' '[]' '[variable]' '[one.txt]'
}

test_shell_syntax_goes_to_the_shell() {
	run sonde -e "$FRAME" -c 'echo $(echo a) | tr a b; echo c'
	expect_stdout begin b c end
	run sonde -e "$FRAME" -c 'WORD=set printenv WORD'
	expect_stdout begin set end
}

test_command_that_cannot_run_is_an_error() {
	run sonde -e "$FRAME" -c 'no-such-program 1'
	expect_status 1
	expect_stdout
	expect_stderr "sonde: error: cannot run 'no-such-program': command not found"
	touch plain
	run sonde -e "$FRAME" -c ./plain
	expect_status 1
	expect_stderr "sonde: error: cannot run './plain': Permission denied"
	echo '#!/no/such/shell' >orphan && chmod +x orphan
	run sonde -e "$FRAME" -c ./orphan
	expect_status 1
	expect_stderr "sonde: error: cannot run './orphan': No such file or directory" \
		'  help: the interpreter that the file names is missing'
}

test_failing_command_gives_a_warning_and_status_1() {
	run sonde -e "$FRAME" -c 'exit 3'
	expect_status 1
	expect_stdout begin end
	expect_stderr 'sonde: warning: the command exited with status 3'
	run sonde -e "$FRAME" -c "sh -c 'kill -KILL \$\$'"
	expect_status 1
	expect_stderr 'sonde: warning: the command was killed by signal 9 (Killed)'
}

test_command_gets_clean_signals_and_no_descriptor_of_ours() {
	trap '' HUP
	run sonde -e 'probe begin {}' -c 'grep -E "^Sig(Blk|Ign)" /proc/self/status'
	expect_stdout $'SigBlk:\t0000000000000000' $'SigIgn:\t0000000000000000'
	ls /proc/self/fd >direct 3<&-
	run sonde -e 'probe begin {}' -c 'ls /proc/self/fd' -o output
	expect_stdout <direct
}

test_command_ends_with_the_run() {
	run sonde -T 1 -e 'probe end { println(target()) }' -c 'sleep 1000'
	expect_status 0
	expect_stderr
	eventually is_gone "$(cat stdout)"
}

test_command_does_not_run_after_a_failed_begin() {
	run sonde -e 'probe begin { error("no") }' -c 'touch ran'
	expect_status 1
	[[ ! -e ran ]] || fail 'the command ran'
}

test_killed_console_leaves_nothing_behind() {
	local agent target

	start sonde --runtime=user -e 'probe begin { printf("%d %d\n", pid(), target()) }' \
		-c "sh -c 'echo running; exec sleep 1000'"
	eventually grep -q running stdout
	read -r agent target <stdout
	kill -KILL "$pid"
	eventually is_gone "$agent"
	eventually is_gone "$target"
}

has_lines() {
	(($(wc -l <stdout) >= $1))
}

test_run_outlives_the_process_of_x() {
	sleep 1000 &
	local sleeper=$!

	start sonde --runtime=user -x $sleeper -e "$FRAME probe timer.ms(20) { println(target()) }"
	eventually grep -qx $sleeper stdout
	kill $sleeper
	wait $sleeper || true
	eventually has_lines $(($(wc -l <stdout) + 5))
	kill -INT "$pid"
	finish
	expect_status 0
	expect_equal "$(uniq stdout | xargs)" "begin $sleeper end"
}

test_process_of_x_outlives_the_run() {
	sleep 1000 &
	run sonde -x $! -e 'probe oneshot {}'
	expect_status 0
	kill $! || fail 'the process is gone'
}

test_missing_process_is_an_error() {
	run sonde -x 4194304 -e "$FRAME"
	expect_status 1
	expect_stdout
	expect_stderr 'sonde: error: there is no process 4194304'
}
