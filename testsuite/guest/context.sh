# SPDX-License-Identifier: GPL-2.0
# The tapsets for paths, tasks and processes.
# shellcheck disable=SC2119 # expect_output reads its input where it has no arguments

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

# expect_wanted: the script's "got" lines are the fixture's "want" lines. Leaves the rest in stdout.
expect_wanted() {
	expect_status 0
	expect_stderr </dev/null
	expect_match stdout '^want '
	sed -n 's/^got //p' stdout >got
	sed -n 's/^want //p' stdout | expect_file got
	sed -i '/^got /d; /^want /d' stdout
}

readonly LOOK='
	function got(label, text) { println("got ", label, " ", text) }

	function files(task) {
		for (fd = 100; file = task_fd_lookup(task, fd); fd++)
			got("fd", fullpath_struct_file(task, file))
		got("cwd", fullpath_struct_path(task_cwd_path(task)))
		got("exe", fullpath_struct_file(task, current_exe_file()))
		got("open", sprint(task_open_file_handles(task)))
		file = task_fd_lookup(task, 101)
		dentry = file->f_path->dentry
		printdln("|", d_name(dentry), reverse_path_walk(dentry), d_path(&file->f_path))
		printdln("|", inode_name(file->f_inode), inode_path(file->f_inode))
		println(dentry_name(real_mount(file->f_path->mnt)->mnt_mountpoint))
		printdln(" ", task_fd_lookup(task, -1), task_fd_lookup(task, 1 << 40),
			 task_max_file_handles(task), task_rlimit_nofile(task),
			 task_rlimit(task, "RLIMIT_NOFILE"))
	}

	function ids(task) {
		parent = task_parent(task)
		got("ids", sprintd(" ", task_pid(task), task_tid(task), task_pid(parent), pgrp(), sid()))
		println(sprintd(" ", ns_pid(), ns_tid(), ns_ppid(), ns_pgrp(), ns_sid()) ==
			sprintd(" ", pid(), tid(), ppid(), pgrp(), sid()),
			pid2task(tid()) == task, pid2task(ppid()) == parent, ppid() == target(),
			pstrace(task) == sprintf(" looker(%d)%s", pid(), pstrace(parent)),
			task_ancestry(task, 0) =~ "^swapper/0=>.*=>identity=>looker$",
			task_ancestry(task, 1) =~ "=>looker\\([0-9]+m[0-9.]+s\\)$",
			task_start_time(tid()) > task_start_time(ppid()))
		printdln(" ", task_execname(task), pexecname(), pid2execname(pid()), pid2execname(stp_pid()))
		printdln(" ", task_uid(task), task_euid(task), task_gid(task), task_egid(task),
			 ns_uid(), ns_euid(), ns_gid(), ns_egid(), task_ns_uid(task), task_ns_euid(task),
			 task_ns_gid(task), task_ns_egid(task), is_myproc())
		printdln(" ", task_state(task), task_nice(task), task_prio(task))
		got("cpu", sprint(task_cpu(task)))
	}

	probe kernel.function("__x64_sys_getppid") {
		if (execname() != "looker") next
		files(task_current())
		ids(task_current())
		got("statm", sprintd(" ", proc_mem_size(), proc_mem_rss(), proc_mem_shr(pid()),
				     proc_mem_txt(), 0, proc_mem_data(pid()), 0))
		printdln("|", cmdline_str(), cmdline_arg(2), cmdline_args(1, 3, ","), cmdline_arg(4))
		printdln("|", env_var("A"), env_var("AB"), env_var("ABC"), env_var("B"))
		# On BPF, a tick may come between two readings.
		for (tries = 0; tries < 10 && !agree; tries++)
			agree = task_stime() == task_stime(tid()) && task_time_string() == task_time_string_tid(tid())
		printdln(" ", probe_type(), is_return(), agree)
	}
	probe kernel.function("__x64_sys_getppid").return {
		if (execname() == "looker") printdln(" ", probe_type(), is_return())
	}'

