// SPDX-License-Identifier: GPL-2.0
/* Gives each thread of a process its area, and lists that where the thread will look for it. */
#include <errno.h>
#include <sys/mman.h>

#include "runtime/user/tracer/cpu.h"

static u64 link_of(u64 thread, enum thread_key kind)
{
	return thread + offsetof(struct thread, links) + kind * sizeof(struct thread_link);
}

static u64 head_of(enum thread_key kind, u64 key)
{
	return PROCESS_FIELD(threads) +
	       (((u64)kind << THREAD_BUCKET_BITS) + thread_bucket(key)) * sizeof(u64);
}

/* Other threads may be searching the list meanwhile. */
static void list(struct task *task, enum thread_key kind, u64 key)
{
	struct thread_link link = { .key = key };

	task->keys[kind] = key;
	if (memory_read(task->memory, head_of(kind, key), &link.next, sizeof(u64)) &&
	    memory_write(task->memory, link_of(task->thread, kind), &link, sizeof(link)))
		memory_write(task->memory, head_of(kind, key), &task->thread, sizeof(u64));
}

static void unlist(struct task *task, enum thread_key kind)
{
	const u64 next = offsetof(struct thread_link, next);
	u64 place = head_of(kind, task->keys[kind]), found = 0;

	if (task->keys[kind] == NO_KEY)
		return;
	task->keys[kind] = NO_KEY;
	for (u32 i = 0; i < task->memory->n_areas; i++, place = link_of(found, kind) + next) {
		if (!memory_read(task->memory, place, &found, sizeof(found)) || !found)
			return;
		if (found != task->thread)
			continue;
		if (memory_read(task->memory, link_of(found, kind) + next, &found, sizeof(found)))
			memory_write(task->memory, place, &found, sizeof(found));
		return;
	}
}

void thread_unlist_by_pointer(struct task *task)
{
	unlist(task, BY_POINTER);
}

/* The child of a vfork() hides its parent, which does not run meanwhile. */
void thread_list_by_pointer(struct task *task)
{
	struct registers registers;
	bool is_shared = false;

	unlist(task, BY_POINTER);
	if (!registers_get(task, &registers))
		return;
	task->pointer = *registers_thread_pointer(&registers);
	thread_set(task, pointer, task->pointer);
	each_task(other) {
		if (other == task || other->memory != task->memory || !other->thread ||
		    other->pointer != task->pointer || task->holds_parent)
			continue;
		unlist(other, BY_POINTER);
		is_shared |= !task_has_ended(other->tid);
	}
	if (!is_shared)
		list(task, BY_POINTER, task->pointer);
}

static long make_area(struct task *task)
{
	struct memory *memory = task->memory;
	u64 area = nth_area(memory->n_areas);
	long error = 0;

	if (memory->free_areas.n)
		area = memory->free_areas.v[--memory->free_areas.n];
	else if (!(error = space_has(area) ?
				   map_private(task, area, AREA_SIZE, PROT_READ | PROT_WRITE) :
				   -ENOMEM))
		memory->n_areas++;
	task->thread = error ? 0 : area + AREA_STACK_SIZE;
	return error;
}

static void describe(const struct task *task)
{
	static struct thread thread;

	thread.memory = this_thread()->memory;
	thread.shared = tracer.shared;
	thread.clock = (typeof(thread.clock))(task->memory->vdso + vdso_clock_offset());
	thread.anchors = (void *)(space.start + SPACE_ANCHORS);
	thread.agent = this_thread()->agent;
	memcpy(thread.strings, task->memory->strings, sizeof(thread.strings));
	memory_write(task->memory, task->thread, &thread, offsetof(struct thread, free_calls));
}

int thread_start(struct task *task, u64 copied, struct failure *why)
{
	static u32 next_vcpu;
	long error = copied ? 0 : make_area(task);
	pid_t own_pid = task->pid, own_tid;

	if (error == -ESRCH)
		return 0;
	if (error) {
		failure_set(why, "cannot put a thread's state into process %d: %s", task->pid,
			    strerror((int)-error));
		return remedy(why, "the kernel runtime can probe it");
	}
	if (copied)
		task->thread = copied;
	else
		describe(task);
	find_own_ids(task->tid, &own_pid, &own_tid);
	task->has_own_ids = own_tid != task->tid;
	thread_set(task, vcpu,
		   &tracer.shared->vcpus[next_vcpu++ % count_lent_vcpus(tracer.shared)]);
	thread_set(task, keeps_vcpu, false);
	thread_set(task, pid, task->pid);
	thread_set(task, tid, task->tid);
	thread_set(task, own_pid, own_pid);
	permissions_narrow(task);
	list(task, BY_OWN_TID, own_tid);
	thread_list_by_pointer(task);
	task_remember(task);
	return counters_start(task, why);
}

void thread_end(struct task *task)
{
	if (!task->thread || !task->memory->entered || task->memory->users == 1) {
		task->thread = 0;
		return;
	}
	unlist(task, BY_POINTER);
	unlist(task, BY_OWN_TID);
	vec_push(&task->memory->arena, &task->memory->free_areas, task->thread - AREA_STACK_SIZE);
	task->thread = 0;
}
