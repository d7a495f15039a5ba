// SPDX-License-Identifier: GPL-2.0
/* Writes the patches of a file into a process that has mapped it, and takes them out again. */
#include <sys/mman.h>
#include <sys/syscall.h>

#include "runtime/user/tracer/cpu.h"

#define LOWEST_ADDRESS 0x10000ULL
#define PLACING_TRIES 4
#define ROOM_TO_GROW (MAX_REACH / 2) /* left free after a program, and below a stack */

struct arming {
	struct task *task;
	struct object *object;
	struct route route;
	struct writer writer;
	struct mappings mappings;
	VEC(u64) landings; /* of puns */
};

static void arming_deinit(struct arming *arming)
{
	strbuf_deinit(&arming->writer.code);
	arena_deinit(&arming->writer.arena);
	route_deinit(&arming->route);
}

static bool is_wanted(const struct arming *arming, const struct sonde_site *site)
{
	return site_is_wanted(arming->task->memory->program, site);
}

static void choose_patches(struct arming *arming)
{
	struct route *route = &arming->route;

	vec_each_ref(patch, &route->file->patches) {
		bool wanted = patch->hook || patch->is_loop_jump;

		vec_each(site, &patch->sites)
			wanted = wanted || is_wanted(arming, site);
		if (wanted)
			vec_push(&route->arena, &route->patches, patch);
	}
}

static void compare_page(struct arming *arming, u64 page)
{
	const struct file *file = arming->object->file;
	const u64 start = MAX(page, file->code_start);
	size_t size = 0;
	const u8 *original = file_bytes(file, start, &size);
	u8 present[PAGE];

	size = MIN(size, page + PAGE - MIN(start, page + PAGE));
	if (!original ||
	    !memory_read(arming->task->memory, arming->object->bias + start, present, size) ||
	    !memcmp(present, original, size))
		return;
	for (size_t i = 0; i < size; i++)
		if (present[i] != original[i])
			route_mark_changed(&arming->route, start + i);
}

/* A debugger or another tracer may have been here first. */
static void find_changes(struct arming *arming)
{
	u64 page = 0;

	vec_each(patch, &arming->route.patches)
		for (page = MAX(page, (patch->address - 2ULL * SHORT_REACH) & -PAGE);
		     page < patch->address + 2ULL * SHORT_REACH; page += PAGE)
			compare_page(arming, page);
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
			 above + size - start < 2 * MAX_REACH &&
			 (!streq(mapping.path, "[stack]") ||
			  mapping.start - above - size > ROOM_TO_GROW))
			return above;
		gap = MAX(gap, mapping.end);
	}
	return best;
}

static bool map_code_at(struct arming *arming, u64 start, u64 size)
{
	if (map_private(arming->task, start, size, PROT_READ | PROT_EXEC))
		return false;
	vec_push(&arming->object->arena, &arming->object->mappings, { start, start + size });
	return true;
}

/* The process's other threads may take the room first. */
static bool place_trampolines(struct arming *arming)
{
	const u64 size = ROUND_UP(trampolines_size(&arming->route), PAGE);

	for (int tries = 0; tries < PLACING_TRIES; tries++) {
		read_mappings(&arming->route.arena, arming->task->tid, &arming->mappings);
		arming->object->trampolines = find_room(arming, size);
		if (arming->object->trampolines &&
		    map_code_at(arming, arming->object->trampolines, size))
			return true;
	}
	return false;
}

static u64 hit_of(const struct object *object, u64 address)
{
	return object->trampolines + find_label(object, address)->hit;
}

static int compare_edits(const void *a, const void *b)
{
	return COMPARE(((const struct edit *)a)->address, ((const struct edit *)b)->address);
}

static void make_edits(struct arming *arming)
{
	struct object *object = arming->object;

	vec_each(detour, &arming->route.detours) {
		struct edit edit = { .address = object->bias + detour.start };
		struct edit island = { .address = object->bias + detour.island, .is_island = true };

		if (detour.jump_size == LONG_JUMP)
			write_jump(&edit, LONG_JUMP, hit_of(object, edit.address));
		else if (detour.jump_size == SHORT_JUMP)
			write_jump(&edit, SHORT_JUMP, island.address);
		else if (detour.jump_size)
			write_pun(&edit);
		if (edit.size)
			vec_push(&object->arena, &object->edits, edit);
		if (!detour.island)
			continue;
		write_jump(&island, LONG_JUMP, hit_of(object, edit.address));
		vec_push(&object->arena, &object->edits, island);
	}
	vec_sort(&object->edits, compare_edits);
}

static void overlay(u8 *bytes, u64 start, u64 size, const struct edit *edit, const u8 *with)
{
	for (u64 i = 0; i < edit->size; i++)
		if (edit->address + i - start < size)
			bytes[edit->address + i - start] = with[i];
}

static bool is_below_stack(const struct arming *arming, u64 address)
{
	vec_each_ref(mapping, &arming->mappings)
		if (mapping->end > address)
			return streq(mapping->path, "[stack]") &&
			       mapping->start - address < ROOM_TO_GROW;
	return true;
}

