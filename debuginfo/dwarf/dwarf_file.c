// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/dwarf/dwarf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>

#include "debuginfo/dwarf/dwarf_sections.h"
#include "debuginfo/elf/debug_file.h"
#include "debuginfo/object.h"
#include "lib/cache.h"
#include "lib/log.h"
#include "lib/probed.h"

/* Change the number along with anything that goes into the index. */
#define INDEX_FORMAT "4"
#define INDEX_FILE "index"
#define CACHED_FROM_SIZE (1 << 20)
#define SLOW_FROM_SIZE (64 << 20)

/* A reference is the offset of a DIE, and says which section that is in. */
#define IN_ALT_FILE (1ULL << 63)
#define IN_DEBUG_TYPES (1ULL << 62)
#define IN_SPLIT_UNIT (1ULL << 61) /* with the offset of its skeleton in the upper half */

struct dwarf_file {
	bool prepared, indexed, warned;
	Dwarf *dwarf, *alt;
	struct catalog index;
};

static struct dwarf_file *dwarf_file_of(struct object *object)
{
	if (!object->data->dwarf)
		object->data->dwarf = arena_new(object->data->arena, struct dwarf_file);
	return object->data->dwarf;
}

static Dwarf *begin(const struct elf_file *file, struct failure *why)
{
	Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);

	if (!dwarf)
		failure_set(why, "cannot read the DWARF in '%s': %s", file->path, dwarf_errmsg(-1));
	return dwarf;
}

/* The name and the id of the file that dwz moved part of the DWARF to. The id is NULL for none. */
static const char *find_alt(struct object *object, Dwarf *dwarf, const char **name)
{
	struct supplement supplement;
	const void *id;
	ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, name, &id);

	if (id_size > 0)
		return build_id_text((struct bytes){ id, id_size }, object->data->arena);
	if (!find_supplement(object->data->debug_file, &supplement))
		return NULL;
	*name = supplement.path;
	return build_id_text(supplement.checksum, object->data->arena);
}

static int attach_alt(struct object *object, Dwarf *dwarf, struct failure *why)
{
	struct dwarf_file *state = dwarf_file_of(object);
	struct object_data *data = object->data;
	const char *name, *id = find_alt(object, dwarf, &name);

	if (!id)
		return 0;
	if (!state->alt) {
		const struct elf_file *file = object_alt_file(object, name, id);

		if (!file)
			return fail(
				why,
				"part of the DWARF of %s is in '%s', which is missing or of another build",
				object_title(object), name);
		state->alt = unpack_zstd_sections(file, data->arena, why) ? NULL : begin(file, why);
		if (!state->alt)
			return -1;
		vec_push(data->arena, &data->debuginfo->dwarves, state->alt);
	}
	dwarf_setalt(dwarf, state->alt);
	return 0;
}

static int prepare(struct object *object, const struct elf_file *file, struct failure *why)
{
	struct supplement supplement;

	if (unpack_zstd_sections(file, object->data->arena, why))
		return -1;
	if (object->kind == OBJECT_MODULE)
		module_relocate(object, file, ".debug_");
	if (find_supplement(file, &supplement))
		rewrite_supplement_references(file, object->data->arena);
	dwarf_file_of(object)->prepared = true;
	return 0;
}

/* A skeleton keeps its unit's addresses in this section, which few other files have. */
static bool may_be_split(struct object *object)
{
	GElf_Shdr header;

	return object->kind == OBJECT_PROGRAM &&
	       elf_file_section(object_debug_file(object), ".debug_addr", &header);
}

/* Whether the first unit that -gsplit-dwarf made has lost the file with its DIEs. */
static bool lacks_split_unit(Dwarf *dwarf)
{
	Dwarf_Die split = {};
	uint8_t type = 0;

	for (Dwarf_CU *unit = NULL;
	     type != DW_UT_skeleton &&
	     !dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, &split);)
		;
	return type == DW_UT_skeleton && !split.addr;
}

/* libdw looks for those files beside a program only if it has opened that itself. */
static Dwarf *seek_split_units(const struct elf_file *file, Dwarf *dwarf)
{
	autoclose int fd = probed_is_here() ? open(file->path, O_RDONLY | O_CLOEXEC) : -1;
	Dwarf *own = dwarf_begin(fd, DWARF_C_READ);
	bool is_better = own && !lacks_split_unit(own);

	dwarf_end(is_better ? dwarf : own);
	return is_better ? own : dwarf;
}

