// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel tells of each new mapping but never of its end, so the newest at an address counts.
 * Nor does it tell of one that mremap() has moved, so names of files are checked against /proc.
 */
#include "lib/table.h"
#include "runtime/user/tracer/sampling/samplers.h"

/* A stack's first touch of a page lies below its mapping, by no more than its usual limit. */
#define STACK_REACH (8 << 20)
#define MAX_REGIONS 4096
#define CHECKING_PERIOD_NS (SONDE_SECOND / 100)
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

static void push(struct sampled_process *process, struct named_regions *regions,
		 const struct mapping *mapping, const char *path)
{
	const char *name = name_for(path);

	vec_push(&process->arena, regions,
		 { mapping->start - (name == stack ? STACK_REACH : 0), mapping->end, name });
}

/* The list is newer than the record at hand. Returns false if the process has ended. */
static bool read_ahead(const struct sampled_thread *thread)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct sampled_process *process = thread->process;
	struct mappings mappings = {};

	process->regions_read = host_now_ns();
	process->next_regions.n = 0;
	read_mappings(&arena, thread->tid, &mappings);
	vec_each_ref(mapping, &mappings)
		push(process, &process->next_regions, mapping, mapping->path);
	return mappings.n;
}

static void catch_up(struct sampled_process *process, u64 time)
{
	const struct named_regions old = process->regions;

	if (!process->next_regions.n || time < process->regions_read)
		return;
	process->regions = process->next_regions;
	process->next_regions = old;
	process->next_regions.n = 0;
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
	catch_up(process, mapping->time);
	if (process->regions.n % MAX_REGIONS == 0)
		process->regions.n = 0;
	push(process, &process->regions, mapping,
	     is_heap(process, tid, mapping) ? "[heap]" : mapping->path);
}

static const struct named_region *find(const struct named_regions *regions, u64 address)
{
	for (u32 i = regions->n; i--;)
		if (regions->v[i].start <= address && address < regions->v[i].end)
			return &regions->v[i];
	return NULL;
}

const char *regions_name(const struct sampled_thread *thread, u64 time, u64 address, u64 sp)
{
	struct sampled_process *process = thread->process;
	const struct named_region *region;

	if ((s64)address < 0)
		return "[kernel]";
	catch_up(process, time);
	region = find(&process->regions, address) ?: find(&process->next_regions, address);
	if (!region) {
		if (!read_ahead(thread))
			return "[unknown]";
		region = find(&process->next_regions, address);
	} else if (region->name[0] != '[' && time > process->regions_read + CHECKING_PERIOD_NS) {
		read_ahead(thread);
	}
	if (!region)
		return "[unmapped]";
	if (region->name == anonymous && region->start <= sp && sp < region->end)
		return stack;
	return region->name;
}
