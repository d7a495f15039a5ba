# SPDX-License-Identifier: GPL-2.0
# The runtime's own hooks run with preemption off, where a real-time kernel lets them neither take
# most locks nor allocate. A kernel with kCFI checks their types.

# shellcheck source=testsuite/torture.sh
source "$SOURCE/testsuite/torture.sh"

test_slow_handlers_of_forking_shells() {
	cat >forks <<-'END'
		for shell in 1 2 3 4; do
			for i in 1 2 3 4 5 6 7 8 9 10; do /bin/true && echo; done &
		done | wc -l
	END
	trace -DSTP_NO_OVERLOAD -c 'sh forks' '
		global begun, ended
		probe process.begin {
			for (i = 0; i < 20000; i++)
				sum += i % pid()
			begun += execname() == "true" && sum
		}
		probe process("/bin/true").end { ended++ }
		probe end { println(begun, " ", ended) }'
	expect_output 40 '40 40'
}

# More of them than a real-time kernel has items in stock.
test_many_new_threads_lose_nothing() {
	use_fixtures threads
	trace -c 'for i in 1 2 3 4 5 6 7 8; do ./threads 64 1; done' '
		global begun, returns
		probe process("./threads").thread.begin { begun++ }
		probe syscall.getppid.return { if (execname() == "threads") returns += @entry(tid()) == tid() }
		probe end { println(begun, " ", returns) }'
	expect_output '512 512'
}

# With a second user, a tracepoint calls each through a pointer. Among the arguments of these are a
# function, an enum, a bool, and typedefs of numbers.
test_tracepoints_that_others_use_too() {
	local names=(hrtimer_start mm_page_alloc sched_process_exit sched_switch sys_enter workqueue_execute_end)

	save shared "global seen probe end { foreach (name+ in seen) println(name) }
		probe process.begin, syscall.read { if (target() < 0) exit() }
		probe $(printf 'kernel.trace("%s")\n' "${names[@]}" | paste -s -d ,) { seen[\$\$name]++ }"
	run in_guest sonde "shared.$SAVED" -c "sonde shared.$SAVED -c 'sleep 0.01' >/dev/null"
	expect_output "${names[@]}"
}

test_every_tracepoint_can_be_armed() {
	trace -c true 'probe kernel.trace("*") { if (target() < 0) println(pp()) }'
	expect_status 0
	# Linux 7.3 gives BPF no way to sched_set_state_tp.
	expect_no_match stderr "$(! on_bpf || echo 'sites ')could not be armed"
}