/* The caller ends it. */
static Dwarf *open_dwarf(struct object *object, struct failure *why)
{
	const struct elf_file *file = object_debug_file(object);
	Dwarf *dwarf;

	if (!file) {
		fail_no_debug_file(object, why);
		return NULL;
	}
	if (!dwarf_file_of(object)->prepared && prepare(object, file, why))
		return NULL;
	dwarf = begin(file, why);
	if (dwarf && attach_alt(object, dwarf, why)) {
		dwarf_end(dwarf);
		return NULL;
	}
	if (dwarf && may_be_split(object) && lacks_split_unit(dwarf))
		return seek_split_units(file, dwarf);
	return dwarf;
}

Dwarf *object_dwarf(struct object *object, struct failure *why)
{
	struct dwarf_file *state = dwarf_file_of(object);

	if (!state->dwarf) {
		state->dwarf = open_dwarf(object, why);
		if (state->dwarf)
			vec_push(object->data->arena, &object->data->debuginfo->dwarves,
				 state->dwarf);
	}
	return state->dwarf;
}

static size_t dwarf_size(const struct elf_file *file)
{
	return elf_file_contents(file, ".debug_info").size;
}

/* libdw keeps all that it has read, so this has a handle of its own. */
static int fill_index(const char *folder, void *context, struct failure *why)
{
	struct object *object = context;
	Dwarf *dwarf = open_dwarf(object, why);
	struct arena arena = {};
	struct catalog index;
	int status;

	if (!dwarf)
		return -1;
	if (dwarf_size(object_debug_file(object)) >= SLOW_FROM_SIZE)
		log_progress("indexing the DWARF of %s, once", object_title(object));
	index_build(dwarf, &arena, &index);
	dwarf_end(dwarf);
	status = catalog_save(&index, folder, INDEX_FILE, why);
	arena_deinit(&arena);
	return status;
}

/* An index without some split units would outlive their coming back. */
static bool is_worth_caching(struct object *object)
{
	const struct elf_file *file = object_debug_file(object);
	struct failure ignored;

	if (!file || dwarf_size(file) < CACHED_FROM_SIZE)
		return false;
	return !may_be_split(object) || (object_dwarf(object, &ignored) &&
					 !lacks_split_unit(object_dwarf(object, &ignored)));
}

static int load_index(struct object *object, struct catalog *index, struct failure *why)
{
	const struct elf_file *file = object_debug_file(object);
	struct cache_key *key;
	const char *folder;

	if (!is_worth_caching(object)) {
		Dwarf *dwarf = object_dwarf(object, why);

		if (!dwarf)
			return -1;
		index_build(dwarf, object->data->arena, index);
		return 0;
	}
	key = cache_key_create(object->data->arena, "dwarf");
	cache_key_add_string(key, INDEX_FORMAT);
	cache_key_add_string(key, object->build_id ?: "");
	cache_key_add_file(key, file->path);
	folder = cache_get(key, fill_index, object, why);
	return folder ? catalog_load(object->data->debuginfo, folder, INDEX_FILE, index, why) : -1;
}

const struct catalog *object_index(struct object *object, struct failure *why)
{
	struct dwarf_file *state = dwarf_file_of(object);

	if (!state->indexed && load_index(object, &state->index, why))
		return NULL;
	state->indexed = true;
	return &state->index;
}

const struct catalog *object_index_if_any(struct object *object)
{
	struct dwarf_file *state = dwarf_file_of(object);
	const struct catalog *index;
	struct failure why;

	if (state->warned || !object_debug_file(object))
		return NULL;
	index = object_index(object, &why);
	if (!index) {
		log_warning("%s", why.cause);
		state->warned = true;
	}
	return index;
}

/* The nearest function or fragment that starts at or below an address. */
static const struct index_row *code_before(const struct catalog *index, uint64_t address)
{
	const struct index_row *rows = catalog_row(index, 0);
	uint32_t low = COUNT_PASSING(i, index->n_rows, rows[i].address <= address);

	while (low-- && rows[low].address)
		if (rows[low].kind != INDEX_INLINED)
			return &rows[low];
	return NULL;
}

