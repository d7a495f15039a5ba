# SPDX-License-Identifier: GPL-2.0
# profile --wall and --off-cpu, against what the fixture has timed itself.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

# truth NAME FIGURE
truth() {
	sed -n "s/^$1 $2 //p" stderr
}

test_running_and_waiting_are_told_apart() {
	build waits waits.c
	ask profile --wall -c './waits mixed'
	holds "row(\"naps\") | (.blocked_ns | within(290e6; 1.05 * $(truth naps passed))) and .oncpu_ns < .blocked_ns / 4" \
		"row(\"spin\") | (.oncpu_ns | within(100e6; 1.1 * $(truth spin passed))) and .blocked_ns < .oncpu_ns / 4" \
		'row("doze").blocked_ns > 500e6' \
		'all(.total_events == .oncpu_ns + .blocked_ns + .preempted_ns)'
}

# Each of the dozers ends the process if its epoll_wait() returns.
test_threads_that_sleep_throughout_are_seen_and_not_woken() {
	build waits waits.c
	save off_cpu "$(sonde profile --off-cpu --show-script "$(by_runtime --runtime=user "--vm=${KERNEL-}")" -c true)"
	guest_shell <<-'EOF'
		./waits idle 100 >ready &
		all_sleep() { ! grep -q '^State:.[^S]' /proc/$!/task/*/status; }
		eventually test -s ready
		eventually all_sleep
		grep ctxt_switches /proc/$!/task/*/status >before
		sonde "off_cpu.$SAVED" -x $! -T 1 --format=json || status=$?
		grep ctxt_switches /proc/$!/task/*/status >after
		kill $!
		diff before after >&2
		exit "${status-0}"
	EOF
	skip_if_perf_is_forbidden
	expect_status 0
	holds 'row("dozer") | .total_samples == 100 and .blocked_ns > 50e9 and .blocked_ns < 101 * .time_ns' \
		'row("epoll_wait").blocked_ns == row("start_thread").blocked_ns' \
		'row("main") | .total_samples == 1 and .blocked_ns > 500e6' \
		'all(.oncpu_ns == 0 and .preempted_ns == 0 and .function != "[unsampled]")'
}

test_brief_waits_add_up() {
	build waits waits.c
	ask profile --off-cpu --by=thread -c './waits brief'
	holds "row(\"waits\") | .total_samples / $(truth all waits) | within(0.7; 1.3)" \
		"row(\"waits\") | .total_events > 0.7 * $(truth naps off_cpu) and .oncpu_ns == 0" \
		'row("waits") | .total_events < 1.2 * .time_ns'
}

test_waiting_for_a_cpu() {
	build waits waits.c
	ask profile --wall -c './waits crowd'
	holds 'row("spin") | .preempted_ns > 100e6 and .blocked_ns < .preempted_ns / 4'
}

# /proc does not tell the frame pointer, which these functions' rules need.
test_callers_of_sleepers_with_frame_pointers_on_user() {
	local variant

	for variant in gcc-O0 gcc-O2 clang-O2; do
		VARIANT=$variant build waits waits.c -fno-omit-frame-pointer
		ask_for folded profile --off-cpu -c './waits frames'
		expect_match stdout '^waits;_start;.*;main;with_pushed_argument;syscall;\[blocked\] [0-9]{9,}$'
		expect_match stdout '^waits;_start;.*;main;in_a_switch;usleep;.*\[blocked\] [0-9]{9,}$'
		expect_match stdout '^waits;\[truncated\];with_alloca;clock_nanosleep;\[blocked\] [0-9]{9,}$'
		expect_match stderr 'user stacks? cut short'
	done
}

test_python_functions_that_wait_on_user() {
	need /usr/bin/python3
	printf '%s\n' 'import time' 'def query(): time.sleep(0.5)' 'query()' >query.py
	ask profile --off-cpu -- /usr/bin/python3 -S query.py
	holds 'row("query").blocked_ns > 490e6'
}
