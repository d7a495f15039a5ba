# SPDX-License-Identifier: GPL-2.0
# system(), and the tapset functions that depend on the environment.

test_commands_finish_before_sonde_does() {
	run sonde --runtime=user -e 'probe oneshot { } probe end { system("sleep 0.2; echo late") }'
	expect_status 0
	expect_stdout late
}

test_more_commands_than_run_at_once() {
	run sonde --runtime=user -e \
		'probe oneshot { for (i = 0; i < 200; i++) system(sprintf("echo %d", i)) }'
	expect_status 0
	expect_equal "$(sort -n stdout)" "$(seq 0 199)"
}

test_commands_end_with_a_killed_console() {
	start sonde --runtime=user -e 'probe begin { system("sleep 600 & echo $! >pid; wait") }'
	eventually test -s pid
	kill -KILL "$pid"
	eventually is_gone "$(cat pid)"
}

test_time_zone() {
	TZ=XYZ-5:30 run sonde --runtime=user -e 'probe oneshot { printdln("|", tz_gmtoff(), tz_ctime(0)) }'
	expect_stdout '-19800|Thu Jan  1 05:30:00 1970 XYZ'
}
