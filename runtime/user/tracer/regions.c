// SPDX-License-Identifier: GPL-2.0
/* The kernel tells of each new mapping but never of its end, so the newest at an address counts. */
#include "lib/table.h"
#include "runtime/user/tracer/samplers.h"

/* A stack's first touch of a page lies below its mapping, by no more than its usual limit. */
#define STACK_REACH (8 << 20)
#define MAX_REGIONS 4096

static const char stack[] = "[stack]", anonymous[] = "[anon]";

static const char *name_for(const char *path)
{
	static struct table names;
	char *name;

	if (starts_with(path, "[stack"))
		return stack;
	if (!*path || streq(path, "//anon") || starts_with(path, "[anon"))
		return anonymous;
	path = basename(path);
	name = table_get(&names, path);
	if (!name) {
		name = arena_strndup(&tracer.arena, path,
				     strlen(path) -
					     (ends_with(path, DELETED) ? strlen(DELETED) : 0));
		table_set(&tracer.arena, &names, arena_strdup(&tracer.arena, path), name);
	}
	return name;
}

static void push(struct memory *memory, u64 start, u64 end, const char *path)
{
	const char *name = name_for(path);

	vec_push(&memory->arena, &memory->regions,
		 { start - (name == stack ? STACK_REACH : 0), end, name });
}

static void read_again(const struct task *task)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct mappings mappings = {};

	if (read_mappings(&arena, task->tid, &mappings) || !mappings.n)
		return;
	task->memory->regions.n = 0;
	vec_each_ref(mapping, &mappings)
		push(task->memory, mapping->start, mapping->end, mapping->path);
}

/* The kernel tells of the heap's first pages before it knows them as the heap. */
static bool is_heap(const struct task *task, u64 start, u64 size)
{
	struct memory *memory = task->memory;

	memory->heap_start = memory->heap_start ?: stat_field(task->tid, STAT_HEAP_START);
	return memory->heap_start - start < size;
}

/* What is forgotten here is read again once it is missed. */
void regions_add(const struct task *task, u64 start, u64 size, const char *path)
{
	if (task->memory->regions.n % MAX_REGIONS == 0)
		task->memory->regions.n = 0;
	push(task->memory, start, start + size, is_heap(task, start, size) ? "[heap]" : path);
}

static const struct named_region *find(const struct memory *memory, u64 address)
{
	for (u32 i = memory->regions.n; i--;)
		if (memory->regions.v[i].start <= address && address < memory->regions.v[i].end)
			return &memory->regions.v[i];
	return NULL;
}

const char *regions_name(const struct task *task, u64 address, u64 sp)
{
	const struct named_region *region = find(task->memory, address);

	if ((s64)address < 0)
		return "[kernel]";
	if (!region) {
		read_again(task);
		region = find(task->memory, address);
	}
	if (!region)
		return "[unmapped]";
	if (region->name == anonymous && region->start <= sp && sp < region->end)
		return stack;
	return region->name;
}