/* Puns may share a page. */
static bool have_page(struct arming *arming, u64 page)
{
	vec_each(mapping, &arming->object->mappings)
		if (mapping_index && mapping.start == page)
			return true;
	return page >= LOWEST_ADDRESS && !is_below_stack(arming, page) &&
	       map_code_at(arming, page, PAGE);
}

/* Puts a jump at a place that we have no choice of. */
static bool land(struct arming *arming, u64 place, u64 target)
{
	u8 jump[FAR_JUMP];

	vec_each(taken, &arming->landings)
		if (place - taken + FAR_JUMP - 1 < 2 * FAR_JUMP - 1)
			return false;
	if (!have_page(arming, place & -PAGE) || !have_page(arming, (place + FAR_JUMP - 1) & -PAGE))
		return false;
	vec_push(&arming->route.arena, &arming->landings, place);
	write_far_jump(jump, target);
	return memory_write(arming->task->memory, place, jump, sizeof(jump));
}

static bool try_pun(struct arming *arming, const struct edit *pun)
{
	const struct object *object = arming->object;
	const struct edit *end = object->edits.v + object->edits.n;
	u8 bytes[LONG_JUMP];

	if (!memory_read(arming->task->memory, pun->address, bytes, sizeof(bytes)))
		return false;
	for (const struct edit *edit = pun; edit < end && edit < pun + LONG_JUMP; edit++)
		overlay(bytes, pun->address, sizeof(bytes), edit, edit->bytes);
	return land(arming, pun_target(pun->address, bytes), hit_of(object, pun->address));
}

/* A long jump that follows it may go a roundabout way, and so have other bytes. */
static bool land_pun(struct arming *arming, struct edit *pun)
{
	static const s32 distances[] = { 0x20200000, -0x20200000, 0x30300000, -0x30300000 };
	const struct object *object = arming->object;
	struct edit *next = pun + 1;

	for (size_t i = 0; !try_pun(arming, pun); i++) {
		u64 relay;

		if (i == ARRAY_SIZE(distances) || next == object->edits.v + object->edits.n ||
		    next->address != pun->address + 1 || next->size != LONG_JUMP)
			return false;
		relay = next->address + distances[i] + arming->landings.n % 256 * 16ULL;
		if (land(arming, relay, hit_of(object, next->address)))
			write_jump(next, LONG_JUMP, relay);
	}
	return true;
}

/* From the last to the first, as each depends on what follows it. */
static void land_puns(struct arming *arming)
{
	const struct object *object = arming->object;
	u32 index = arming->route.detours.n;

	for (u32 i = object->edits.n; i--;) {
		struct edit *edit = &object->edits.v[i];
		struct detour *detour;

		if (edit->size != 1 || land_pun(arming, edit))
			continue;
		edit->size = 0;
		do
			detour = &arming->route.detours.v[--index];
		while (object->bias + detour->start != edit->address);
		detour->is_stranded = true;
	}
}

static void refuse(const struct arming *arming, const struct patch *patch, const char *reason)
{
	const char *path = arming->object->file->path;

	if (patch->is_loop_jump)
		tell(NOTICE_ERROR, NULL, "cannot tell a loop in %s from calls: %s", path, reason);
	if (patch->hook == HOOK_SYSCALL && !patch->is_doubtful)
		tell(NOTICE_ERROR, NULL, "cannot watch the system call at %#llx in %s: %s",
		     patch->address, path, reason);
	else if (patch->hook && patch->hook != HOOK_SYSCALL)
		tell(NOTICE_ERROR, NULL,
		     "cannot watch the dynamic linker or the unwinder in %s: %s", path, reason);
	vec_each(site, &patch->sites) {
		bool optional = site->flags & SONDE_SITE_OPTIONAL;

		if (!is_wanted(arming, site) || !is_first_notice(site, false))
			continue;
		tell(optional ? NOTICE_NOTE : NOTICE_ERROR, site, "cannot be armed at %#llx: %s",
		     patch->address, reason);
		if (optional)
			sonde_run_lose(tracer.run, SONDE_LOST_SITES, 1);
	}
}

static void review_patches(struct arming *arming)
{
	struct object *object = arming->object;

	vec_each(patch, &arming->route.patches) {
		const char *obstacle = route_obstacle(&arming->route, patch);

		if (obstacle) {
			refuse(arming, patch, obstacle);
			continue;
		}
		vec_each(site, &patch->sites) {
			u64 semaphore = site->param[SONDE_PARAM_SEMAPHORE];

			if (semaphore && is_wanted(arming, site))
				vec_push(&object->arena, &object->semaphores,
					 object->bias + file_address(object->file, semaphore));
			if (!(site->flags & SONDE_SITE_GUARDS) && is_first_notice(site, true))
				tell(NOTICE_NOTE, site, "armed with %s",
				     route_means(&arming->route, patch));
		}
	}
	vec_each(site, &object->file->semaphores)
		if (is_wanted(arming, site))
			vec_push(&object->arena, &object->semaphores,
				 object->bias + file_address(object->file, site->offset) +
					 site->param[SONDE_PARAM_DISTANCE]);
}

