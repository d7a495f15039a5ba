// SPDX-License-Identifier: GPL-2.0
/*
 * The images in a sampled process. The kernel tells of each new mapping but never of its end, so an
 * image is taken to be there until something else is in its place.
 */
#include "runtime/user/tracer/sampling/samplers.h"

struct sampled_process *sampled_process_create(pid_t pid)
{
	struct sampled_process *process = xzalloc(sizeof(*process));

	process->pid = pid;
	return process;
}

struct sampled_process *sampled_process_fork(const struct sampled_process *parent, pid_t pid)
{
	struct sampled_process *process = sampled_process_create(pid);

	process->program = parent->program;
	process->program_end = parent->program_end;
	process->heap_start = parent->heap_start;
	vec_each(code, &parent->code)
		vec_push(&process->arena, &process->code, code);
	vec_each(region, &parent->regions)
		vec_push(&process->arena, &process->regions, region);
	return process;
}

void sampled_process_put(struct sampled_process *process)
{
	if (--process->users)
		return;
	free(process->layout);
	arena_deinit(&process->arena);
	free(process);
}

static bool overlap(u64 start, u64 end, u64 other_start, u64 other_end)
{
	return start < other_end && other_start < end;
}

static bool is_still_mapped(pid_t tid, const struct mapped_code *code)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct mappings mappings = {};

	read_mappings(&arena, tid, &mappings);
	vec_each_ref(mapping, &mappings)
		if (mapping->executable && mapping->start == code->start)
			return true;
	return false;
}

/* V8 maps a part of its own code a second time, where the rest of the image would not fit. */
static bool has_room_for(const struct sampled_process *process, pid_t tid,
			 const struct mapped_code *new)
{
	vec_each_ref(old, &process->code)
		if (old->placement != new->placement &&
		    overlap(old->placement->start, old->placement->end, new->placement->start,
			    new->placement->end) &&
		    !overlap(old->start, old->end, new->start, new->end) &&
		    is_still_mapped(tid, old))
			return false;
	return true;
}

static bool displaces(const struct mapped_code *new, const struct mapped_code *old)
{
	if (!new->placement)
		return overlap(old->start, old->end, new->start, new->end);
	return overlap(old->placement->start, old->placement->end, new->placement->start,
		       new->placement->end);
}

static int compare_code(const void *left, const void *right)
{
	const struct mapped_code *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static void add_code(struct sampled_process *process, pid_t tid, struct mapped_code new)
{
	u32 kept = 0;

	if (new.placement && !has_room_for(process, tid, &new))
		new.placement = NULL;
	vec_each(old, &process->code) {
		if (old.placement == new.placement) {
			new.start = MIN(new.start, old.start);
			new.end = MAX(new.end, old.end);
		} else if (!displaces(&new, &old)) {
			process->code.v[kept++] = old;
		}
	}
	process->code.n = kept;
	if (new.placement) {
		vec_push(&process->arena, &process->code, new);
		vec_sort(&process->code, compare_code);
	}
	free(process->layout);
	process->layout = NULL;
}

static struct placement *map_code(struct sampled_process *process, pid_t tid,
				  const struct mapping *code)
{
	struct placement *placement =
		tracer.shared->image_map ? place_mapping(process->pid, tid, code, 0) : NULL;

	add_code(process, tid, (struct mapped_code){ code->start, code->end, placement });
	return placement;
}

void sampled_process_read(struct sampled_process *process, pid_t tid)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct mappings mappings = {};

	process->program = program_of(tid);
	read_mappings(&arena, tid, &mappings);
	vec_each_ref(mapping, &mappings)
		if (mapping->executable)
			map_code(process, tid, mapping);
}

/* The first file that a process maps after an exec is its program. */
void sampled_process_map(struct sampled_process *process, pid_t tid, const struct mapping *mapping)
{
	const struct placement *placement;

	if (space.uses & SONDE_USES_DATA)
		regions_add(process, tid, mapping);
	if (!mapping->executable)
		return;
	placement = map_code(process, tid, mapping);
	if (process->program.inode || !is_of_file(mapping))
		return;
	process->program = file_id_of(mapping->path);
	if (process->program.inode != mapping->id.inode)
		process->program = mapping->id;
	process->program_end = placement ? placement->end : 0;
}

const struct layout *sampled_process_layout(struct sampled_process *process)
{
	if (process->layout)
		return process->layout;
	process->layout = xzalloc(sizeof(struct layout) + process->code.n * sizeof(void *));
	vec_each(code, &process->code)
		process->layout->placements[process->layout->count++] = code.placement;
	return process->layout;
}
