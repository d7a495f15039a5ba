// SPDX-License-Identifier: GPL-2.0
/* Writes the patches of a file into a process that has mapped it, and takes them out again. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "runtime/user/tracer/cpu.h"

#define LOWEST_ADDRESS 0x10000ULL
#define PLACING_TRIES 4
#define ROOM_TO_GROW (MAX_REACH / 2) /* left free after a program, for its heap */

struct arming {
	struct task *task;
	struct arena arena;
	struct mappings mappings;
	struct object *object;
	bool near; /* the trampolines are within a jump's reach */
	struct strbuf code;
	u8 *in_use; /* a bit for each byte of code that a stack leads back to */
};

void object_put(struct object *object)
{
	if (--object->users)
		return;
	arena_deinit(&object->arena);
	free(object);
}

static int compare_armed(const void *address, const void *element)
{
	const struct armed *armed = element;

	if (*(const u64 *)address < armed->address)
		return -1;
	return *(const u64 *)address >= armed->address + armed->length;
}

static const struct armed *armed_in(const struct object *object, u64 address)
{
	return object->armed.n ? bsearch(&address, object->armed.v, object->armed.n,
					 sizeof(*object->armed.v), compare_armed) :
				 NULL;
}

const struct armed *find_armed(const struct memory *memory, u64 address)
{
	vec_each(object, &memory->objects) {
		const struct armed *armed = armed_in(object, address);

		if (armed)
			return armed;
	}
	return NULL;
}

bool is_trampoline(const struct memory *memory, u64 address)
{
	vec_each(object, &memory->objects)
		if (address - object->trampolines < object->trampolines_size)
			return true;
	return false;
}

struct anchors *make_anchors(struct arena *arena, const struct memory *memory, size_t *size)
{
	struct anchors *anchors;
	u32 count = 0;

