# SPDX-License-Identifier: GPL-2.0
# The ways in which a run is stopped from outside.

readonly FLOOD='probe timer.ms(1) { for (i = 0; i < 100; i++) println("line ", i) }
		probe end { println("end") }'

test_timeout_runs_the_end_handlers() {
	run sonde --runtime=user -T 1 -e 'global n probe timer.ms(10) { n++ } probe end { println(n > 0) }'
	expect_status 0
	expect_stdout 1
}

test_signals_end_a_flood_with_the_end_output_last() {
	local signal

	for signal in INT TERM; do
		start sonde --runtime=user -DSTP_NO_OVERLOAD -e "$FLOOD"
		eventually test -s stdout
		kill -$signal "$pid"
		finish
		expect_status 0
		expect_equal "$(tail -n 1 stdout)" end
	done
}

# As a terminal does on Ctrl-C.
test_signal_to_the_whole_group_is_a_clean_end() {
	start setsid sonde --runtime=user -e 'probe end { println("end") }' \
		-c "sh -c 'echo running; exec sleep 1000'"
	eventually test -s stdout
	kill -INT -- "-$pid"
	finish
	expect_status 0
	expect_stdout running end
	expect_stderr
}

signal_and_see() {
	kill -INT "$pid" 2>/dev/null
	is_gone "$pid"
}

test_repeated_signal_gives_up_on_a_reader_that_is_stuck() {
	mkfifo stdout
	exec 5<>stdout
	start sonde --runtime=user -e 'probe begin { println("begin") }
		probe end { for (i = 0; i < 100000; i++) println("line ", i) }'
	read -r -u 5
	eventually signal_and_see
	finish
	rm stdout
	expect_status 1
	expect_stderr 'sonde: error: interrupted again: the rest of the output is lost'
}

test_closed_pipe_ends_the_run_quietly() {
	sonde --runtime=user -DSTP_NO_OVERLOAD -e "$FLOOD" 2>stderr | head -n 1 >stdout
	expect_equal "${PIPESTATUS[0]}" 0
	expect_stdout 'line 0'
	expect_stderr
}

test_run_needs_no_standard_descriptors() {
	sonde --runtime=user -e 'probe begin { warn("lost") }' -c 'touch ran' <&- >&- 2>&-
	test -e ran
	sonde --runtime=user -e "$FLOOD" >&- 2>stderr
	expect_stderr
}

test_killed_agent_is_reported() {
	start sonde --runtime=user -e 'probe begin { println(pid()) }'
	eventually test -s stdout
	kill -KILL "$(cat stdout)"
	finish
	expect_status 1
	expect_stderr 'sonde: error: the agent that ran the script was killed by signal 9 (Killed)'
}