const struct index_row *index_function_from(const struct catalog *index, uint64_t address,
					    const char *name)
{
	const struct index_row *first = catalog_row(index, 0), *found = NULL;

	for (const struct index_row *row = code_before(index, address);
	     row && row->address == address; row = row > first ? row - 1 : NULL)
		if (row->kind == INDEX_FUNCTION &&
		    (!found || streq(catalog_string(index, row->name), name)))
			found = row;
	return found;
}

const struct index_row *object_function_at(struct object *object, uint64_t address)
{
	const struct catalog *index = object_index_if_any(object);
	const struct index_row *row = index ? code_before(index, address) : NULL;
	struct failure ignored;
	Dwarf_Die die;

	return row && !object_die(object, row->die, &die, &ignored) &&
			       dwarf_haspc(&die, address) > 0 ?
		       row :
		       NULL;
}

Dwarf_Frame *object_frame_at(struct object *object, uint64_t address)
{
	struct object_data *data = object->data;
	struct failure ignored;
	Dwarf_Frame *frame;
	Dwarf *dwarf;

	if (data->file && !data->eh_frame) {
		data->eh_frame = dwarf_getcfi_elf(data->file->elf);
		if (data->eh_frame)
			vec_push(data->arena, &data->debuginfo->eh_frames, data->eh_frame);
	}
	if (data->file && !dwarf_cfi_addrframe(data->eh_frame, address, &frame))
		return frame;
	dwarf = object_debug_file(object) ? object_dwarf(object, &ignored) : NULL;
	return dwarf && !dwarf_cfi_addrframe(dwarf_getcfi(dwarf), address, &frame) ? frame : NULL;
}

uint64_t split_die_reference(Dwarf_Die *skeleton, Dwarf_Die *die)
{
	return IN_SPLIT_UNIT | dwarf_dieoffset(skeleton) << 32 | dwarf_dieoffset(die);
}

/* A split unit has the id of its skeleton. */
static uint64_t seek_skeleton(Dwarf *dwarf, uint64_t wanted, Dwarf_Die *die)
{
	Dwarf_Die skeleton;
	uint64_t id;

	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &skeleton, NULL);)
		if (!dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL) && id == wanted)
			return split_die_reference(&skeleton, die);
	return 0;
}

uint64_t die_reference(Dwarf *dwarf, Dwarf_Die *die)
{
	uint64_t offset = dwarf_dieoffset(die), id = 0;
	Dwarf_Half version = 0;
	uint8_t unit_type = 0;

	dwarf_cu_info(die->cu, &version, &unit_type, NULL, NULL, &id, NULL, NULL);
	if (unit_type == DW_UT_split_compile)
		return seek_skeleton(dwarf, id, die);
	if (dwarf_cu_getdwarf(die->cu) != dwarf)
		return offset | IN_ALT_FILE;
	return version < 5 && unit_type == DW_UT_type ? offset | IN_DEBUG_TYPES : offset;
}

bool enter_split_unit(Dwarf_Die *unit)
{
	Dwarf_Die split = {};
	uint8_t type = 0;

	dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	if (type != DW_UT_skeleton || !split.addr)
		return false;
	*unit = split;
	return true;
}

static Dwarf_Die *find_die(Dwarf *dwarf, Dwarf *alt, uint64_t reference, Dwarf_Die *die)
{
	uint64_t offset = reference & (IN_SPLIT_UNIT - 1);

	if (reference & IN_SPLIT_UNIT)
		return dwarf_offdie(dwarf, offset >> 32, die) && enter_split_unit(die) ?
			       dwarf_offdie(dwarf_cu_getdwarf(die->cu), (uint32_t)offset, die) :
			       NULL;
	if (reference & IN_DEBUG_TYPES)
		return dwarf_offdie_types(dwarf, offset, die);
	return dwarf_offdie(reference & IN_ALT_FILE ? alt : dwarf, offset, die);
}

int object_die(struct object *object, uint64_t reference, Dwarf_Die *die, struct failure *why)
{
	Dwarf *dwarf = object_dwarf(object, why);

	if (!dwarf)
		return -1;
	if (!find_die(dwarf, dwarf_file_of(object)->alt, reference, die))
		return fail(why, "the DWARF of %s is damaged: %s", object_title(object),
			    dwarf_errmsg(-1));
	return 0;
}