expect_look() {
	expect_wanted
	expect_stdout <<-EOF
		file|b/c d/file|/mnt/bound/c d/file
		file|/mnt/a/b/c d/file
		bound
		0 0 128 500 500
		11111111
		looker identity identity sonde-agent
		11 12 21 22 11 12 21 22 11 12 21 22 0
		0 7 27
		./identity one  t w o||one,,t w o|
		x=y|2||
		kprobe 0 1
		kretprobe 1
	EOF
}

printf -v IDENTITY "env -i AB=2 LONG=%03000d A=x=y ./identity one '' 't w o'" 0

test_a_task_is_seen_as_it_sees_itself() {
	use_fixtures identity
	trace -c "$IDENTITY" "$LOOK"
	expect_look
}

test_ids_are_those_of_the_consoles_namespace() {
	use_fixtures identity
	save look "$LOOK"
	run in_guest unshare --pid --fork --mount-proc setsid sonde -c "$IDENTITY" "look.$SAVED"
	expect_look
}

test_ids_in_the_namespaces_of_another_process() {
	save inside 'probe oneshot {
		task = pid2task(target())
		printdln(" ", task_ns_pid(task), task_ns_tid(task), task_ns_uid(task), task_ns_egid(task),
			 task_uid(task), ns_pid(), ns_uid())
	}'
	guest_shell <<-'EOF'
		unshare --map-user=77 --map-group=88 --pid --fork --kill-child sleep 600 &
		eventually pgrep -P $! -x sleep >child
		sonde -x "$(<child)" --target-namespaces="$(<child)" "inside.$SAVED"
		kill -KILL "$(<child)"
		wait 2>/dev/null
		sonde --target-namespaces=4194303 "inside.$SAVED"
	EOF
	expect_status 1
	expect_stdout '1 1 77 88 0 0 77'
	expect_match stderr 'target-namespaces: there is no process 4194303'
}

test_what_is_not_there() {
	trace '
		@define failure(call) %( try { println(@call) } catch (why) { println(why) } %)
		probe oneshot {
			none = 4194303
			printdln("|", pid2task(none), pid2task(-1), pid2task((1 << 32) + 1), pid2execname(none),
				 task_utime(none), task_start_time(none), proc_mem_rss(none))
			printdln(" ", pid2execname(2), task_exe_file(pid2task(2)), proc_mem_string(2))
			@failure(d_name(0))
			@failure(task_rlimit(task_current(), "NOFILE"))
			@failure(get_loadavg_index(3))
			@failure(pnlabel())
			println(sprint_loadavg() =~ "^([0-9]+[.][0-9][0-9] ?){3}$")
		}'
	sed -i 's/ at 0x.*//' stdout
	expect_output <<-'EOF'
		0|0|0||0|0|0
		kthreadd 0 size:     0, rss:     0, shr:     0, txt:     0, data:     0
		read fault
		there is no resource limit named "NOFILE"
		there is no load average 3; they are 0, 1 and 2
		pnlabel() is only for probes on a label
		1
	EOF
}

test_the_nodes_of_addresses() {
	trace 'probe oneshot {
		printdln(" ", addr_to_node(task_current()), addr_to_node(task_current()->mm->arg_start),
			 addr_to_node(0), addr_to_node(1 << 60))
	}'
	expect_output '0 0 -1 -1'
}

test_the_module_knows_its_name_and_size() {
	need_module 'module to name'
	trace -m named 'probe oneshot {
		printdln(" ", module_name(), module_size() =~ "^[1-9][0-9]*data/[1-9][0-9]*text kb$")
	}'
	expect_output 'named 1'
}

test_begin_and_end_run_in_a_leader() {
	trace 'probe oneshot, end { println(pid() == tid()) }'
	expect_output 1 1
}

# A thread leaves the CPU for the last time after it has been released.
test_a_dying_thread_has_the_name_of_its_process() {
	build shop shop.c
	trace -c ./shop 'probe kernel.trace("sched_switch") {
		if (pid() == target() && $prev->exit_state && execname() == "packer") println(sample_process())
	}'
	expect_status 0
	expect_equal "$(sort -u stdout)" shop
}
