# SPDX-License-Identifier: GPL-2.0
# The reports of profile --wall and --off-cpu, and the callers in top.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

# Rows of known times, of which the busy thread has less than a thousandth.
record_known_times() {
	sonde --runtime=user --record "$1" -o /dev/null -e '
		@define in(name) %( process = "p", pid = 1, command = @name, tid = strlen(@name),
				    kernel = @stack(), user = @ustack() %)
		probe oneshot {
			@report("wall")
			@row("running", ns = 3000000, @in("busy"))
			@row("preempted", waits = 2, ns = 1000000, @in("busy"))
			@row("blocked", waits = 5, sleep = 0, ns = '"$2"', @in("<idle>"))
			@row("interval", time_ns = 9000000000)
		}'
}

test_each_format_shows_running_apart_from_waiting() {
	record_known_times run 8000000000
	run sonde report run
	expect_stdout <<-'EOF'
		8.00 s of threads' time over 9.00 s: 3.00 ms running, 8.00 s blocked, 1.00 ms preempted

		 SHARE  RUNNING  BLOCKED  PREEMPTED  CALL GRAPH
		100.0%        -   8.00 s          -  <idle>
		100.0%        -   8.00 s          -    [unsampled]
		  0.0%  3.00 ms        -    1.00 ms  busy
		  0.0%  3.00 ms        -    1.00 ms    [unsampled]
	EOF
	run sonde report run --format=folded
	expect_stdout '<idle>;[unsampled];[blocked] 8000000000' 'busy;[unsampled] 3000000' \
		'busy;[unsampled];[preempted] 1000000'
	run sonde report run run --format=json --by=command
	holds 'row("busy") | [.oncpu_ns, .blocked_ns, .preempted_ns] == [6e6, 0, 2e6]'
	run sonde report run --format=xml
	expect_match stdout 'process="busy" .* oncpu_ns="3000000" blocked_ns="0" preempted_ns="1000000"'
	run sonde report run --format=svg
	expect_match stdout '<title>busy: 4.00 ms, 0.05%; 3.00 ms running, 0 ns blocked, 1.00 ms preempted<'
	expect_match stdout '<title>&#60;idle&#62;: '
}

# The stack of the second sleep has been lost.
test_a_sleep_has_the_stack_of_its_first_row() {
	use_workload
	run sonde --runtime=user --format=folded -c './workload rest' -e '
		@define in %( process = "p", pid = 1, command = "c", tid = 1, waits = 1, kernel = @stack() %)
		probe process.function("spin") {
			@report("off-cpu")
			@row("blocked", sleep = 7, ns = 1, user = @ustack(), @in)
			@row("blocked", sleep = 7, ns = 20, user = @ustack(""), @in)
			@row("blocked", sleep = 8, ns = 300, user = @ustack(""), @in)
		}'
	expect_match stdout '^c;.*;main;spin;\[blocked\] 21$'
	expect_match stdout '^c;\[unsampled\];\[blocked\] 300$'
}

test_pprof_has_a_value_for_each_part() {
	need go
	record_known_times run 8000000000
	sonde report run -o wall.pb.gz
	run go tool pprof -raw wall.pb.gz
	expect_match stdout 'wall/nanoseconds.* blocked/nanoseconds preempted/nanoseconds running/nanoseconds'
	expect_match stdout '^ +3 +4000000 +0 +1000000 +3000000:'
}

test_two_runs_are_compared() {
	record_known_times before 8000000000
	record_known_times after 4000000000
	run sonde diff before after --by=command
	expect_status 0
	expect_match stdout '8.00 s +4.00 s .*-50.0%.* <idle>'
}

test_what_does_not_go_with_wall() {
	run sonde profile --wall --off-cpu -c true
	expect_status 2
	expect_match stderr 'give only one of them'
	run sonde profile --wall --event=cycles -c true
	expect_status 2
	expect_match stderr 'goes without --event'
	run sonde --runtime=user -c true -e 'probe timer.wall.hz(9), timer.wall.hz(7) { println(1) }'
	skip_if_perf_is_forbidden
	expect_status 1
	expect_match stderr 'only one probe on timer.wall'
}

terminal() {
	tmux -S "$socket" "$@"
}

# screen_has PATTERN: the lines are joined by "|", and the chosen one starts with ">".
screen_has() {
	terminal capture-pane -p -e | sed -E $'s/\e\\[7m/>/; s/\e\\[[0-9]*m//g; s/ +/ /g' | tr '\n' '|' >screen
	grep -Eq "$1" screen
}

test_top_opens_a_row() {
	local figures='[0-9.% ]+'

	need tmux
	use_workload
	socket=$(mktemp -u)
	echo 'sonde top --runtime=user --interval=0.3 -T 120 -c "while ./workload split; do :; done"
		echo "status $?"; sleep 20' >session
	SHELL=/bin/sh terminal -f /dev/null new-session -d -x 100 -y 12 sh session
	eventually screen_has "OBJECT\|$figures three_parts workload\|$figures one_part"
	terminal send-keys Down Down
	eventually screen_has ">$figures one_part"
	terminal send-keys Enter
	eventually screen_has "one_part workload\|$figures<- split workload\|"
	expect_no_match screen '<- main'
	terminal send-keys Right
	eventually screen_has "one_part workload\|$figures<- split workload\|$figures<- main workload\|"
	# The choice stays with its function, and the window with the choice.
	terminal send-keys t
	eventually screen_has ">$figures one_part workload\|$figures<- split workload\|$figures<- main"
	terminal send-keys Left
	eventually screen_has "<- split workload\|+\$"
	terminal send-keys Enter
	eventually screen_has "^[^<]*>$figures one_part[^<]*\$"
	terminal send-keys q
	eventually screen_has 'status 0'
	terminal kill-server
	rm -f "$socket"
}
