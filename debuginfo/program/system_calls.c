// SPDX-License-Identifier: GPL-2.0
/* Where a program's own code enters the kernel. Only known functions are taken for code. */
#include "debuginfo/code/code.h"
#include "debuginfo/object.h"
#include "debuginfo/program/program.h"

static bool loads_number(const struct object *program, struct bytes code, uint32_t number)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct addresses loaded = {};

	cpu_code(program->cpu)->loaded_addresses(code, 0, true, &arena, &loaded);
	vec_each(value, &loaded)
		if (value == number)
			return true;
	return false;
}

static void add_calls(struct object *program, struct bytes code, uint64_t start,
		      struct places *places)
{
	const char *call = cpu_code(program->cpu)->system_call;
	struct arena arena __cleanup(arena_deinit) = {};
	struct instructions instructions = {};

	decode_code(program, code, start, &arena, &instructions);
	vec_each_ref(at, &instructions)
		if (at->size == strlen(call) && !memcmp(at->bytes, call, at->size))
			vec_push(program->data->arena, places,
				 { .object = program,
				   .kind = PLACE_STATEMENT,
				   .function = "",
				   .address = at->address });
}

/* A static program may have no index of its unwind rules. */
static bool find_extent(struct object *program, uint64_t address, uint64_t *start, uint64_t *end)
{
	const struct symtab_entry *symbol;

	if (program_function_at(program, address, start, end))
		return true;
	symbol = symtab_at(object_symtab(program), address);
	if (!symbol || !symtab_is_code(symbol))
		return false;
	*start = symbol->address;
	*end = symbol->address + symbol->size;
	return address < *end;
}

void find_system_calls(struct object *program, uint32_t number, struct places *places)
{
	const struct elf_file *file = program->data->file;
	const char *call = cpu_code(program->cpu)->system_call, *found;
	uint64_t start, end;
	GElf_Shdr text;

	if (!elf_file_section(file, ".text", &text))
		return;
	for (uint64_t at = text.sh_addr; at - text.sh_addr < text.sh_size;) {
		struct bytes code = elf_file_at(file, at);

		found = code.size ? memmem(code.data, code.size, call, strlen(call)) : NULL;
		if (!found)
			return;
		at += found - code.data;
		if (at - text.sh_addr >= text.sh_size || !find_extent(program, at++, &start, &end))
			continue;
		code = elf_file_at(file, start);
		code.size = MIN(code.size, end - start);
		if (loads_number(program, code, number))
			add_calls(program, code, start, places);
		at = end;
	}
}
