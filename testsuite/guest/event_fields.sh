# SPDX-License-Identifier: GPL-2.0
# Tracepoints as tracefs shows them: the fields of their events, and the events of system calls.
# shellcheck disable=SC2016 # the dollars belong to the scripts

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

# Other processes' hits may come where BPF gets no record. A test's output shows if they were its own.
expect_own_output() {
	sed -i '/did not hand over the event.s fields/,+1d' stderr
	expect_output "$@"
}

test_fields_agree_with_arguments() {
	trace -c 'sh -c "trap \"\" USR1; kill -USR1 \$\$; /bin/sleep 0.01"' '
		global switches, runs, wrong
		function next_name() { return $next_comm }
		probe kernel.trace("sched_switch") {
			switches++
			wrong += $next_pid != $next->pid || $prev_pid != $prev->pid || $next_prio != $next->prio
			if (execname() == "sleep") wrong += $prev_comm != "sleep" || next_name() == ""
		}
		# It counts nanoseconds as perf events.
		probe kernel.trace("sched_stat_runtime") { runs++; wrong += $field_runtime != $runtime || $pid != $tsk->pid }
		probe kernel.trace("sched_process_exec") { if (execname() == "sleep") printdln(" ", $filename, $pid == $p->pid) }
		probe kernel.trace("sched_process_exec") {
			if (execname() == "sleep") printdln(" ", @defined($filename), @choose_defined($field_filename, ""))
		}
		probe kernel.trace("signal_generate") { if ($sig == 10) println("by argument") }
		probe kernel.trace("signal_generate") {
			if ($sig == 10) println(str_replace($$fields$, sprint($task->pid), "PID"))
		}
		probe end { printdln(" ", switches > 0, runs > 0, wrong) }'
	expect_own_output 'by argument' 'field_sig=10 errno=0 code=0 comm=sh pid=PID field_group=1 field_result=1' \
		'/bin/sleep 1' '0 /bin/sleep' '1 1 0'
}

test_block_requests_and_arrays() {
	in_guest modprobe loop
	cat >workload <<-'EOF'
		truncate -s 1M /tmp/fields.img
		device=$(losetup -f --show /tmp/fields.img)
		dd if=/dev/zero of="$device" bs=1536 seek=10 count=1 oflag=direct status=none
		losetup -d "$device" && rm /tmp/fields.img
		kill -0 4194303 2>/dev/null || true
	EOF
	trace -c 'sh workload' '
		probe kernel.trace("block:block_rq_issue") {
			if ($bytes == 1536) printdln(" ", $rwbs, $sector, $nr_sector, $dev >> 20, $cmd == "", $rq->__data_len)
		}
		probe kernel.trace("raw_syscalls:sys_enter") {
			second = 1
			if ($args[0] == 4194303 && syscall_name($id) == "kill")
				printdln(" ", $args[second], kernel_long(&$args[0]), $args$)
		}'
	in_guest modprobe -r loop || true
	expect_own_output 'WS 30 3 7 1 1536' '0 4194303 [4194303, ...]'
}

test_fields_of_a_module() {
	local script='global seen
		probe kernel.trace("9p:9p_client_req") { seen[$field_tag == $tag && $field_clnt == $clnt] = 1 }
		probe end { foreach (same in seen) println(same) }'

	trace -c 'cat /etc/passwd >/dev/null' "$script"
	expect_own_output 1

	# BPF waits for the module.
	! on_bpf || return 0
	trace -c true 'probe module("kyber-iosched").trace("kyber_throttled") { println($field_domain) }'
	expect_status 1
	expect_match stderr 'to read its fields, load its module before the run'
}

test_events_of_system_calls() {
	trace -c 'cat /no/such/file 2>/dev/null; uname >/dev/null' '
		global is_ours
		probe kernel.trace("syscalls:sys_enter_open*") {
			is_ours[tid()] = $$name == "sys_enter_openat" && execname() == "cat" &&
				@defined($filename) && user_string(@choose_defined($filename, 0), "") == "/no/such/file"
			if (is_ours[tid()]) printdln(" ", pp(), $$system, syscall_name($__syscall_nr))
		}
		probe kernel.trace("sys_exit_openat") { if (is_ours[tid()]) printdln(" ", $$name, $ret) }
		probe kernel.trace("sys_exit_newuname") { if (execname() == "uname") printdln(" ", $$name, $$parms) }'
	expect_output 'kernel.trace("syscalls:sys_enter_openat") syscalls openat' 'sys_exit_openat -2' \
		'sys_exit_newuname ret=0x0'
}

test_tracepoint_has_numbered_arguments() {
	trace -c 'sh -c "trap \"\" USR1; kill -USR1 \$\$"' '
		probe kernel.tracepoint("signal_gen*") {
			if ($arg1 == 10)
				printdln("|", pp(), $$name, $$system, $arg3 == task_current(), $$parms =~ "^arg1=0xa arg2=",
					@defined($sig), @enumname($arg4, "pid_type"), @enum("PIDTYPE_SID"))
		}'
	expect_output 'kernel.tracepoint("signal_generate")|signal_generate||1|1|0|PIDTYPE_TGID|3'
}

# The kernel's own account of each field's name, place and size.
test_layouts_are_those_of_tracefs() {
	local event

	for event in sched/sched_switch block/block_rq_issue sock/inet_sock_set_state kmem/kmalloc; do
		in_guest cat "/sys/kernel/tracing/events/$event/format" |
			sed -nE '/ common_/d; s/.*offset:([0-9]+);\s*size:([0-9]+);.*/\1, \2/p' | sort -n >wanted
		translate -p2 -e "probe kernel.trace(\"${event#*/}\") { print(\$\$fields\$) }" |
			grep -oE '__field[a-z_]*\([0-9]+, [0-9]+\)' | sed -E 's/.*\((.*)\)/\1/' | sort -nu >got
		[[ -s wanted ]] || fail "tracefs has no $event"
		expect_file got <wanted
	done
}
