// SPDX-License-Identifier: GPL-2.0
/*
 * A thread can be killed in the middle of a handler, with locks held and an array half changed. All
 * that the handler needs is shared, or lies in the thread's area, so a copy of the tracer takes the
 * area and the registers and runs the rest. Reads of the dead process's memory fail.
 */
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/user/cpu.h"
#include "runtime/user/tracer/cpu.h"

#define POLL_US 100

static bool take_over(u64 address, const void *contents, size_t size)
{
	if (mmap((void *)address, size, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
		return false;
	memcpy((void *)address, contents, size);
	return true;
}

static __noreturn void become(const struct task *task, const void *area, size_t size,
			      struct registers *registers)
{
	struct thread *thread = (struct thread *)task->thread;
	u64 copy = inside_symbol("sonde_inside_copy"), *pc = registers_pc(registers);
	struct arena arena = {};
	const struct anchors *anchors;
	size_t anchors_size;

	anchors = make_anchors(&arena, task->memory, &anchors_size);
	if (!take_over(task->thread - AREA_STACK_SIZE, area, size) ||
	    !take_over((u64)thread->anchors, anchors, anchors_size))
		_exit(1);
	thread->clock = this_thread()->clock;
	thread->remote = DEAD_PROCESS;
	if (*pc >= copy && *pc < inside_symbol("sonde_inside_copy_failed")) {
		*pc = copy;
	} else if (!space_has(*pc)) {
		*pc = inside_symbol("sonde_inside_clock_again");
		*registers_sp(registers) = thread->clock_frame;
	}
	cpu_set_thread(thread);
	registers_assume(registers);
}

bool is_in_handler(const struct task *task)
{
	u8 seated = 0;

	return task->thread && thread_get(task, seated, &seated) && seated;
}

void finish_hit(struct task *task)
{
	size_t size = area_size(tracer.shared) - AREA_THUNKS_SIZE;
	autofree void *area = NULL;
	struct registers registers;
	pid_t pid;

	if (!is_in_handler(task) || !registers_get(task, &registers))
		return;
	area = xzalloc(size);
	if (!memory_read(task->memory, task->thread - AREA_STACK_SIZE, area, size))
		return;
	thread_set(task, seated, false);
	pid = fork();
	if (!pid)
		become(task, area, size, &registers);
	if (pid < 0)
		return;
	task->finisher = pid;
	vec_push(&tracer.arena, &tracer.finishers, pid);
}

/* It may need a lock that another dead thread holds. */
void await_finisher(const struct task *task)
{
	while (task->finisher && !waitpid(task->finisher, NULL, WNOHANG)) {
		serve_lock_holders();
		usleep(POLL_US);
	}
}

void await_finishers(void)
{
	vec_each(pid, &tracer.finishers)
		waitpid(pid, NULL, 0);
}
