# SPDX-License-Identifier: GPL-2.0
# needs-bpf: the tables of calls and of lives are BPF's own
# System calls and the lives of tasks, where BPF has fixed tables and no lock.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

# With strings this long, the table of unfinished calls has 512 slots.
readonly SMALL_TABLE=-DMAXSTRINGLEN=16384
readonly BARRIER='
	global calls, returns, wrong
	probe syscall.futex { calls += execname() == "crowd" }
	probe syscall.futex.return {
		if (execname() == "crowd") { returns++; wrong += @entry(sprint(tid())) != sprint(tid()) }
	}
	probe end { printdln(" ", calls - returns, wrong) }'

test_thousands_of_threads_wait_in_a_call() {
	use_fixtures crowd
	trace -c './crowd 1500' "$BARRIER"
	expect_output '0 0'
}

test_a_full_table_is_reported() {
	local missed

	use_fixtures crowd
	trace "$SMALL_TABLE" -c './crowd 700' "$BARRIER"
	expect_status 0
	expect_match stdout '^[1-9][0-9]+ 0$'
	missed=$(grep -oP '\d+(?= returns of a system call missed)' stderr)
	((missed >= $(cut -d ' ' -f 1 stdout))) || fail 'some returns were missed in silence'
}

test_threads_that_end_leave_no_slot_taken() {
	use_fixtures crowd
	trace "$SMALL_TABLE" -c 'for i in 1 2 3 4; do ./crowd 200; done' '
		global births
		probe syscall_any.return { if (@entry(execname()) == "nobody") exit() }
		probe process("./crowd").thread.end { births++ }
		probe end { println(births) }'
	expect_output 800
}

readonly PAIRS='
	global alive, n, odd, first
	probe process.begin { odd += pid() in alive; alive[pid()] = 1; n++; first += execname() == "sleep" }
	probe process.end { odd += !(pid() in alive); delete alive[pid()] }
	probe timer.ms(300) { if (n > 20) exit() }
	probe end { printdln(" ", odd, first) }'

test_each_process_begins_once_and_before_its_end() {
	save pairs "$PAIRS"
	guest_shell <<-'EOF'
		sleep 600 &
		sleeper=$!
		while [[ ! -e stop ]]; do /bin/true; done &
		sonde "pairs.$SAVED"
		unshare --pid --fork --mount-proc sonde "pairs.$SAVED"
		touch stop
		kill "$sleeper"
		wait
	EOF
	expect_output '0 1' '0 1'
}

test_two_capabilities_are_enough() {
	use_fixtures lives
	save calls '
		probe process("./lives").thread.begin { println("thread") }
		probe syscall.sendto.return { if (pid() == target()) println(@entry($fd), " ", retstr) }'
	run in_guest setpriv --bounding-set=-all,+bpf,+perfmon --inh-caps=-all sonde "calls.$SAVED" -c ./lives
	expect_output thread thread '-1 -9 (EBADF)'
}
