// SPDX-License-Identifier: GPL-2.0
/* Names for code that has no symbol. Even a stripped file lists where its functions start. */
#include <dwarf.h>
#include <inttypes.h>

#include "debuginfo/cpu/code.h"
#include "debuginfo/object.h"
#include "debuginfo/program/program.h"

/* The index of the unwind rules, in the one encoding that linkers write. */
struct rules_index {
	uint8_t version, pointer_encoding, count_encoding, table_encoding;
	int32_t rules;
	uint32_t count;
	struct {
		int32_t start, rule; /* from the index itself */
	} table[];
};

static const struct rules_index *find_index(const struct elf_file *file, uint64_t *address)
{
	const struct rules_index *index;
	GElf_Phdr segment;
	struct bytes bytes;

	if (!elf_file_next_segment(file, PT_GNU_EH_FRAME, &(int){ 0 }, &segment))
		return NULL;
	*address = segment.p_vaddr;
	bytes = elf_file_at(file, segment.p_vaddr);
	index = (const void *)bytes.data;
	if (bytes.size < sizeof(*index) || (uintptr_t)index % _Alignof(struct rules_index) ||
	    (index->pointer_encoding & 7) != DW_EH_PE_udata4 ||
	    index->count_encoding != DW_EH_PE_udata4 ||
	    index->table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
	    index->count > (bytes.size - sizeof(*index)) / sizeof(*index->table))
		return NULL;
	return index;
}

/* How the unwind rules of a function start, in the one encoding that compilers write. */
struct rules_head {
	uint32_t size, common;
	int32_t start; /* from this field */
	uint32_t code_size;
};

bool program_function_at(struct object *program, uint64_t address, uint64_t *start, uint64_t *end)
{
	uint64_t base = 0, rules;
	const struct rules_index *index = find_index(program->data->file, &base);
	uint32_t low =
		COUNT_PASSING(i, index ? index->count : 0, base + index->table[i].start <= address);
	struct rules_head head;
	struct bytes bytes;

	if (!low)
		return false;
	rules = base + index->table[low - 1].rule;
	bytes = elf_file_at(program->data->file, rules);
	if (bytes.size < sizeof(head))
		return false;
	memcpy(&head, bytes.data, sizeof(head));
	*start = base + index->table[low - 1].start;
	*end = *start + head.code_size;
	return rules + offsetof(struct rules_head, start) + head.start == *start && address < *end;
}

const char *program_stub_name(struct object *program, uint64_t address)
{
	struct object_data *data = program->data;
	uint32_t count;

	if (!data->stubs) {
		data->stubs = arena_new(data->arena, struct plt_entries);
		find_plt_entries(program, data->stubs);
	}
	count = COUNT_PASSING(i, data->stubs->n, data->stubs->v[i].place.address <= address);
	if (!count || address - data->stubs->v[count - 1].place.address >=
			      cpu_code(program->cpu)->plt_alignment)
		return NULL;
	return data->stubs->v[count - 1].place.function;
}

const char *program_name_nameless(struct object *program, const char *file, uint64_t address)
{
	const char *stub = program_stub_name(program, address);
	uint64_t start, end;

	if (stub)
		return arena_printf(program->data->arena, "%s@plt", stub);
	if (program_function_at(program, address, &start, &end))
		return arena_printf(program->data->arena, "[%s+%#" PRIx64 "]", file, start);
	return arena_printf(program->data->arena, "[%s]", file);
}
