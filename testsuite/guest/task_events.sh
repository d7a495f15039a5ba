# SPDX-License-Identifier: GPL-2.0
# The aliases kprocess.*, scheduler.* and signal.*, and the target set.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

test_the_life_of_a_process() {
	use_fixtures moves
	trace -c './moves' '
		global child
		probe kprocess.create {
			if (pid() != target() || child) next
			child = new_pid
			printdln(" ", "create", task_execname(task), new_tid == new_pid)
		}
		@define say(text) %( if (pid() == child) println(@text) %)
		probe kprocess.start { @say(sprintd(" ", "start", target_set_pid(pid()), target_set_pid(1))) }
		probe kprocess.exec { @say(sprintd(" ", name, filename, args)) }
		probe kprocess.exec_complete { @say(sprintd(" ", execname(), success, errno, retstr)) }
		probe kprocess.exit { @say(sprintd(" ", "exit", code)) }
		probe kprocess.release {
			if (released_pid == child)
				printdln(" ", "release", execname(), task_execname(task), released_tid == child)
		}
		probe end { printf("%d begat %d\n", target(), child); target_set_report() }'
	local fork

	sed -i '$d' stdout # the tracer's child
	fork=$(tail -n 1 stdout)
	expect_output <<-EOF
		create moves 1
		start 1 0
		execve "/nowhere" ["nowhere"]
		mover 0 -2 -2 (ENOENT)
		execve "/bin/sh" ["sh", "-c", "exit 3"]
		sh 1 0 0
		exit 768
		release moves sh 1
		$fork
		target set:
		$fork
	EOF
}

test_the_target_set_has_earlier_descendants() {
	save members 'probe oneshot {
		println(target_set_pid(target()), target_set_pid(stp_pid()), target_set_pid(1))
		println(in_scope(stp_pid()), in_scope(1))
	}'
	guest_shell <<-'EOF'
		sonde -x $$ "members.$SAVED"
		sonde "members.$SAVED"
	EOF
	expect_output 110 10 000 11
}

test_the_scheduler() {
	local stopped=khugepaged

	kernel_has TRANSPARENT_HUGEPAGE || stopped=kpktgend
	allow_in_kernel_log pktgen
	use_fixtures moves
	# Turning huge pages off stops a kernel thread. A real-time kernel has none, and unloads a
	# driver instead. The script ends once the child has been freed.
	cat >workload <<-'EOF'
		./moves
		setting=/sys/kernel/mm/transparent_hugepage/enabled
		if [ -e $setting ]; then
			was=$(sed 's/.*\[\(.*\)].*/\1/' $setting)
			for mode in always never $was; do echo $mode >$setting; done
		else
			modprobe pktgen && rmmod pktgen
		fi
		exec sleep 600
	EOF
	trace -c 'sh workload' "$NOTES"'
		global child, left, freed
		probe scheduler.process_fork {
			if (execname() != "moves") next
			child = child_pid
			note(sprintd(" ", name, parent_pid == pid(), child_tid == child))
		}
		probe scheduler.wakeup_new {
			if (task_pid == child) note(sprintd(" ", task_priority, task_cpu, task_state))
		}
		probe scheduler.process_wait { if (execname() == "moves") note(sprint(pid == child)) }
		probe scheduler.migrate {
			if (child && pid == child) note(sprintd(" ", task_execname(task), priority, cpu_from, cpu_to))
		}
		probe scheduler.ctxswitch {
			if (prev_task_name == "mover" && prevtsk_state & 1)
				note(sprintd(" ", "sleeps", prev_pid == child, prev_tid == tid(), prev_priority))
			if (next_task_name == "mover")
				note(sprintd(" ", "runs", next_pid == child, next_priority, nexttsk_state == task_state(next_task)))
		}
		probe scheduler.wakeup {
			if (task_execname(task) == "mover" && task_cpu == 1)
				note(sprintd(" ", task_tid == child, task_priority))
		}
		probe scheduler.cpu_off {
			left[cpu()] = task_prev
			note(sprintd(" ", idle, task_prev == task_current(), task_next != task_prev))
		}
		probe scheduler.cpu_on {
			if (cpu() in left) note(sprintd(" ", idle, task_prev == left[cpu()]))
			delete left[cpu()]
		}
		probe scheduler.tick { note(sprint(idle == !tid())) }
		probe scheduler.balance { note(name) }
		probe scheduler.signal_send { if (child && pid == child) note(sprint(signal_number)) }
		probe scheduler.process_exit, scheduler.process_free {
			if (child && pid == child) note(sprintd(" ", name, priority))
		}
		probe scheduler.process_free { if (child && pid == child) freed = 1 }
		probe timer.ms(50) { if (freed && pid2execname(target()) == "sleep") exit() }
		probe scheduler.kthread_stop {
			if (target_set_pid(pid()))
				note(sprintd(" ", substr(pid2execname(thread_pid), 0, 8), thread_priority >= 120))
		}
		probe scheduler.kthread_stop.return { # EINTR if it has not run yet
			if (target_set_pid(pid())) note(sprint(return_value == 0 || return_value == -4))
		}
		probe scheduler.wait_task {
			if (execname() == "tracer") note(sprintd(" ", pid2execname(task_pid), task_priority))
		}'
	expect_output <<-EOF
		scheduler.balance balance
		scheduler.cpu_off 0 1 1
		scheduler.cpu_off 1 1 1
		scheduler.cpu_on 0 1
		scheduler.cpu_on 1 1
		scheduler.ctxswitch runs 1 125 1
		scheduler.ctxswitch sleeps 1 1 125
		scheduler.kthread_stop ${stopped:0:8} 1
		scheduler.kthread_stop.return 1
		scheduler.migrate mover 125 0 1
		scheduler.process_exit process_exit 125
		scheduler.process_fork process_fork 1 1
		scheduler.process_free process_free 125
		scheduler.process_wait 1
		scheduler.signal_send 17
		scheduler.tick 1
		scheduler.wait_task tracer 125
		scheduler.wakeup 1 125
		scheduler.wakeup_new 125 0 0
	EOF
}

