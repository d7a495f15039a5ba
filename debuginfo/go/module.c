// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the table by way of the runtime's own description of the program, its module data. Sections
 * would not do: a C linker may merge the table's into another, and none marks the inlined calls.
 */
#include "debuginfo/go/pclntab.h"
#include "debuginfo/object.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define MAX_HEADER_SIZE 256

/* Words of the module data. A slice takes three: its address, its length and its capacity. */
enum {
	MODULE_HEADER,
	MODULE_NAMES,
	MODULE_UNIT_FILES = MODULE_NAMES + 3,
	MODULE_FILES = MODULE_UNIT_FILES + 3,
	MODULE_SERIES = MODULE_FILES + 3,
	MODULE_FUNCTIONS = MODULE_SERIES + 3,
	MODULE_TEXT = 22,
	MODULE_TEXT_END,
	MODULE_FUNCTION_DATA_1_18 = 38,
	MODULE_FUNCTION_DATA_1_20 = 40,
};

/* Bytes of the table's header. Words follow. */
enum {
	HEADER_CODE_UNIT = 6,
	HEADER_WORD_SIZE,
	HEADER_WORDS,
};

enum {
	HEADER_N_FUNCTIONS,
	HEADER_NAMES_OFFSET = 3,
};

struct words {
	const struct elf_file *file;
	struct bytes bytes;
	unsigned int size;
};

static uint64_t word(const struct words *words, size_t index)
{
	return bytes_number(words->bytes, index * words->size, words->size);
}

static struct bytes slice(const struct words *module, size_t index, size_t item_size)
{
	return bytes_part(elf_file_at(module->file, word(module, index)), 0,
			  word(module, index + 1) * item_size);
}

/* With this, each string that starts in it ends in it. */
static struct bytes up_to_last_nul(struct bytes strings)
{
	while (strings.size && strings.data[strings.size - 1])
		strings.size--;
	return strings;
}

static bool read_module(const struct words *module, struct go_table *table)
{
	const uint64_t names_offset = word(module, MODULE_NAMES) - word(module, MODULE_HEADER);
	struct words header = *module;
	uint32_t magic;

	if (!names_offset || names_offset > MAX_HEADER_SIZE)
		return false;
	header.bytes = elf_file_at(module->file, word(module, MODULE_HEADER));
	magic = bytes_number(header.bytes, 0, sizeof(magic));
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) ||
	    bytes_number(header.bytes, HEADER_WORD_SIZE, 1) != module->size)
		return false;
	*table = (struct go_table){
		.names = up_to_last_nul(slice(module, MODULE_NAMES, 1)),
		.unit_files = slice(module, MODULE_UNIT_FILES, sizeof(uint32_t)),
		.files = up_to_last_nul(slice(module, MODULE_FILES, 1)),
		.series = slice(module, MODULE_SERIES, 1),
		.functions = slice(module, MODULE_FUNCTIONS, 1),
		.function_data =
			elf_file_at(module->file,
				    word(module, magic == MAGIC_1_18 ? MODULE_FUNCTION_DATA_1_18 :
								       MODULE_FUNCTION_DATA_1_20)),
		.text = word(module, MODULE_TEXT),
		.text_end = word(module, MODULE_TEXT_END),
		.code_unit = bytes_number(header.bytes, HEADER_CODE_UNIT, 1),
		.is_before_1_20 = magic == MAGIC_1_18,
	};
	bytes_skip(&header.bytes, HEADER_WORDS);
	table->n_functions = word(&header, HEADER_N_FUNCTIONS);
	return word(&header, HEADER_NAMES_OFFSET) == names_offset &&
	       table->n_functions < table->functions.size / sizeof(uint64_t);
}

/* Not every linker also writes a relative address to its place in the file. */
static void relocate(const struct words *words, char *copy, uint64_t address)
{
	GElf_Shdr header;
	GElf_Rela entry;

	for (Elf_Scn *at = NULL; (at = elf_file_next(words->file, at, &header));) {
		Elf_Data *data = header.sh_type == SHT_RELA ? elf_getdata(at, NULL) : NULL;

		for (int i = 0; data && gelf_getrela(data, i, &entry); i++)
			if (!GELF_R_SYM(entry.r_info) &&
			    bytes_hold(words->bytes, entry.r_offset - address, words->size))
				memcpy(copy + (entry.r_offset - address), &entry.r_addend,
				       words->size);
	}
}

static bool search_segment(const struct object *program, uint64_t address, struct go_table *table)
{
	const struct elf_file *file = program->data->file;
	struct words rest = { file, elf_file_at(file, address), program->pointer_size };
	STRBUF(copy);

	if (file->header.e_type == ET_DYN && rest.bytes.size) {
		strbuf_add(&copy, rest.bytes.data, rest.bytes.size);
		relocate(&rest, copy.data, address);
		rest.bytes = strbuf_bytes(&copy);
	}
	for (; rest.bytes.size; bytes_skip(&rest.bytes, rest.size))
		if (read_module(&rest, table))
			return true;
	return false;
}

const struct go_table *object_go_table(struct object *object)
{
	struct object_data *data = object->data;
	struct go_table table;
	GElf_Phdr segment;

	if (!object->is_go || data->go_table_sought)
		return data->go_table;
	data->go_table_sought = true;
	for (int i = 0;
	     !data->go_table && elf_file_next_segment(data->file, PT_LOAD, &i, &segment);)
		if (segment.p_flags & PF_W &&
		    search_segment(object, ROUND_UP(segment.p_vaddr, object->pointer_size), &table))
			data->go_table = arena_memdup(data->arena, &table, sizeof(table));
	return data->go_table;
}
