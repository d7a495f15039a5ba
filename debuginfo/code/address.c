// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/code/address.h"

#include "debuginfo/elf/debug_file.h"
#include "debuginfo/dwarf/die.h"
#include "debuginfo/dwarf/dwarf_file.h"
#include "debuginfo/dwarf/dwarf_sections.h"
#include "debuginfo/go/pclntab.h"
#include "debuginfo/object.h"
#include "debuginfo/program/process.h"

static Dwarf *dwarf_if_any(struct object *object)
{
	struct failure ignored;

	return object_debug_file(object) ? object_dwarf(object, &ignored) : NULL;
}

/* Not every compiler writes .debug_aranges. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit)
{
	if (dwarf_addrdie(dwarf, address, unit))
		return true;
	for (Dwarf_CU *cu = NULL; !dwarf_get_units(dwarf, cu, &cu, NULL, NULL, unit, NULL);)
		if (dwarf_haspc(unit, address) > 0)
			return true;
	return false;
}

struct function_search {
	uint64_t address;
	Dwarf_Die function;
};

static int match_function(Dwarf_Die *function, void *context)
{
	struct function_search *search = context;

	search->function = *function;
	return dwarf_haspc(function, search->address) > 0 ? DWARF_CB_ABORT : DWARF_CB_OK;
}

/* Each frame is at the call of the one within it, and the innermost is at the line itself. */
static void add_frames(struct arena *arena, Dwarf_Die *scope, uint64_t address,
		       struct source_frame at, struct source_frames *frames)
{
	Dwarf_Die inner;

	if (die_inlined_at(scope, address, &inner)) {
		add_frames(arena, &inner, address, at, frames);
		at.file = die_file(&inner, DW_AT_call_file);
		at.line = die_number(&inner, DW_AT_call_line, 0);
	}
	if (at.file)
		at.file = die_full_path(scope, at.file, arena);
	if (dwarf_tag(scope) == DW_TAG_inlined_subroutine)
		at.inlined = die_source_name(scope, arena);
	vec_push(arena, frames, at);
}

void object_source_frames(struct object *object, uint64_t address, struct source_frames *frames)
{
	struct function_search search = { .address = address };
	struct arena *arena = object->data->arena;
	struct source_frame at = {};
	Dwarf_Line *line;
	Dwarf_Die unit;
	Dwarf *dwarf;
	int number;

	if (go_source_frames(object, address, frames))
		return;
	dwarf = dwarf_if_any(object);
	if (!dwarf || !find_unit(dwarf, address, &unit)) {
		vec_push(arena, frames, at);
		return;
	}
	line = dwarf_getsrc_die(&unit, address);
	if (line && !dwarf_lineno(line, &number) && number > 0)
		at = (struct source_frame){ NULL, dwarf_linesrc(line, NULL, NULL), number };
	enter_split_unit(&unit);
	if (dwarf_getfuncs(&unit, match_function, &search, 0) <= 0)
		search.function = unit;
	add_frames(arena, &search.function, address, at, frames);
}

/* Of several rows for one address, the last is the one that holds. */
static void add_start(struct arena *arena, struct line_starts *starts, uint32_t first,
		      struct line_start start)
{
	struct line_start *last = starts->n > first ? &vec_last(starts) : NULL;

	if (last && last->address == start.address)
		*last = start;
	else if (!last || last->line != start.line || last->file != start.file)
		vec_push(arena, starts, start);
}

static void add_unit_starts(struct object *object, Dwarf_Die *unit, struct arena *arena,
			    struct line_starts *starts)
{
	struct table full_paths = {};
	uint32_t first = starts->n;
	Dwarf_Lines *lines;
	size_t count;

	if (dwarf_getsrclines(unit, &lines, &count))
		return;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		const char *file = dwarf_linesrc(line, NULL, NULL), *path;
		Dwarf_Addr address;
		int number;
		bool end;

		if (!file || dwarf_lineaddr(line, &address) || dwarf_lineno(line, &number) ||
		    dwarf_lineendsequence(line, &end))
			continue;
		path = table_get(&full_paths, file);
		if (!path) {
			path = die_full_path(unit, file, object->data->arena);
			table_set(arena, &full_paths, file, (void *)path);
		}
		add_start(arena, starts, first,
			  (struct line_start){ address, path, end ? 0 : number });
	}
}

/* Where one unit's code ends and another's starts, the end comes first. */
static int compare_starts(const void *a, const void *b)
{
	const struct line_start *left = a, *right = b;

	if (left->address != right->address)
		return COMPARE(left->address, right->address);
	return !!left->line - !!right->line;
}

void object_line_starts(struct object *object, struct arena *arena, struct line_starts *starts)
{
	Dwarf *dwarf = dwarf_if_any(object);
	Dwarf_Die unit;

	for (Dwarf_CU *cu = NULL;
	     dwarf && !dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL);)
		if (dwarf_tag(&unit) == DW_TAG_compile_unit ||
		    dwarf_tag(&unit) == DW_TAG_skeleton_unit)
			add_unit_starts(object, &unit, arena, starts);
	if (!dwarf && object_go_table(object))
		go_line_starts(object_go_table(object), arena, starts);
	vec_sort(starts, compare_starts);
}

void program_extent(const struct object *program, uint64_t *start, uint64_t *end)
{
	GElf_Phdr segment;

	*start = UINT64_MAX;
	*end = 0;
	for (int i = 0; gelf_getphdr(program->data->file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD) {
			*start = MIN(*start, segment.p_vaddr);
			*end = MAX(*end, segment.p_vaddr + segment.p_memsz);
		}
}

bool program_can_move(const struct object *program)
{
	GElf_Ehdr header;

	return !gelf_getehdr(program->data->file->elf, &header) || header.e_type != ET_EXEC;
}

bool program_load_bias(const struct object *program, int pid, uint64_t *bias)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct mapped_files files = {};
	GElf_Phdr segment;

	process_files(&arena, pid, &files);
	vec_each(file, &files) {
		if (!streq(file.name, program->name))
			continue;
		for (int i = 0; gelf_getphdr(program->data->file->elf, i, &segment); i++) {
			if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) ||
			    segment.p_offset - file.offset >= file.end - file.start)
				continue;
			*bias = file.start + (segment.p_offset - file.offset) - segment.p_vaddr;
			return true;
		}
	}
	return false;
}

void debuginfo_module_paths(const struct debuginfo *debuginfo, struct arena *arena,
			    struct strings *paths)
{
	table_each(entry, &debuginfo->objects) {
		const struct object *object = entry.value;

		if (object->kind == OBJECT_MODULE && object->path)
			vec_push(arena, paths, arena_strdup(arena, object->path));
	}
}

struct bytes object_debug_frame(struct object *object)
{
	const struct elf_file *files[] = { object->data->file, object_debug_file(object) };
	struct bytes section = {};
	struct failure ignored;

	for (size_t i = 0; i < ARRAY_SIZE(files) && !section.size; i++)
		if (files[i] && !unpack_zstd_sections(files[i], object->data->arena, &ignored))
			section = debug_section(files[i]->elf, ".debug_frame");
	return section;
}
