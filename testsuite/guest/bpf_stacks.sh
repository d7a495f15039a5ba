# SPDX-License-Identifier: GPL-2.0
# What is peculiar to stacks on BPF.
# needs-bpf: a module reads files in the process that maps them
# shellcheck disable=SC2016

# shellcheck source=testsuite/stacks.sh
source "$SOURCE/testsuite/stacks.sh"

readonly FIRST_CALLS="$NAMES"'
	global stacks, seen
	probe syscall.getppid {
		if (execname() =~ "^copy" && !seen[pid()]++)
			stacks[names(sprint_ubacktrace(), "[copy")]++
	}
	probe begin { println("armed") }
	probe end { foreach (stack in stacks) println(stacks[stack], stack) }'

# Each is a new file, and is gone a moment later.
readonly COPIES='for i in 1 2 3; do cp stacks copy$i; ./copy$i; rm copy$i; done'

test_new_files_are_read_before_they_run_with_few_capabilities() {
	use_fixtures stacks
	save first "$FIRST_CALLS"
	echo "$COPIES" >copies
	guest_shell <<-'EOF'
		setpriv --bounding-set=-all,+bpf,+perfmon --inh-caps=-all sonde first.bo -c 'sh copies'
	EOF
	expect_output armed '3 leaf plain main _start'
}

test_a_stack_in_an_unread_file_is_marked_and_named_later() {
	use_fixtures stacks
	save late 'global first
		probe syscall.getppid {
			if (execname() != "stacks" || first != "") next
			first = ubacktrace()
			print_ubacktrace_brief()
		}
		probe begin { println("armed") }
		probe end { print_ustack(first) }'
	guest_shell <<-'EOF'
		start sonde late.bo
		eventually grep -q armed stdout
		agent=$(<"/proc/$pid/task/$pid/children")
		kill -STOP $agent
		./stacks
		kill -CONT $agent
		interrupt
		cat stdout && cat stderr >&2
	EOF
	expect_match stderr '2 user stacks cut short'
	expect_match stdout '^\[truncated\]$'
	expect_match stdout ' : leaf\+.*/stacks\]'
	! grep -q plain stdout || fail 'a caller was guessed'
}

test_a_wait_ends_with_a_killed_run() {
	use_fixtures stacks
	save first "$FIRST_CALLS"
	guest_shell <<-'EOF'
		start sonde first.bo
		eventually grep -q armed stdout
		kill -STOP "$pid"
		./stacks &
		waiting=$!
		sleep 1
		kill -0 "$waiting"
		kill -9 "$pid" $(<"/proc/$pid/task/$pid/children")
		wait "$waiting"
	EOF
	expect_status 0
}

test_the_trampolines_of_other_probes_are_left_out() {
	save returns 'global n probe kernel.function("ksys_read").return { n++ }
		probe begin { println("armed") }'
	save stacks "$NAMES"'
		global reader, seen
		function note(what, stack) {
			if (isinstr(stack, "pipe_read"))
				seen[what . names(stack, "s_read+") . names(stack, "bpf")] = 1
		}
		probe kernel.function("pipe_read")?, kernel.function("fifo_pipe_read")? {
			if (pid() != target()) next
			reader = __task()
			note("own", sprint_backtrace())
		}
		probe timer.ms(100) { if (reader) note("asleep", sprint_syms(task_backtrace(reader))) }
		probe process.end { reader = 0 }
		probe end { foreach (line+ in seen) println(line) }'
	guest_shell <<-'EOF'
		start sonde returns.bo
		eventually grep -q armed stdout
		mkfifo pipe
		{ sleep 2 && echo; } >pipe &
		sonde stacks.bo -c 'head -n1 pipe'
		interrupt
	EOF
	expect_output '' 'asleep vfs_read ksys_read' 'own vfs_read ksys_read'
}
