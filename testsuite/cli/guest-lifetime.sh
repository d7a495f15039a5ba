# SPDX-License-Identifier: GPL-2.0
# How guests end. Each test boots its own, and none depends on the kernel, so one kernel will do.

setup() {
	KERNEL=6.1
	need_guest
	private_guest
	mkdir tmp
	export TMPDIR=$PWD/tmp
}

# child_of PID [GENERATIONS]
child_of() {
	local pid=$1 n

	for ((n = 0; n < ${2:-1}; n++)); do
		pid=$(pgrep -P "$pid") || return
	done
	echo "$pid"
}

start_idle_guest() {
	start sonde-guest run "$KERNEL" sh -c 'echo ready; sleep 1000'
	eventually test -s stdout
	qemu=$(child_of "$pid" 3)
	expect_match "/proc/$qemu/comm" '^qemu'
}

test_killed_caller_leaves_nothing() {
	start_idle_guest
	kill -KILL "$pid"
	eventually is_gone "$qemu"
	expect_equal "$(ls -A tmp)" ''
}

test_signal_during_boot_ends_it() {
	start sonde-guest run "$KERNEL" echo too late
	eventually child_of "$pid" 3
	kill -TERM "$pid"
	finish
	expect_status 143
	expect_stdout
}

test_hang_is_noticed() {
	# With one CPU, a real-time loop above init leaves nobody to answer.
	export SONDE_GUEST_PATIENCE=3 SONDE_GUEST_CPUS=1
	export SONDE_GUEST_APPEND=rcupdate.rcu_cpu_stall_suppress=1
	run in_guest sh -c \
		'echo -1 >/proc/sys/kernel/sched_rt_runtime_us; exec chrt 99 sh -c "while :; do :; done"'
	expect_status 125
	expect_match stderr '^sonde: error: the guest hung; its log:$'
	expect_match stderr 'RIP: '
}

test_qemu_complaints_are_shown() {
	SONDE_GUEST_QEMU=-no-such-option run in_guest true
	expect_status 125
	expect_match stderr '^sonde: error: the guest did not boot; its log:$'
	expect_match stderr 'no-such-option: invalid option'
}

test_served_guest_reports_bugs_and_comes_back() {
	export SONDE_GUESTS=$PWD/guests
	sonde-guest serve "$KERNEL" >socket 2>console &
	eventually test -s socket
	run sonde-guest serve "$KERNEL"
	expect_match stderr 'already has a guest'

	run in_guest sh -c 'touch mark; echo "<4>WARNING: made up" >/dev/kmsg'
	expect_status 125
	expect_match stderr "^sonde: error: the guest's kernel reported a bug; its log:$"
	expect_match stderr 'WARNING: made up'
	in_guest test -e mark

	run in_guest sh -c 'echo c >/proc/sysrq-trigger'
	expect_status 125
	in_guest test ! -e mark
}
