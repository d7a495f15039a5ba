# SPDX-License-Identifier: GPL-2.0
# sonde locks, on the kernel's locks.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

test_waits_in_a_driver() {
	# shellcheck disable=SC2119 # it needs no settings
	DRIVER_NAME=contender use_driver
	in_guest insmod contender.ko
	run sonde locks "--vm=$KERNEL" --format=json -DSTP_NO_OVERLOAD --all-processes \
		-c 'echo >/sys/module/contender/parameters/play'
	in_guest rmmod contender
	expect_status 0
	allow_hits_that_give_way
	expect_stderr
	holds 'row("contender_mutex") | .waiter == "want_mutex" and .holder == "hold_mutex"' \
		'row("contender_mutex") | .waits == 1 and .wait_ns >= 20e6 and .unfinished == 0' \
		'row("contender_rwsem") | .waiter == "want_to_read" and .holder == "hold_to_write"' \
		'row("contender_rwsem") | .waits == 1 and .wait_ns >= 20e6' \
		'all(.lock != "contender_idle")'
	kernel_has PREEMPT_RT || (($(in_guest nproc) < 2)) ||
		holds 'row("contender_rwlock") | .kind == "rwlock" and .waiter == "spin_to_write" and .waits == 1'
}