static void add_to_semaphores(const struct memory *memory, const struct object *object, int step)
{
	vec_each(address, &object->semaphores) {
		u16 count;

		if (memory_read(memory, address, &count, sizeof(count)))
			memory_write(memory, address, &(u16){ count + step }, sizeof(count));
	}
}

enum outcome {
	EDITS_FAILED = 1 << 0,
	EDITS_FOUND = 1 << 1,
};

/* A library that was unloaded a moment ago may have made way for something else. */
static enum outcome edit_page(const struct memory *memory, struct edit *first,
			      const struct edit *end, bool undoing)
{
	const u64 start = first->address, size = end[-1].address + end[-1].size - start;
	u8 bytes[PAGE + LONG_JUMP];
	bool any = false;

	if (!memory_read(memory, start, bytes, size))
		return undoing ? 0 : EDITS_FAILED;
	for (struct edit *edit = first; edit < end; edit++) {
		u8 *place = bytes + (edit->address - start);

		if (!undoing)
			memcpy(edit->original, place, edit->size);
		else if (memcmp(place, edit->bytes, edit->size) != 0)
			continue;
		memcpy(place, undoing ? edit->original : edit->bytes, edit->size);
		any |= edit->size;
	}
	if (!any)
		return 0;
	return memory_write(memory, start, bytes, size) ? EDITS_FOUND : EDITS_FAILED;
}

static enum outcome edit_code(const struct memory *memory, const struct object *object,
			      bool undoing)
{
	struct edit *edits = object->edits.v;
	enum outcome outcome = 0;

	for (u32 first = 0, end = 0; first < object->edits.n; first = end) {
		while (end < object->edits.n &&
		       edits[end].address / PAGE == edits[first].address / PAGE)
			end++;
		outcome |= edit_page(memory, edits + first, edits + end, undoing);
	}
	return outcome;
}

/* One that is in a system call is to go on after the instruction, or to repeat it. */
static void move_to_trampoline(const struct task *task, const struct object *object)
{
	struct registers registers;
	u64 *pc = registers_pc(&registers);

	if (!registers_get(task, &registers) || registers_syscall(&registers) >= 0 ||
	    !find_label(object, *pc) || facts_at(object->file, *pc - object->bias) & CODE_SYSCALL)
		return;
	*pc = hit_of(object, *pc);
	registers_set(task, &registers);
}

static const char *apply(struct arming *arming)
{
	const struct memory *memory = arming->task->memory;
	struct object *object = arming->object;
	struct strbuf *code = &arming->writer.code;

	if (!place_trampolines(arming) || !write_trampolines(&arming->writer))
		return "there is no free memory near its code";
	make_edits(arming);
	land_puns(arming);
	if (!arming->task->interruption)
		review_patches(arming);
	if (tracer.failed || !memory_write(memory, object->trampolines, code->data, code->len)) {
		object->edits.n = object->semaphores.n = object->fixups.n = 0;
		return "the kernel does not let us change its code";
	}
	relist_moved_code(memory, 0, object->moved_code);
	add_to_semaphores(memory, object, 1);
	each_task(task)
		if (task->parked && task->memory == memory)
			move_to_trampoline(task, object);
	return edit_code(memory, object, false) & EDITS_FAILED ?
		       "the kernel does not let us change its code" :
		       NULL;
}

/* A task that is being killed has nothing left to probe. */
void arm_object(struct task *task, struct object *object)
{
	struct arming arming __cleanup(arming_deinit) = { .task = task, .object = object };
	const char *problem;

	route_init(&arming.route, object->file);
	arming.writer = (struct writer){ .object = object,
					 .route = &arming.route,
					 .program = task->memory->program };
	choose_patches(&arming);
	if (!arming.route.patches.n)
		return;
	find_changes(&arming);
	find_code_in_use(task->memory, object, &arming.route);
	route_plan(&arming.route);
	problem = apply(&arming);
	if (problem && !task->interruption && !task_has_ended(task->tid))
		tell(NOTICE_ERROR, NULL, "cannot probe %s in process %d: %s", object->file->path,
		     task->pid, problem);
}

void unpatch(struct memory *memory)
{
	vec_each(object, &memory->objects) {
		enum outcome outcome = edit_code(memory, object, true);

		memory->stuck |= outcome & EDITS_FAILED;
		vec_each(fixup, &object->fixups) {
			const u64 place = object->trampolines + fixup.offset;
			const u32 distance = fixup.target - (place + sizeof(distance));

			memory->stuck |= !memory_write(memory, place, &distance, sizeof(distance));
		}
		if (outcome & EDITS_FOUND)
			add_to_semaphores(memory, object, -1);
	}
}
