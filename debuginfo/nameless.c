// SPDX-License-Identifier: GPL-2.0
/* Names for code that has no symbol. Even a stripped file lists where its functions start. */
#include <dwarf.h>
#include <inttypes.h>

#include "debuginfo/cpu.h"
#include "debuginfo/object.h"
#include "debuginfo/program.h"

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
	GElf_Phdr segment = {};
	struct bytes bytes;

	for (int i = 0; segment.p_type != PT_GNU_EH_FRAME; i++)
		if (!gelf_getphdr(file->elf, i, &segment))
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

/* Returns 0 if it is not known. */
static uint64_t function_start(const struct elf_file *file, uint64_t address)
{
	uint64_t base = 0;
	const struct rules_index *index = find_index(file, &base);
	uint32_t low =
		COUNT_PASSING(i, index ? index->count : 0, base + index->table[i].start <= address);

	return low ? base + index->table[low - 1].start : 0;
}

static const struct plt_entry *stub_at(struct object *program, uint64_t address)
{
	struct object_data *data = program->data;
	const struct plt_entry *found = NULL;

	if (!data->stubs) {
		data->stubs = arena_new(data->arena, struct plt_entries);
		find_plt_entries(program, data->stubs);
	}
	vec_each_ref(stub, data->stubs)
		if (address - stub->place.address < cpu_plt_alignment)
			found = stub;
	return found;
}

const char *program_name_nameless(struct object *program, const char *file, uint64_t address)
{
	const struct plt_entry *stub = stub_at(program, address);
	uint64_t start = function_start(program->data->file, address);

	if (stub)
		return arena_printf(program->data->arena, "%s@plt", stub->place.function);
	if (start)
		return arena_printf(program->data->arena, "[%s+%#" PRIx64 "]", file, start);
	return arena_printf(program->data->arena, "[%s]", file);
}
