// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the code that a stopped process will go back to by an address on a stack. A signal, and so
 * Go's preemption, leaves such an address at any instruction, where no jump may then be written.
 */
#include "runtime/user/tracer/cpu.h"

#define THREAD_SCAN_SIZE (256ULL << 10)
#define MAX_GOROUTINES (1 << 26)

/* How Go's runtime.g starts. Its assembly and its linker rely on that, too. */
struct goroutine {
	u64 stack_start, stack_end;
	u64 unused[5];
	u64 sp; /* 0 while it runs */
};

struct scan {
	const struct memory *memory;
	const struct object *object;
	struct route *route;
};

static void scan_stack(const struct scan *scan, u64 start, u64 end)
{
	u64 words[PAGE / sizeof(u64)], size;

	for (start = ROUND_UP(start, sizeof(u64)); start < end; start += size) {
		size = MIN(end - start, PAGE - start % PAGE);
		if (!memory_read(scan->memory, start, words, size))
			return;
		for (size_t i = 0; i < size / sizeof(u64); i++)
			route_mark_in_use(scan->route, words[i] - scan->object->bias);
	}
}

static void scan_thread(const struct scan *scan, const struct task *task)
{
	struct registers registers;
	const u64 *sp = registers_sp(&registers);

	if (task->parked && task->memory == scan->memory && registers_get(task, &registers))
		scan_stack(scan, *sp, *sp + THREAD_SCAN_SIZE);
}

/* Returns 0 if it cannot be read. */
static u64 word_at(const struct scan *scan, u64 address)
{
	u64 word;

	return memory_read(scan->memory, address, &word, sizeof(word)) ? word : 0;
}

/* Only a few of the scheduler's frames lie on top of the place where one was preempted. */
static void scan_goroutines(const struct scan *scan)
{
	const struct object *object = scan->object;
	u64 list = word_at(scan, object->bias + object->file->goroutines);
	u64 count = word_at(scan, object->bias + object->file->n_goroutines);
	struct goroutine g;

	for (u64 i = 0; i < MIN(count, MAX_GOROUTINES); i++) {
		if (!memory_read(scan->memory, word_at(scan, list + i * sizeof(u64)), &g,
				 sizeof(g)))
			continue;
		if (g.stack_start <= g.sp && g.sp < g.stack_end)
			scan_stack(scan, g.sp, MIN(g.sp + PAGE, g.stack_end));
		else
			scan_stack(scan, g.stack_start, g.stack_end);
	}
}

void find_code_in_use(const struct memory *memory, const struct object *object, struct route *route)
{
	const struct scan scan = { memory, object, route };

	each_task(task)
		scan_thread(&scan, task);
	if (object->file->goroutines && object->file->n_goroutines)
		scan_goroutines(&scan);
}
