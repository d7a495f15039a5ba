// SPDX-License-Identifier: GPL-2.0
/* Takes the runtime out of a process. */
#include <sys/syscall.h>

#include "runtime/user/tracer/cpu.h"

#define SCAN_SIZE (256ULL << 10)

bool will_return_to_us(const struct task *task)
{
	u64 words[PAGE / sizeof(u64) + SIGNAL_PC_WORDS];
	struct registers registers;
	u64 start, size;

	if (!registers_get(task, &registers))
		return false;
	start = ROUND_UP(*registers_sp(&registers), sizeof(u64));
	for (u64 at = start; at < start + SCAN_SIZE; at += size) {
		size = PAGE - at % PAGE;
		memset(words, 0, sizeof(words));
		if (!memory_read(task->memory, at, words, size + SIGNAL_PC_WORDS * sizeof(u64)) &&
		    !memory_read(task->memory, at, words, size))
			break;
		for (size_t i = 0; i < size / sizeof(u64); i++)
			if (cpu_is_signal_pc(words + i) && is_our_address(task->memory, words[i]))
				return true;
	}
	return false;
}

static u32 stub_index(u64 address)
{
	return (u32)MIN((address - landmarks.caller_stubs) / STUB_SIZE, MAX_CALLERS);
}

/* Returns false if the stub may be in a stack that has been copied away. */
static bool restore_return_address(const struct memory *memory, const struct user_frame *frame)
{
	u64 now = 0;

	memory_read(memory, frame->sp, &now, sizeof(now));
	if (stub_index(now) == MAX_CALLERS)
		return now == frame->caller;
	memory_read(memory, landmarks.callers + stub_index(now) * sizeof(u64), &now, sizeof(now));
	return memory_write(memory, frame->sp, &now, sizeof(now)) && now == frame->caller;
}

static void keep_stub_of(struct memory *memory, u64 caller)
{
	static u64 callers[MAX_CALLERS];

	if (!memory->kept_stubs.n)
		memory_read(memory, landmarks.callers, callers, sizeof(callers));
	for (u64 i = 0; i < MAX_CALLERS; i++)
		if (callers[i] == caller)
			vec_push(&memory->arena, &memory->kept_stubs,
				 { landmarks.caller_stubs + i * STUB_SIZE, caller });
}

static void restore_return_addresses(struct memory *memory)
{
	static typeof(sonde_inside_process.buckets) buckets;
	u64 budget = memory->calls_size / tracer.shared->call_size;
	struct user_call call;

	if (!process_get(memory, buckets, &buckets))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(buckets) * (OWN_LISTS + 1); i++)
		for (call.next = buckets[i / (OWN_LISTS + 1)].lists[i % (OWN_LISTS + 1)];
		     call.next && budget-- &&
		     memory_read(memory, (u64)call.next, &call, sizeof(call));)
			if (call.leaps && !restore_return_address(memory, &call.frame))
				keep_stub_of(memory, call.frame.caller);
}

void close_process(struct task *task)
{
	struct memory *memory = task->memory;

	if (!memory->entered || memory->unpatched)
		return;
	memory->unpatched = true;
	unpatch(memory);
	restore_return_addresses(memory);
	gate_set(memory, tracer, NULL);
}

static void unmap(struct task *task, u64 start, u64 end)
{
	if (start < end)
		task_syscall(task, SYS_munmap, start, end - start, 0, 0);
}

static int compare_stubs(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

/* The stubs that stay become plain jumps, and need nothing but their pages. */
static void unmap_images(struct task *task)
{
	struct memory *memory = task->memory;
	u64 start = space.start;
	u8 jump[FAR_JUMP];

	vec_sort(&memory->kept_stubs, compare_stubs);
	vec_each(stub, &memory->kept_stubs) {
		write_far_jump(jump, stub.caller);
		if (!memory_write(memory, stub.address, jump, sizeof(jump)))
			return;
	}
	vec_each(stub, &memory->kept_stubs) {
		unmap(task, start, stub.address & -PAGE);
		start = (stub.address & -PAGE) + PAGE;
	}
	unmap(task, start, space.image_end);
}

/* The program is free to map things of its own between the parts. */
static void unmap_all(struct task *task)
{
	const struct memory *memory = task->memory;
	const u64 anchors = space.start + SPACE_ANCHORS, calls = space.start + SPACE_CALLS;
	const u64 shared = space.start + SPACE_SHARED;

	vec_each(object, &memory->objects)
		vec_each(mapping, &object->mappings)
			unmap(task, mapping.start, mapping.end);
	unmap(task, nth_area(0), nth_area(memory->n_areas));
	unmap(task, shared, shared + memory->shared_size);
	unmap(task, calls, calls + memory->calls_size);
	unmap(task, anchors, anchors + anchors_size());
	unmap_images(task);
}

/* Processes that share their memory have their handlers apart. */
static bool unwrap_all(const struct memory *memory)
{
	pid_t done = 0;

	each_task(task) {
		if (task->memory != memory || !task->parked || task->pid == done)
			continue;
		if (!unwrap_handlers(task))
			return false;
		done = task->pid;
	}
	return true;
}

void leave_process(struct task *task)
{
	struct memory *memory = task->memory;

	if (!memory->entered || task->interruption)
		return;
	close_process(task);
	if (unwrap_all(memory) && !memory->stuck)
		unmap_all(task);
	memory->entered = false;
}
