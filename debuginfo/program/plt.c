// SPDX-License-Identifier: GPL-2.0
/*
 * Names the stubs of the PLT. Linkers lay them out in many ways, but each jumps through a slot that
 * a relocation fills, and that has the name.
 */
#include "debuginfo/cpu/abi.h"
#include "debuginfo/cpu/code.h"
#include "debuginfo/names.h"
#include "debuginfo/object.h"
#include "debuginfo/program/program.h"

struct slot {
	uint64_t address;
	const char *symbol;
};

struct slots {
	VEC_FIELDS(struct slot);
};

static int compare_slots(const void *a, const void *b)
{
	const struct slot *left = a, *right = b;

	return COMPARE(left->address, right->address);
}

static const char *symbol_at_index(const struct elf_file *file, size_t table, size_t index,
				   GElf_Sym *symbol)
{
	Elf_Scn *section = elf_getscn(file->elf, table);
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;

	if (!data || !gelf_getshdr(section, &header) || !gelf_getsym(data, (int)index, symbol))
		return NULL;
	return elf_strptr(file->elf, header.sh_link, symbol->st_name) ?: "";
}

/* An object calls its own ifuncs through slots that name only the resolver's address. */
static const char *ifunc_at(struct object *program, uint64_t address)
{
	const struct symtab *symtab = object_symtab(program);
	const struct symtab_entry *best = NULL;

	for (const struct symtab_entry *at = symtab_before(symtab, address);
	     at && at < symtab_end(symtab) && at->address == address; at++)
		if (at->kind == SYMBOL_IFUNC && (!best || symtab_prefers(symtab, at, best)))
			best = at;
	return best ? symtab_name(symtab, best) : NULL;
}

static void add_slots(struct object *program, Elf_Scn *section, size_t table, struct slots *slots)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		size_t index = GELF_R_SYM(relocation.r_info);
		const char *name = NULL;

		if (index)
			name = symbol_at_index(program->data->file, table, index, &symbol);
		else if (GELF_R_TYPE(relocation.r_info) == cpu_abi(program->cpu)->ifunc_relocation)
			name = ifunc_at(program, relocation.r_addend);
		if (name && *name)
			vec_push(program->data->arena, slots, { relocation.r_offset, name });
	}
}

static void add_entries(struct object *program, const GElf_Shdr *section, const struct slots *slots,
			struct plt_entries *entries)
{
	const struct cpu_code *cpu = cpu_code(program->cpu);
	struct bytes code = elf_file_at(program->data->file, section->sh_addr);
	struct arena *arena = program->data->arena;
	struct place place = { .object = program, .address = section->sh_addr };

	for (code.size = MIN(code.size, section->sh_size); code.size;) {
		struct slot wanted = { .address = cpu->plt_slot(code, place.address) };
		const struct slot *slot =
			bsearch(&wanted, slots->v, slots->n, sizeof(*slot), compare_slots);

		if (slot) {
			place.function = source_name(arena, slot->symbol);
			vec_push(arena, entries, { place, slot->symbol });
		}
		bytes_skip(&code, cpu->plt_alignment);
		place.address += cpu->plt_alignment;
	}
}

static const struct slots *slots_of(struct object *program)
{
	struct object_data *data = program->data;
	GElf_Shdr header;

	if (data->slots)
		return data->slots;
	data->slots = arena_new(data->arena, struct slots);
	for (Elf_Scn *at = NULL; (at = elf_file_next(data->file, at, &header));)
		if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
			add_slots(program, at, header.sh_link, data->slots);
	vec_sort(data->slots, compare_slots);
	return data->slots;
}

const char *program_slot_name(struct object *program, uint64_t address)
{
	const struct slots *slots = slots_of(program);
	const struct slot *slot = slots->n ? bsearch(&(struct slot){ .address = address }, slots->v,
						     slots->n, sizeof(*slot), compare_slots) :
					     NULL;

	return slot ? source_name(program->data->arena, slot->symbol) : NULL;
}

void find_plt_entries(struct object *program, struct plt_entries *entries)
{
	const struct elf_file *file = program->data->file;
	const struct slots *slots = slots_of(program);
	GElf_Shdr header;

	for (Elf_Scn *at = NULL; slots->n && (at = elf_file_next(file, at, &header));) {
		const char *name = elf_file_section_name(file, &header);

		if (header.sh_flags & SHF_EXECINSTR &&
		    (starts_with(name, ".plt") || streq(name, ".iplt")))
			add_entries(program, &header, slots, entries);
	}
}

void find_imports(struct object *program, struct strings *names)
{
	const struct elf_file *file = program->data->file;
	GElf_Shdr header;
	size_t table = elf_ndxscn(elf_file_section_of_type(file, SHT_DYNSYM, &header));
	const char *name;
	GElf_Sym symbol;

	for (size_t i = 1; table && (name = symbol_at_index(file, table, i, &symbol)); i++)
		if (symbol.st_shndx == SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) != STT_OBJECT)
			vec_push(program->data->arena, names, name);
}