test_signals() {
	use_fixtures signals
	trace -c ./signals "$NOTES"'
		function ours() { return execname() == "signals" }
		@define say(text) %( if (ours()) note(@text) %)
		probe signal.send {
			if (pid_name == "signals") note(sprintd(" ", sig_name, si_code, shared, sig_pid == target()))
		}
		probe signal.send.return { if (ours() && !send2queue) note(sprintd(" ", shared, retstr)) }
		probe signal.checkperm { @say(sprintd(" ", sig, pid_name, si_code)) }
		probe signal.check_ignored { if (sig == 28) @say(sprintd(" ", sig_name, sig_pid == pid())) }
		probe signal.send_sig_queue {
			if (sig_pid == target()) note(sprintd(" ", sig_name, pid_name, sigqueue_addr != 0,
							      is_sig_blocked(task, 10)))
		}
		probe signal.send_sig_queue.return {
			if (@entry(@choose_defined($q->info->si_signo, $tmr->sigq->info->si_signo)) == 12)
				note(retstr)
		}
		probe signal.wakeup { if (pid_name == "signals" && !resume) note(state_mask) }
		probe signal.syskill, signal.sys_tkill, signal.sys_tgkill {
			@say(sprintd(" ", name, sig, pid_name, sig_pid == pid(), task == task_current()))
		}
		probe signal.handle {
			@say(sprintd(" ", sig_name, sig_code, sig_mode, sa_flags_str(get_sa_flags(ka_addr))))
		}
		probe signal.do_action { @say(sprintd(" ", sig_name, sa_mask, sa_handler > 1, oldsigact_addr)) }
		# The fork() of a newer C library sets the mask, and then sets it back.
		probe signal.procmask { if (sigset == 0x800 && how != 2) @say(sprintd(" ", how, oldsigset_addr)) }
		probe signal.pending { @say(sprintd(" ", sigset_size, sigset_add > 0, is_sig_blocked(task_current(), 12))) }
		probe signal.force_segv { @say(sprintd(" ", sig_name, sig_pid == pid())) }
		probe signal.{checkperm,check_ignored,syskill,systkill,sys_tgkill,handle}.return,
		      signal.{do_action,procmask,pending,force_segv}.return { @say(retstr) }
		probe signal.flush { if (sig_pid == target()) note(pid_name) } # only for kernel threads'
	expect_output <<-'EOF'
		signal.check_ignored SIGWINCH 1
		signal.check_ignored.return 0
		signal.check_ignored.return 1
		signal.checkperm 10 signals SI_USER
		signal.checkperm 28 signals SI_TKILL
		signal.checkperm 99 signals SI_TKILL
		signal.checkperm.return -22 (EINVAL)
		signal.checkperm.return 0
		signal.do_action SIGUSR1 2 1 0
		signal.do_action.return 0
		signal.force_segv SIGUSR1 1
		signal.force_segv.return N/A
		signal.handle SIGUSR1 0 User Mode Signal ONSTACK|RESTORER
		signal.handle.return -14 (EFAULT)
		signal.handle.return 0
		signal.pending 8 1 1
		signal.pending.return 0
		signal.procmask 0 0
		signal.procmask.return 0
		signal.send SIGCHLD SI_KERNEL 1 1
		signal.send SIGSEGV SI_KERNEL 0 0
		signal.send SIGUSR1 SI_USER 1 0
		signal.send SIGUSR1 SI_USER 1 1
		signal.send SIGUSR2 SI_TIMER 1 1
		signal.send SIGWINCH SI_TKILL 0 1
		signal.send.return 0 0
		signal.send.return 1 0
		signal.send_sig_queue SIGUSR2 signals 1 0
		signal.send_sig_queue.return 0
		signal.sys_tgkill sys_tgkill 99 signals 1 1
		signal.sys_tgkill.return -22 (EINVAL)
		signal.sys_tkill sys_tkill 28 signals 1 1
		signal.syskill syskill 10 signals 1 1
		signal.syskill.return 0
		signal.systkill.return 0
		signal.wakeup TASK_INTERRUPTIBLE
	EOF
}