	for (const struct sonde_site *site = tracer.sites; site < tracer.sites_end; site++)
		count += site->source == SONDE_SOURCE_ANCHOR;
	*size = sizeof(*anchors) + count * sizeof(anchors->v[0]);
	anchors = (struct anchors *)arena_array(arena, u64, *size / sizeof(u64));
	anchors->layout = memory->layout;
	for (const struct sonde_site *site = tracer.sites; anchors->count < count; site++) {
		if (site->source != SONDE_SOURCE_ANCHOR)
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

/* The nearest room below the object, or else some above it. Returns 0 if neither is in reach. */
static u64 find_room(const struct arming *arming, u64 size)
{
	const struct object *object = arming->object;
	u64 start = object->bias + object->file->start, end = object->bias + object->file->end;
	u64 gap = LOWEST_ADDRESS, best = 0;

	vec_each(mapping, &arming->mappings) {
		u64 above = MAX(gap, ROUND_UP(end, PAGE) + ROOM_TO_GROW);

		if (mapping.start <= start && mapping.start >= gap + size)
			best = end - (mapping.start - size) < 2 * MAX_REACH ? mapping.start - size :
									      0;
		else if (!best && mapping.start >= above + size &&
			 above + size - start < 2 * MAX_REACH && !streq(mapping.path, "[stack]"))
			return above;
		gap = MAX(gap, mapping.end);
	}
	return best;
}

/* The process's other threads may take the room first. */
static bool place_trampolines(struct arming *arming, u64 size)
{
	struct object *object = arming->object;
	long address = 0;

	for (int tries = 0; !arming->near && tries < PLACING_TRIES; tries++) {
		if (tries)
			read_mappings(&arming->arena, arming->task->tid, &arming->mappings);
		address = (long)find_room(arming, size);
		arming->near =
			address && !map_private(arming->task, address, size, PROT_READ | PROT_EXEC);
	}
	if (!arming->near)
		address = task_syscall(arming->task, SYS_mmap, 0, size, PROT_READ | PROT_EXEC,
				       MAP_PRIVATE | MAP_ANONYMOUS);
	if (address < 0)
		return false;
	object->trampolines = address;
	object->trampolines_size = size;
	return true;
}

/* A thread that is itself stopped within a patch is no reason: it is moved to the trampoline. */
static const char *why_trap(const struct arming *arming, const struct patch *patch)
{
	if (patch->no_jump)
		return patch->no_jump;
	for (int at = 1; at < MIN(patch->moved, MAX_JUMP); at++)
		if (is_landing(arming->object->file, arming->in_use, patch->address + at))
			return "a thread is to return to within its first bytes";
	return arming->near ? NULL : "there is no free memory within a jump's reach";
}

static bool site_is_wanted(const struct arming *arming, const struct sonde_site *site)
{
	return is_program(arming->task->memory->program, text_of(site->symbol));
}

/* Returns the probe's address, or 0 if it would have nothing to do. */
static u64 put_probe(struct arming *arming, const struct patch *patch, bool for_passes)
{
	struct strbuf *code = &arming->code;
	struct probe probe = { .address = arming->object->bias + patch->address,
			       .hook = for_passes ? HOOK_NONE : patch->hook };
	size_t start = ROUND_UP(code->len, sizeof(u64));

	strbuf_repeat(code, 0, start - code->len + sizeof(probe));
	for (u32 returns = 0; returns <= SONDE_SITE_RETURN; returns += SONDE_SITE_RETURN) {
		vec_each(site, &patch->sites) {
			if ((site->flags & SONDE_SITE_RETURN) != returns ||
			    (for_passes && (returns || site->flags & SONDE_SITE_LOOP_HEAD)) ||
			    !site_is_wanted(arming, site))
				continue;
			strbuf_add(code, &(u64){ (u64)site }, sizeof(u64));
			++*(returns ? &probe.n_returns : &probe.n_calls);
		}
	}
	memcpy(code->data + start, &probe, sizeof(probe));
	return probe.hook || probe.n_calls || probe.n_returns ?
		       arming->object->trampolines + start :
		       0;
}

static bool is_loop_head(const struct patch *patch)
{
	vec_each(site, &patch->sites)
		if (site->flags & SONDE_SITE_LOOP_HEAD)
			return true;
	return false;
}

/* A site's patch moves a loop's jump too. One that starts before the jump is no use as a trap. */
static bool moves_loop_jump(const struct arming *arming, const struct patch *patch)
{
	const struct object *object = arming->object;
	const struct armed *last = object->armed.n ? &vec_last(&object->armed) : NULL;

	if (last && last->length == MAX_JUMP &&
	    patch->address < last->patch->address + last->patch->moved)
		return false;
	return patch->is_for_loop && (patch->first || !why_trap(arming, patch));
}

static void refuse(const struct patch *patch, const char *reason)
{
	if (patch->is_for_loop)
		tell(NEWS_ERROR, NULL, "cannot tell a function's loop from its calls: %s", reason);
	if (patch->hook)
		tell(NEWS_ERROR, NULL, "cannot watch the dynamic linker or the unwinder: %s",
		     reason);
	vec_each(site, &patch->sites) {
		bool optional = site->flags & SONDE_SITE_OPTIONAL;

		tell(optional ? NEWS_NOTE : NEWS_ERROR, site, "cannot be armed: %s", reason);
		if (optional)
			sonde_run_lose(tracer.run, SONDE_LOST_SITES, 1);
	}
}

static const char *prepare_patch(struct arming *arming, const struct patch *patch,
				 const u64 probes[2])
{
	struct object *object = arming->object;
	struct armed armed = { .patch = patch, .address = object->bias + patch->address };
	const char *trap = why_trap(arming, patch), *problem;
	size_t size = trap ? patch->first : MAX(patch->moved, MAX_JUMP), available;
	const u8 *original = file_bytes(object->file, patch->address, &available);
	u8 present[UINT8_MAX];

	if (!memory_read(arming->task->memory, armed.address, present, size) ||
	    memcmp(present, original, size) != 0)
		return "something else has changed the code there";
	problem = write_trampoline(&arming->code, object, probes, trap, &armed);
	if (problem)
		return problem;
	vec_push(&object->arena, &object->armed, armed);
	vec_each(site, &patch->sites) {
		u64 semaphore = site->param[SONDE_PARAM_SEMAPHORE];

		if (semaphore && site_is_wanted(arming, site))
			vec_push(&object->arena, &object->semaphores,
				 object->bias + file_address(object->file, semaphore));
		tell(NEWS_NOTE, site, trap ? "armed with a trap, as %s" : "armed with a jump%s",
		     trap ?: "");
	}
	return NULL;
}

static void add_to_semaphores(const struct memory *memory, const struct object *object, int step)
{
	vec_each(address, &object->semaphores) {
		u16 count;

		if (memory_read(memory, address, &count, sizeof(count)))
			memory_write(memory, address, &(u16){ count + step }, sizeof(count));
	}
}

static void move_out_of_patch(const struct task *task)
{
	struct registers registers;
	const struct armed *armed;
	u64 *pc = registers_pc(&registers);

	if (!task->parked || !registers_get(task, &registers))
		return;
	armed = find_armed(task->memory, *pc);
	if (!armed || *pc == armed->address)
		return;
	*pc = armed->trampoline + armed->moved[*pc - armed->address];
	registers_set(task, &registers);
}

static u64 room_needed(const struct file *file)
{
	u64 size = 0;

	vec_each_ref(patch, &file->patches)
		size += 2 * (sizeof(struct probe) + patch->sites.n * sizeof(u64)) + MAX_TRAMPOLINE;
	return ROUND_UP(size, PAGE);
}

/* A task that is being killed has nothing left to probe. */
static bool write_code(struct task *task, u64 address, const void *code, size_t size)
{
	if (memory_write(task->memory, address, code, size))
		return true;
	if (task_syscall(task, SYS_getpid, 0, 0, 0, 0) > 0)
		tell(NEWS_ERROR, NULL, "the kernel does not let us change the code of process %d",
		     task->pid);
	return false;
}

static void lead_loops_past_probes(struct arming *arming)
{
	const struct object *object = arming->object;

	vec_each(jump, &object->loop_jumps) {
		const struct armed *head = armed_in(object, jump.head);

		if (head)
			memcpy(arming->code.data + (jump.word - object->trampolines),
			       &head->next_pass, sizeof(u64));
	}
}

static void add_distant_semaphores(struct arming *arming)
{
	struct object *object = arming->object;

	vec_each(site, &object->file->semaphores)
		if (site_is_wanted(arming, site))
			vec_push(&object->arena, &object->semaphores,
				 object->bias + file_address(object->file, site->offset) +
					 site->param[SONDE_PARAM_DISTANCE]);
}

static void arm_object(struct arming *arming)
{
	struct memory *memory = arming->task->memory;
	struct object *object = arming->object;
	const struct file *file = object->file;

	arming->near = false;
	if (!place_trampolines(arming, room_needed(file))) {
		if (!arming->task->interruption)
			tell(NEWS_ERROR, NULL, "process %d has no memory for probes",
			     arming->task->pid);
		return;
	}
	arming->in_use = find_code_in_use(&arming->arena, memory, object);
	strbuf_set_len(&arming->code, 0);
	vec_each_ref(patch, &file->patches) {
		u64 probes[2] = { put_probe(arming, patch, false) };
		const char *problem = NULL;

		if (is_loop_head(patch))
			probes[1] = put_probe(arming, patch, true);
		if (probes[0] || moves_loop_jump(arming, patch))
			problem = patch->no_patch ?: prepare_patch(arming, patch, probes);
		if (problem && !arming->task->interruption)
			refuse(patch, problem);
	}
	lead_loops_past_probes(arming);
	add_distant_semaphores(arming);
	if (tracer.failed ||
	    !write_code(arming->task, object->trampolines, arming->code.data, arming->code.len)) {
		object->armed.n = object->semaphores.n = object->loop_jumps.n = 0;
		return;
	}
	vec_each_ref(armed, &object->armed) {
		u8 detour[MAX_JUMP];

		write_detour(armed, detour);
		if (!write_code(arming->task, armed->address, detour, armed->length))
			break;
	}
	add_to_semaphores(memory, object, 1);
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

static struct object *object_of_mapping(struct arming *arming, const struct mapping *mapping)
{
	const struct file *file = mapping->executable && mapping->path[0] == '/' ?
					  file_of_mapping(arming->task->tid, mapping) :
					  NULL;
	struct object *object;
	u64 bias;

	if (!file || !find_bias(file, mapping, &bias))
		return NULL;
	object = take_object(arming->task->memory, file, bias);
	if (object)
		return object;
	object = arming->object = xzalloc(sizeof(*object));
	*object = (struct object){ .users = 1, .file = file, .bias = bias };
	if (file->patches.n)
		arm_object(arming);
	return object;
}

static void arming_deinit(struct arming *arming)
{
	strbuf_deinit(&arming->code);
	arena_deinit(&arming->arena);
}

void arm_process(struct task *task)
{
	struct memory *memory = task->memory;
	struct arming arming __cleanup(arming_deinit) = { .task = task };
	VEC(struct object *) present = {};
	struct mappings mappings = {};
	const struct anchors *anchors;
	size_t size;

	if (tracer.leaving || read_mappings(&arming.arena, task->tid, &mappings) || !mappings.n)
		return;
	survey(task, &mappings);
	if (open_probed_files())
		return;
	vec_each(mapping, &mappings)
		vec_push(&arming.arena, &arming.mappings, mapping);
	vec_each_ref(mapping, &mappings) {
		struct object *object = object_of_mapping(&arming, mapping);

		if (object)
			vec_push(&arming.arena, &present, object);
	}
	/* What is left has been unloaded. */
	vec_each(object, &memory->objects) {
		if (object->trampolines)
			task_syscall(task, SYS_munmap, object->trampolines,
				     object->trampolines_size, 0, 0);
		object_put(object);
	}
	memory->objects.n = 0;
	vec_each(object, &present)
		vec_push(&memory->arena, &memory->objects, object);
	anchors = make_anchors(&arming.arena, memory, &size);
	memory_write(memory, space.start + SPACE_ANCHORS, anchors, size);
	each_task(other)
		move_out_of_patch(other);
}

/* A library that was unloaded a moment ago may have made way for something else. */
static bool is_still_patched(const struct memory *memory, const struct armed *armed)
{
	u8 detour[MAX_JUMP], present[MAX_JUMP];

	write_detour(armed, detour);
	return memory_read(memory, armed->address, present, armed->length) &&
	       !memcmp(present, detour, armed->length);
}

void unpatch(struct memory *memory, bool hooks)
{
	vec_each(object, &memory->objects) {
		bool loaded = false;

		vec_each_ref(armed, &object->armed) {
			const struct patch *patch = armed->patch;
			size_t available;

			if ((patch->hook && !hooks) || !is_still_patched(memory, armed))
				continue;
			if (!memory_write(memory, armed->address,
					  file_bytes(object->file, patch->address, &available),
					  armed->length))
				memory->stuck = true;
			loaded = true;
		}
		/* A loop that lies wholly in a trampoline must find its way out. */
		vec_each(jump, &object->loop_jumps)
			memory->stuck |= !memory_write(memory, jump.word, &jump.head, sizeof(u64));
		if (loaded && !memory->unpatched)
			add_to_semaphores(memory, object, -1);
	}
	memory->unpatched = true;
}
