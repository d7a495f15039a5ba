// SPDX-License-Identifier: GPL-2.0
/* The threads that are traced, and what can be done with one that is stopped. */
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/user/tracer/cpu.h"

#define POLLING_NS_PER_TASK 100000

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

	*task = (struct task){ .tid = tid, .pid = pid, .memory = memory };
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
	if (task->thread)
		vec_push(&task->memory->arena, &task->memory->free_areas,
			 area_of(tracer.shared, task->thread));
	memory_put(task->memory);
	free(task);
}

long task_ptrace(const struct task *task, int request, void *address, u64 data)
{
	return ptrace(request, task->tid, address, (void *)data);
}

u64 task_swap_mask(const struct task *task, u64 mask)
{
	u64 old = 0;

	task_ptrace(task, PTRACE_GETSIGMASK, (void *)sizeof(old), (u64)&old);
	task_ptrace(task, PTRACE_SETSIGMASK, (void *)sizeof(mask), (u64)&mask);
	return old;
}

/* A SIGSTOP is sent again afterwards. If the task dies, the rest of the tracer is told later. */
bool task_step(struct task *task)
{
	int status = 0, postponed = 0;

	while (!task->interruption && !task_ptrace(task, PTRACE_SINGLESTEP, NULL, 0) &&
	       waitpid(task->tid, &status, __WALL) > 0) {
		if (!WIFSTOPPED(status) || status >> 16 == PTRACE_EVENT_EXIT)
			task->interruption = status ?: SIGKILL;
		else if (status >> 16)
			continue;
		else if (WSTOPSIG(status) == SIGSTOP)
			postponed = SIGSTOP;
		else
			break;
	}
	if (postponed)
		syscall(SYS_tgkill, task->pid, task->tid, postponed);
	return !task->interruption && status >> 8 == SIGTRAP;
}

/*
 * It is left where signals are delivered, so a call of its own that was cut short still
 * restarts.
 */
long task_syscall_with(struct task *task, long number, const u64 args[6])
{
	struct registers own, ours;
	long result = -ESRCH;
	u64 mask, end;

	if (task->interruption || !registers_get(task, &own))
		return result;
	ours = own;
	end = registers_call(&ours, task->memory->vdso, number, args);
	if (!end)
		return -ENOSYS;
	mask = task_swap_mask(task, ASYNCHRONOUS_SIGNALS);
	if (registers_set(task, &ours) && task_step(task) && registers_get(task, &ours) &&
	    *registers_pc(&ours) == end)
		result = registers_result(&ours);
	registers_set(task, &own);
	task_swap_mask(task, mask);
	return result;
}

long task_syscall(struct task *task, long number, u64 a, u64 b, u64 c, u64 d)
{
	return task_syscall_with(task, number, (u64[]){ a, b, c, d, -1, 0 });
}
