// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/dwarf_file.h"

#include <elfutils/libdwelf.h>

#include "debuginfo/cpu.h"
#include "debuginfo/debug_file.h"
#include "debuginfo/object.h"
#include "lib/cache.h"
#include "lib/log.h"

/* Change the number along with anything that goes into the index. */
#define INDEX_FORMAT "2"
#define INDEX_FILE "index"
#define CACHED_FROM_SIZE (1 << 20)
#define SLOW_FROM_SIZE (64 << 20)

/* A reference is the offset of a DIE, and says which section that is in. */
#define IN_ALT_FILE (1ULL << 63)
#define IN_DEBUG_TYPES (1ULL << 62)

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

/* The debug file may number its sections otherwise, so they go by their names. */
static uint64_t section_address(const struct object *module, const struct elf_file *file,
				size_t index)
{
	GElf_Shdr header;

	if (!gelf_getshdr(elf_getscn(file->elf, index), &header) || !(header.sh_flags & SHF_ALLOC))
		return 0;
	vec_each_ref(section, &module->data->sections)
		if (streq(section->name, elf_file_section_name(file, &header)))
			return section->address;
	return 0;
}

static void relocate_section(const struct object *module, const struct elf_file *file,
			     Elf_Scn *section, const GElf_Shdr *header, const char *prefix)
{
	Elf_Scn *target = elf_getscn(file->elf, header->sh_info);
	Elf_Data *relocations = elf_getdata(section, NULL), *data;
	Elf_Data *symbols = elf_getdata(elf_getscn(file->elf, header->sh_link), NULL);
	GElf_Shdr target_header;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!gelf_getshdr(target, &target_header) ||
	    !starts_with(elf_file_section_name(file, &target_header), prefix))
		return;
	if (target_header.sh_flags & SHF_COMPRESSED && elf_compress(target, 0, 0) < 0)
		return;
	data = elf_getdata(target, NULL);
	for (int i = 0; data && data->d_buf && gelf_getrela(relocations, i, &relocation); i++) {
		unsigned int size = cpu_relocation_size(GELF_R_TYPE(relocation.r_info));
		uint64_t value;

		if (relocation.r_offset > data->d_size ||
		    size > data->d_size - relocation.r_offset ||
		    !gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol))
			continue;
		value = section_address(module, file, symbol.st_shndx) + symbol.st_value +
			relocation.r_addend;
		memcpy((char *)data->d_buf + relocation.r_offset, &value, size);
	}
}

void module_relocate(const struct object *module, const struct elf_file *file, const char *prefix)
{
	GElf_Shdr header;

	for (Elf_Scn *at = NULL; (at = elf_file_next(file, at, &header));)
		if (header.sh_type == SHT_RELA)
			relocate_section(module, file, at, &header, prefix);
}

static Dwarf *begin(const struct elf_file *file, struct failure *why)
{
	Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);

	if (!dwarf)
		failure_set(why, "cannot read the DWARF in '%s': %s", file->path, dwarf_errmsg(-1));
	return dwarf;
}

static int attach_alt(struct object *object, Dwarf *dwarf, struct failure *why)
{
	struct dwarf_file *state = dwarf_file_of(object);
	struct object_data *data = object->data;
	const char *name;
	const void *id;
	ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id);

	if (id_size <= 0)
		return 0;
	if (!state->alt) {
		const struct elf_file *file = object_alt_file(
			object, name, build_id_text((struct bytes){ id, id_size }, data->arena));

		if (!file)
			return fail(
				why,
				"part of the DWARF of %s is in '%s', which is missing or of another build",
				object_title(object), name);
		state->alt = begin(file, why);
		if (!state->alt)
			return -1;
		vec_push(data->arena, &data->debuginfo->dwarves, state->alt);
	}
	dwarf_setalt(dwarf, state->alt);
	return 0;
}

/* The caller ends it. */
static Dwarf *open_dwarf(struct object *object, struct failure *why)
{
	const struct elf_file *file = object_debug_file(object);
	struct dwarf_file *state = dwarf_file_of(object);
	Dwarf *dwarf;

	if (!file) {
		fail_no_debug_file(object, why);
		return NULL;
	}
	if (object->kind == OBJECT_MODULE && !state->prepared)
		module_relocate(object, file, ".debug_");
	state->prepared = true;
	dwarf = begin(file, why);
	if (dwarf && attach_alt(object, dwarf, why)) {
		dwarf_end(dwarf);
		return NULL;
	}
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

static int load_index(struct object *object, struct catalog *index, struct failure *why)
{
	const struct elf_file *file = object_debug_file(object);
	struct cache_key *key;
	const char *folder;

	if (!file || dwarf_size(file) < CACHED_FROM_SIZE) {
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

const struct index_row *index_function_from(const struct catalog *index, uint64_t address)
{
	const struct index_row *row = code_before(index, address);

	return row && row->address == address && row->kind == INDEX_FUNCTION ? row : NULL;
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

	if (data->file && !data->file->eh_frame)
		data->file->eh_frame = dwarf_getcfi_elf(data->file->elf);
	if (data->file && !dwarf_cfi_addrframe(data->file->eh_frame, address, &frame))
		return frame;
	dwarf = object_debug_file(object) ? object_dwarf(object, &ignored) : NULL;
	return dwarf && !dwarf_cfi_addrframe(dwarf_getcfi(dwarf), address, &frame) ? frame : NULL;
}

uint64_t die_reference(Dwarf *dwarf, Dwarf_Die *die)
{
	uint64_t offset = dwarf_dieoffset(die);
	Dwarf_Half version = 0;
	uint8_t unit_type = 0;

	if (dwarf_cu_getdwarf(die->cu) != dwarf)
		return offset | IN_ALT_FILE;
	dwarf_cu_info(die->cu, &version, &unit_type, NULL, NULL, NULL, NULL, NULL);
	return version < 5 && unit_type == DW_UT_type ? offset | IN_DEBUG_TYPES : offset;
}

int object_die(struct object *object, uint64_t reference, Dwarf_Die *die, struct failure *why)
{
	uint64_t offset = reference & ~(IN_ALT_FILE | IN_DEBUG_TYPES);
	Dwarf *dwarf = object_dwarf(object, why);

	if (!dwarf)
		return -1;
	if (reference & IN_ALT_FILE)
		dwarf = dwarf_file_of(object)->alt;
	if (!(reference & IN_DEBUG_TYPES ? dwarf_offdie_types : dwarf_offdie)(dwarf, offset, die))
		return fail(why, "the DWARF of %s is damaged: %s", object_title(object),
			    dwarf_errmsg(-1));
	return 0;
}
