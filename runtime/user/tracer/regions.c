// SPDX-License-Identifier: GPL-2.0
/* The kernel tells of each new mapping but never of its end, so the newest at an address counts. */
#include "lib/table.h"
#include "runtime/user/tracer/samplers.h"

/* A stack's first touch of a page lies below its mapping, by no more than its usual limit. */
#define STACK_REACH (8 << 20)
#define MAX_REGIONS 4096
#define MAX_HEAP_DISTANCE (1ULL << 30) /* from the end of its program */

static const char stack[] = "[stack]", anonymous[] = "[anon]";

static const char *name_for(const char *path)
{
	static struct table names;
	char *name;

	if (starts_with(path, "[stack"))
		return stack;
	if (!*path || starts_with(path, "[anon"))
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

static void push(struct sampled_process *process, const struct mapping *mapping, const char *path)
{
	const char *name = name_for(path);

	vec_push(&process->arena, &process->regions,
		 { mapping->start - (name == stack ? STACK_REACH : 0), mapping->end, name });
}

/* Returns false if the process has ended. */
static bool read_again(const struct sampled_thread *thread)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct mappings mappings = {};

	if (read_mappings(&arena, thread->tid, &mappings) || !mappings.n)
		return false;
	thread->process->regions.n = 0;
	vec_each_ref(mapping, &mappings)
		push(thread->process, mapping, mapping->path);
	return true;
}

/*
 * The kernel tells of the heap's first pages before it knows them as the heap. If the process is
 * gone by now, they are the first that came in the room after its program.
 */
static bool is_heap(struct sampled_process *process, pid_t tid, const struct mapping *mapping)
{
	if (*mapping->path)
		return false;
	if (!process->heap_start)
		process->heap_start = stat_field(tid, STAT_HEAP_START);
	if (!process->heap_start && process->program_end &&
	    mapping->start - process->program_end <= MAX_HEAP_DISTANCE)
		process->heap_start = mapping->start;
	return mapping->start <= process->heap_start && process->heap_start < mapping->end;
}

/* What is forgotten here is read again once it is missed. */
void regions_add(struct sampled_process *process, pid_t tid, const struct mapping *mapping)
{
	if (process->regions.n % MAX_REGIONS == 0)
		process->regions.n = 0;
	push(process, mapping, is_heap(process, tid, mapping) ? "[heap]" : mapping->path);
}

static const struct named_region *find(const struct sampled_process *process, u64 address)
{
	for (u32 i = process->regions.n; i--;)
		if (process->regions.v[i].start <= address && address < process->regions.v[i].end)
			return &process->regions.v[i];
	return NULL;
}

const char *regions_name(const struct sampled_thread *thread, u64 address, u64 sp)
{
	const struct named_region *region = find(thread->process, address);

	if ((s64)address < 0)
		return "[kernel]";
	if (!region && !read_again(thread))
		return "[unknown]";
	region = region ?: find(thread->process, address);
	if (!region)
		return "[unmapped]";
	if (region->name == anonymous && region->start <= sp && sp < region->end)
		return stack;
	return region->name;
}
