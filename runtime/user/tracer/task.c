// SPDX-License-Identifier: GPL-2.0
/* The threads that are traced, and what can be done with one that is stopped. */
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/user/tracer/cpu.h"

#define POLLING_NS_PER_TASK 100000
#define AWAIT_NS 10000000

#define OPTIONS                                                                                \
	(PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | \
	 PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD)

u64 tasks_polling_period(u64 shortest_ns)
{
	u64 period = 0;

	each_task(task)
		period += POLLING_NS_PER_TASK;
	return MAX(period, shortest_ns);
}

struct task *task_find(pid_t tid)
{
	each_task(task)
		if (task->tid == tid)
			return task;
	return NULL;
}

struct task *task_create(pid_t tid, pid_t pid, struct memory *memory)
{
	struct task *task = xzalloc(sizeof(*task)), **link = &tracer.tasks;

	*task = (struct task){
		.tid = tid, .pid = pid, .memory = memory, .keys = { NO_KEY, NO_KEY }
	};
	memory->users++;
	while (*link)
		link = &(*link)->next;
	*link = task;
	return task;
}

void task_destroy(struct task *task)
{
	struct task **link = &tracer.tasks;

	while (*link != task)
		link = &(*link)->next;
	*link = task->next;
	thread_end(task);
	memory_put(task->memory);
	free(task->resumption);
	free(task);
}

long task_ptrace(const struct task *task, int request, void *address, u64 data)
{
	return ptrace(request, task->tid, address, (void *)data);
}

bool task_seize(struct task *task)
{
	task->traced = task->traced || !task_ptrace(task, PTRACE_SEIZE, NULL, OPTIONS);
	return task->traced;
}

/* A main thread's death is not told while others live, and one of those may take its id. */
int task_await(struct task *task)
{
	const struct timespec patience = { .tv_nsec = AWAIT_NS };
	sigset_t signals;
	int status;
	pid_t found;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	while (!(found = waitpid(task->tid, &status, __WALL | WNOHANG)))
		if (sigtimedwait(&signals, NULL, &patience) < 0 && task_has_ended(task->tid))
			break;
	if (found > 0 && status >> 16 == PTRACE_EVENT_EXEC) {
		tracer.put_aside.tid = found;
		tracer.put_aside.status = status;
		found = 0;
	}
	if (found > 0 && WIFSTOPPED(status) && status >> 16 != PTRACE_EVENT_EXIT)
		return status;
	task->interruption = found > 0 && status ? status : SIGKILL;
	return 0;
}

/* A SIGSTOP is sent again afterwards. If the task dies, the rest of the tracer is told later. */
bool task_step(struct task *task)
{
	bool is_stopped = false;
	int status = 0;

	task->was_used = true;
	while (!task->interruption && !task_ptrace(task, PTRACE_SYSCALL, NULL, 0) &&
	       (status = task_await(task)) && (status >> 16 || WSTOPSIG(status) == SIGSTOP))
		is_stopped |= !(status >> 16);
	if (is_stopped)
		syscall(SYS_tgkill, task->pid, task->tid, SIGSTOP);
	return !task->interruption && status >> 8 == SYSCALL_STOP;
}

static void set_mask(const struct task *task, u64 mask)
{
	task_ptrace(task, PTRACE_SETSIGMASK, (void *)sizeof(mask), (u64)&mask);
}

/* The mask is ours only while the registers are, which lead back to the task's own. */
static long make_call(struct task *task, long number, const u64 args[6])
{
	struct registers own, ours;
	long result = -ESRCH;
	u64 mask = 0, end;

	if (task->interruption || !registers_get(task, &own))
		return result;
	ours = own;
	task_ptrace(task, PTRACE_GETSIGMASK, (void *)sizeof(mask), (u64)&mask);
	end = injection_start(task, &ours, mask, number, args);
	if (!end)
		return -ENOSYS;
	if (registers_set(task, &ours)) {
		bool has_entered;

		set_mask(task, ~0ULL);
		has_entered = task_step(task);
		if (has_entered && task_step(task) && registers_get(task, &ours) &&
		    *registers_pc(&ours) == end)
			result = registers_result(&ours);
		set_mask(task, mask);
		registers_set(task, &own);
	}
	injection_end(task);
	return result;
}

/* Only root can have a filter look away. */
long task_syscall_with(struct task *task, long number, const u64 args[6])
{
	long result;

	if (filters_allow(task->filters, number, args))
		return make_call(task, number, args);
	if (task_ptrace(task, PTRACE_SETOPTIONS, NULL, OPTIONS | PTRACE_O_SUSPEND_SECCOMP))
		return errno == ESRCH ? -ESRCH : -EPERM;
	result = make_call(task, number, args);
	task_ptrace(task, PTRACE_SETOPTIONS, NULL, OPTIONS);
	return result;
}

long task_syscall(struct task *task, long number, u64 a, u64 b, u64 c, u64 d)
{
	return task_syscall_with(task, number, (u64[]){ a, b, c, d, -1, 0 });
}
