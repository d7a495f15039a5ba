// SPDX-License-Identifier: GPL-2.0
/* The markers of a program, from its notes. */
#include <fnmatch.h>

#include <unistd.h>

#include "debuginfo/elf/debug_file.h"
#include "debuginfo/names.h"
#include "debuginfo/object.h"
#include "debuginfo/program/program.h"

static bool has_segment(const struct elf_file *file, uint64_t address, uint32_t flag)
{
	GElf_Phdr segment;

	return address && elf_file_segment(file, address, &segment) && segment.p_flags & flag;
}

static bool is_writable(const struct elf_file *file, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_W &&
		    address - segment.p_vaddr < segment.p_memsz)
			return true;
	return false;
}

uint64_t program_first_code(const struct object *program)
{
	const struct elf_file *file = program->data->file;
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section_of_type(file, SHT_DYNAMIC, &header), NULL);
	GElf_Dyn entry;

	if (!program->is_library)
		return file->header.e_entry;
	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_INIT)
			return entry.d_un.d_ptr;
	return 0;
}

static bool is_mapped_twice(const struct elf_file *file, uint64_t offset)
{
	uint64_t page = sysconf(_SC_PAGESIZE);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		uint64_t end = segment.p_offset + segment.p_filesz;

		if (segment.p_type == PT_LOAD && segment.p_flags & PF_W && segment.p_filesz &&
		    end <= offset && offset < ROUND_UP(end, page))
			return true;
	}
	return false;
}

static struct place place_at(struct object *program, uint64_t address)
{
	const struct symtab *symtab = object_symtab(program);
	struct place place = { .object = program, .kind = PLACE_STATEMENT, .address = address };

	place.symbol = symtab_at(symtab, address);
	place.function = !place.symbol ? "" :
					 source_name(program->data->arena,
						     symtab_name(symtab, place.symbol));
	return place;
}

/* Tools that move a linked file leave the notes alone, so these go by where the base is now. */
static uint64_t displacement(const struct elf_file *file, const struct mark_note *note)
{
	GElf_Shdr base;

	return note->base && elf_file_section(file, ".stapsdt.base", &base) ?
		       base.sh_addr - note->base :
		       0;
}

static void add_mark(struct object *program, const struct mark_note *note, struct marks *marks)
{
	const struct elf_file *file = program->data->file;
	uint64_t moved = displacement(file, note);
	struct mark mark = { .provider = note->provider,
			     .name = note->name,
			     .arguments = note->arguments };
	struct failure ignored;

	/* The note outlives code that the linker drops. */
	if (note->address < sizeof(GElf_Ehdr) || !has_segment(file, note->address + moved, PF_X))
		return;
	mark.place = place_at(program, note->address + moved);
	if (note->semaphore && is_writable(file, note->semaphore + moved))
		mark.semaphore = note->semaphore + moved;
	if (mark.semaphore &&
	    !object_file_offset(program, mark.semaphore, &mark.semaphore_offset, &ignored) &&
	    is_mapped_twice(file, mark.semaphore_offset))
		mark.semaphore_offset = 0;
	vec_push(program->data->arena, marks, mark);
}

int find_marks(struct object *program, struct marks *marks, struct failure *why)
{
	struct bytes notes = elf_file_contents(program->data->file, ".note.stapsdt");
	struct mark_note note;
	int status;

	while ((status = mark_note_next(&notes, &note)) > 0)
		add_mark(program, &note, marks);
	if (status)
		return fail(why, "the notes on the markers of %s are damaged",
			    object_title(program));
	return 0;
}

/* Counts the different values that a table has for a name. */
static unsigned int count_values(const struct elf_file *file, uint32_t table, const char *name,
				 uint64_t *value)
{
	GElf_Shdr header;
	Elf_Data *data =
		file ? elf_getdata(elf_file_section_of_type(file, table, &header), NULL) : NULL;
	unsigned int count = 0;
	GElf_Sym symbol;

	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		if (symbol.st_shndx == SHN_UNDEF || (count && symbol.st_value == *value) ||
		    !streq(elf_strptr(file->elf, header.sh_link, symbol.st_name) ?: "", name))
			continue;
		*value = symbol.st_value;
		count++;
	}
	return count;
}

/* A program's thread-local variables end at the thread pointer. */
static uint64_t thread_block_size(const struct elf_file *file)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_TLS)
			return ROUND_UP(segment.p_memsz, MAX(segment.p_align, 1));
	return 0;
}

int find_operand_symbol(struct object *program, const struct operand *operand, int64_t *value,
			struct failure *why)
{
	const struct elf_file *file = program->data->file;
	const char *name =
		arena_strndup(program->data->arena, operand->symbol.data, operand->symbol.size);
	uint64_t found = 0;
	unsigned int count =
		count_values(file, SHT_SYMTAB, name, &found)				   ?:
			count_values(object_debug_file(program), SHT_SYMTAB, name, &found) ?:
			count_values(file, SHT_DYNSYM, name, &found);

	if (count != 1)
		return fail(why, "it lies at '%s', and %s has %s of that name", name,
			    object_title(program), count ? "several symbols" : "no symbol");
	*value = (int64_t)(found - (operand->thread_local ? thread_block_size(file) : 0));
	return 0;
}

/* A provider's description spells "__" as "-". */
static const char *undash(struct arena *arena, const char *pattern)
{
	STRBUF(text);

	for (bool in_set = false; *pattern; pattern++) {
		in_set = *pattern == '[' || (in_set && *pattern != ']');
		if (*pattern == '-' && !in_set)
			strbuf_adds(&text, "__");
		else
			strbuf_addc(&text, *pattern);
	}
	return strbuf_copy(&text, arena);
}

bool mark_name_matches(struct arena *arena, const char *pattern, const char *name)
{
	return !pattern || !fnmatch(pattern, name, 0) || !fnmatch(undash(arena, pattern), name, 0);
}
