// SPDX-License-Identifier: GPL-2.0
/* Sees a thread through one of the system calls that need it. life.c has what comes of them. */
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "runtime/user/tracer/cpu.h"

#define DRAIN_PATIENCE_NS SONDE_SECOND

static bool has_siblings(const struct task *task)
{
	each_task(other)
		if (other != task && other->pid == task->pid)
			return true;
	return false;
}

static bool sibling_has_vcpu(const struct task *task)
{
	for (u32 i = 0; i < tracer.shared->n_vcpus; i++) {
		const pid_t tid = (pid_t)load_acquire(&tracer.shared->vcpus[i].taken);
		const struct task *holder = tid ? task_find(tid) : NULL;

		if (holder && holder->pid == task->pid)
			return true;
	}
	return false;
}

/* The other threads finish their handlers, and start no more. */
static void hold_siblings(struct task *task)
{
	const u64 deadline = host_now_ns() + DRAIN_PATIENCE_NS;

	if (!task->thread || tracer.leaving || !has_siblings(task))
		return;
	gate_set(task->memory, is_held, true);
	while (sibling_has_vcpu(task) && host_now_ns() < deadline) {
		requests_serve_hits();
		sched_yield();
	}
}

static void remember_process(const struct task *task)
{
	each_task(other)
		if (other->pid == task->pid)
			task_remember(other);
}

/* Where the tracer finds the file that a task is about to execute. */
static const char *program_path(struct arena *arena, const struct task *task, long number,
				const u64 *args)
{
	const int folder = number == SYS_execveat ? (int)args[0] : AT_FDCWD;
	const u64 address = args[number == SYS_execveat];
	char name[PATH_MAX] = "";

	if (!memory_read(task->memory, address, name, sizeof(name) - 1))
		memory_read(task->memory, address, name, PAGE - address % PAGE - 1);
	if (name[0] == '/')
		return arena_printf(arena, "/proc/%d/root%s", task->tid, name);
	if (folder == AT_FDCWD)
		return arena_printf(arena, "/proc/%d/cwd/%s", task->tid, name);
	return arena_printf(arena, "/proc/%d/fd/%d%s%s", task->tid, folder, *name ? "/" : "", name);
}

/* The kernel gives a program no privileges while it has a tracer that lacks them. */
static bool would_lose_privileges(const struct task *task, const char *path)
{
	struct stat status;

	return geteuid() && !stat(path, &status) && task_status(task->tid, "NoNewPrivs", 0) != 1 &&
	       ((status.st_mode & S_ISUID && status.st_uid != geteuid()) ||
		(status.st_mode & S_ISGID && status.st_gid != getegid()) ||
		getxattr(path, "security.capability", NULL, 0) > 0);
}

static void before_exec(struct task *task, long number, const u64 *args)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const char *path = program_path(&arena, task, number, args);

	remember_process(task);
	if (!would_lose_privileges(task, path)) {
		hold_siblings(task);
		return;
	}
	tell(NOTICE_WARNING, NULL,
	     "process %d runs %s, which gains privileges, and is not probed; probe it as root",
	     task->pid, basename(path));
	task->memory->is_warned_of = true;
	task->calls_to_trace = 0;
}

static bool is_exec(long number)
{
	return number == SYS_execve || number == SYS_execveat;
}

static bool installs_filter(long number)
{
	return number == SYS_seccomp || number == SYS_prctl;
}

static void before_call(struct task *task, long number, const u64 *args)
{
	if (is_exec(number)) {
		before_exec(task, number, args);
	} else if (number == SYS_exit_group) {
		remember_process(task);
		hold_siblings(task);
		task->ends_process = true;
	} else if (installs_filter(number) && task->thread) {
		filters_expect(task, number, args);
		hold_siblings(task);
	} else if (number == SYS_clone && args[0] & CLONE_UNTRACED && args[0] & CLONE_VM &&
		   !(args[0] & CLONE_SETTLS) && task->thread) {
		thread_unlist_by_pointer(task);
	} else if (number == SYS_arch_prctl && (u32)args[0] == ARCH_ENABLE_SHADOW_STACK &&
		   cpu_has_shadow_stacks()) {
		tell(NOTICE_ERROR, NULL,
		     "process %d turns on a shadow stack, which moved calls would break; the kernel "
		     "runtime can probe it",
		     task->pid);
		task->is_wanted = true;
	}
}

/* Its parent runs again, and must find itself. */
static void forget_vfork_child(struct task *parent)
{
	struct task *child = parent->vfork_child ? task_find(parent->vfork_child) : NULL;

	parent->vfork_child = 0;
	if (child && child->memory == parent->memory) {
		thread_end(child);
		child->holds_parent = false;
		child->has_left_memory = true;
	}
}

static void after_call(struct task *task, long number, const u64 *args, long result)
{
	if (!task->thread)
		return;
	task->ends_process = false;
	if (is_exec(number) || installs_filter(number) || number == SYS_exit_group)
		gate_set(task->memory, is_held, false);
	if (installs_filter(number))
		filters_confirm(task, number, args, result);
	if (number == SYS_arch_prctl && (u32)args[0] == ARCH_SET_FS)
		thread_list_by_pointer(task);
	forget_vfork_child(task);
	if (!is_restart(result))
		task->calls_to_trace -= !!task->calls_to_trace;
}

void traced_call_stopped(struct task *task)
{
	struct __ptrace_syscall_info info = {};
	struct registers registers;
	u64 args[6];
	long number;

	if (task_ptrace(task, PTRACE_GET_SYSCALL_INFO, (void *)sizeof(info), (u64)&info) < 0 ||
	    (info.op == PTRACE_SYSCALL_INFO_EXIT && finish_resumption(task, 0)) ||
	    !registers_get(task, &registers))
		return;
	number = registers_syscall(&registers);
	for (u32 i = 0; i < ARRAY_SIZE(args); i++)
		args[i] = *registers_argument(&registers, i);
	if (!must_trace_call(number, args[0]))
		return;
	if (info.op == PTRACE_SYSCALL_INFO_ENTRY)
		before_call(task, number, args);
	else
		after_call(task, number, args, registers_result(&registers));
}

const char *why_untraced(const struct task *task)
{
	if (task_status(task->tid, "TracerPid", 0) > 0)
		return "it is in a debugger";
	return task_waits_for_child(task->tid) ? "it was starting a program as it was attached to" :
						 "it may no longer be traced; probe it as root";
}

void traced_call_failed(struct task *task, long number)
{
	/* Its id has gone to a thread that executes a program. */
	if (task_status(task->tid, "TracerPid", 0) == getpid())
		return;
	if (installs_filter(number))
		filters_distrust(task);
	if (installs_filter(number) || number == SYS_exit || number == SYS_exit_group ||
	    number == SYS_arch_prctl || task->memory->is_warned_of)
		return;
	task->memory->is_warned_of = true;
	tell(NOTICE_WARNING, NULL,
	     "the threads, programs and libraries that process %d starts are not probed: %s",
	     task->pid, why_untraced(task));
}

void trace_call_if_due(struct task *task)
{
	struct registers registers;
	long number;
	u8 code[2];

	if (!registers_get(task, &registers))
		return;
	number = registers_syscall(&registers);
	if ((number < 0 || !is_restart(registers_result(&registers))) &&
	    memory_read(task->memory, *registers_pc(&registers), code, sizeof(code)))
		number = registers_next_syscall(&registers, code);
	task->calls_to_trace += must_trace_call(number, *registers_argument(&registers, 0));
}
