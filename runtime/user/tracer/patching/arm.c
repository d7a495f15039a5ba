// SPDX-License-Identifier: GPL-2.0
/* Keeps up with the files that a process has mapped. */
#include <sys/syscall.h>

#include "runtime/user/tracer/cpu.h"

void object_put(struct object *object)
{
	if (--object->users)
		return;
	arena_deinit(&object->arena);
	free(object);
}

static bool is_of_object(const struct object *object, u64 address)
{
	u32 at = COUNT_PASSING(i, object->edits.n, object->edits.v[i].address < address);

	vec_each(mapping, &object->mappings)
		if (address >= mapping.start && address < mapping.end)
			return true;
	return at < object->edits.n && object->edits.v[at].address == address &&
	       object->edits.v[at].is_island;
}

bool is_our_address(const struct memory *memory, u64 address)
{
	vec_each(object, &memory->objects)
		if (is_of_object(object, address))
			return true;
	return memory->entered && space_has(address);
}

struct anchors *make_anchors(struct arena *arena, const struct memory *memory, size_t *size)
{
	struct anchors *anchors;
	u32 count = 0;

	for (const struct sonde_site *site = tracer.sites; site < tracer.sites_end; site++)
		count += site_is(site, AN_ADDRESS);
	*size = sizeof(*anchors) + count * sizeof(anchors->v[0]);
	anchors = (struct anchors *)arena_array(arena, u64, *size / sizeof(u64));
	anchors->layout = memory->layout;
	for (const struct sonde_site *site = tracer.sites; anchors->count < count; site++) {
		if (!site_is(site, AN_ADDRESS))
			continue;
		vec_each(object, &memory->objects)
			vec_each(anchor, &object->file->anchors)
				if (anchor == site)
					anchors->v[anchors->count].address =
						object->bias +
						file_address(object->file, site->offset);
		anchors->v[anchors->count++].name = text_of(site->point);
	}
	return anchors;
}

static struct object *take_object(struct memory *memory, const struct file *file, u64 bias)
{
	vec_each(object, &memory->objects) {
		if (object->file != file || object->bias != bias)
			continue;
		memory->objects.v[object_index] = memory->objects.v[--memory->objects.n];
		return object;
	}
	return NULL;
}

/* Returns false if the mapping is not the start of the file's code. */
static bool find_bias(const struct file *file, const struct mapping *mapping, u64 *bias)
{
	vec_each_ref(segment, &file->segments) {
		if (segment->p_vaddr != file->code_start ||
		    segment->p_offset / PAGE != mapping->offset / PAGE)
			continue;
		*bias = mapping->start - segment->p_vaddr / PAGE * PAGE;
		return true;
	}
	return false;
}

static struct object *object_of_mapping(struct task *task, const struct mapping *mapping)
{
	const struct file *file = mapping->executable && mapping->path[0] == '/' ?
					  file_of_mapping(task->tid, mapping) :
					  NULL;
	struct object *object;
	u64 bias;

	if (!file || !find_bias(file, mapping, &bias))
		return NULL;
	object = take_object(task->memory, file, bias);
	if (object)
		return object;
	object = xzalloc(sizeof(*object));
	*object = (struct object){ .users = 1, .file = file, .bias = bias };
	arm_object(task, object);
	return object;
}

void relist_moved_code(const struct memory *memory, u64 old, u64 new)
{
	u64 listed[MAX_MOVED_FILES] = {};
	u32 count = 0, index = 0;

	process_get(memory, n_moved, &count);
	process_get(memory, moved, &listed);
	while (index < MAX_MOVED_FILES && listed[index] != old)
		index++;
	if (index == MAX_MOVED_FILES)
		return;
	memory_write(memory, PROCESS_FIELD(moved) + index * sizeof(new), &new, sizeof(new));
	process_set(memory, n_moved, MAX(count, index + 1));
}

static void unload(struct task *task, struct object *object)
{
	if (object->moved_code)
		relist_moved_code(task->memory, object->moved_code, 0);
	vec_each(mapping, &object->mappings)
		task_syscall(task, SYS_munmap, mapping.start, mapping.end - mapping.start, 0, 0);
	object_put(object);
}

void arm_process(struct task *task)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct memory *memory = task->memory;
	VEC(struct object *) present = {};
	struct mappings mappings = {};
	const struct anchors *anchors;
	size_t size;

	if (tracer.leaving || read_mappings(&arena, task->tid, &mappings) || !mappings.n)
		return;
	update_layout(task, &mappings);
	if (open_probed_files())
		return;
	/* The new sites and the layout may lie in a new part. */
	if (grow_shared(task)) {
		if (!task->interruption)
			tell(NOTICE_ERROR, NULL, "process %d has no memory for probes", task->pid);
		return;
	}
	vec_each_ref(mapping, &mappings) {
		struct object *object = object_of_mapping(task, mapping);

		if (object)
			vec_push(&arena, &present, object);
	}
	vec_each(object, &memory->objects)
		unload(task, object);
	memory->objects.n = 0;
	vec_each(object, &present)
		vec_push(&memory->arena, &memory->objects, object);
	anchors = make_anchors(&arena, memory, &size);
	memory_write(memory, space.start + SPACE_ANCHORS, anchors, size);
}
