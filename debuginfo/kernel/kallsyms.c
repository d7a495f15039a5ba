// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/kernel/kallsyms.h"

#include <ctype.h>
#include <stdio.h>

#include "debuginfo/kernel/kernel_compat.h"

#define N_TOKENS 256
#define SYMBOLS_PER_MARKER 256
#define MIN_SYMBOLS 1000
#define MAX_SYMBOLS 4000000

/* Offsets into the read-only data. */
struct tables {
	struct bytes data;
	size_t align;
	size_t tokens, token_index;
	size_t count_at, names;
	uint32_t count;
	struct address_table addresses;
};

static bool is_marker(const char *name)
{
	static const char *const edges[] = { "_text", "_stext", "_etext", "_sinittext",
					     "_einittext" };

	for (size_t i = 0; i < ARRAY_SIZE(edges); i++)
		if (streq(name, edges[i]))
			return true;
	return function_after_padding(name) || name[0] == '.' ||
	       (starts_with(name, "__") &&
		(ends_with(name, "_text_start") || ends_with(name, "_text_end") ||
		 starts_with(name, "__indirect_thunk_")));
}

struct symtab_entry kallsyms_row(struct catalog_draft *draft, uint64_t address, char type,
				 const char *name)
{
	struct symtab_entry row = { .name = catalog_add_string(draft, name, strlen(name)),
				    .address = address,
				    .kind = SYMBOL_DATA,
				    .global = isupper((uint8_t)type) != 0 };

	if (strchr("tTwW", type))
		row.kind = is_marker(name) ? SYMBOL_MARKER : SYMBOL_FUNCTION;
	return row;
}

static void add_symbol(struct catalog_draft *draft, uint64_t address, char type, const char *name)
{
	struct symtab_entry row;

	if (!*name || starts_with(name, "__crc_"))
		return;
	row = kallsyms_row(draft, address, type, name);
	catalog_add_row(draft, &row);
}

static size_t token_offset(const struct tables *tables, unsigned int token)
{
	return bytes_number(tables->data, tables->token_index + 2 * (size_t)token, 2);
}

static size_t skip_string(struct bytes data, size_t at)
{
	return at < data.size ? at + strnlen(data.data + at, data.size - at) + 1 : at;
}

/* Checks that the token '0' is here, by the index that must follow the tokens. */
static bool place_tokens(struct tables *tables, size_t zero)
{
	size_t at = zero;

	for (unsigned int token = '0'; token < N_TOKENS; token++)
		at = skip_string(tables->data, at);
	tables->token_index = ROUND_UP(at, tables->align);
	if (tables->token_index >= tables->data.size || token_offset(tables, '0') > zero)
		return false;
	at = tables->tokens = zero - token_offset(tables, '0');
	for (unsigned int token = 0; token < N_TOKENS; token++) {
		if (at != tables->tokens + token_offset(tables, token))
			return false;
		at = skip_string(tables->data, at);
	}
	return true;
}

/* A character that occurs in names is its own token, so the digits stand in a row. */
static bool find_tokens(struct tables *tables)
{
	static const char digits[] = { '0', 0, '1', 0, '2', 0, '3', 0, '4', 0,
				       '5', 0, '6', 0, '7', 0, '8', 0, '9', 0 };
	const char *start = tables->data.data, *end = start + tables->data.size;

	for (const char *at = start; (at = memmem(at, end - at, digits, sizeof(digits))); at++)
		if (place_tokens(tables, at - start))
			return true;
	return false;
}

static const char *token_at(const struct tables *tables, size_t at)
{
	return tables->data.data + tables->tokens +
	       token_offset(tables, bytes_number(tables->data, at, 1));
}

/* Reads how many tokens a name has, which takes one or two bytes. */
static size_t read_length(const struct tables *tables, size_t *at)
{
	size_t len = bytes_number(tables->data, (*at)++, 1);

	return len & 0x80 ? (len & 0x7f) | bytes_number(tables->data, (*at)++, 1) << 7 : len;
}

/* Checks that the count is here: as many names follow, then markers that point into them. */
static bool place_names(struct tables *tables, size_t count_at)
{
	size_t at = count_at + tables->align, second_marker = 0;

	tables->count_at = count_at;
	tables->names = at;
	tables->count = bytes_number(tables->data, count_at, 4);
	if (tables->count < MIN_SYMBOLS || tables->count > MAX_SYMBOLS)
		return false;
	for (uint32_t i = 0; i < tables->count; i++) {
		size_t len;

		if (i == SYMBOLS_PER_MARKER)
			second_marker = at - tables->names;
		len = read_length(tables, &at);
		if (!len || at + len > tables->tokens || !isalpha((uint8_t)*token_at(tables, at)))
			return false;
		at += len;
	}
	return bytes_number(tables->data, ROUND_UP(at, tables->align), 8) == second_marker << 32;
}

static bool find_names(struct tables *tables)
{
	for (size_t at = tables->tokens; at >= tables->align;) {
		at -= tables->align;
		if (place_names(tables, at))
			return true;
	}
	return false;
}

static bool find_addresses(struct tables *tables)
{
	tables->addresses.count = tables->count;
	return address_table_find(&tables->addresses, tables->count_at,
				  tables->token_index + 2 * (size_t)N_TOKENS);
}

static bool find_tables(struct tables *tables)
{
	for (tables->align = 8; tables->align >= 4; tables->align /= 2)
		if (find_tokens(tables) && find_names(tables) && find_addresses(tables))
			return true;
	return false;
}

bool kallsyms_from_tables(struct bytes rodata, uint64_t address, struct catalog_draft *draft)
{
	struct tables tables = { .data = rodata, .addresses = { rodata, address } };
	STRBUF(name);

	if (!rodata.size || !find_tables(&tables))
		return false;
	for (size_t i = 0, at = tables.names; i < tables.count; i++) {
		for (size_t len = read_length(&tables, &at); len; len--)
			strbuf_adds(&name, token_at(&tables, at++));
		add_symbol(draft, address_table_get(&tables.addresses, i), *strbuf_str(&name),
			   strbuf_str(&name) + 1);
		strbuf_set_len(&name, 0);
	}
	return true;
}

bool kallsyms_from_symtab(const struct elf_file *vmlinux, struct catalog_draft *draft)
{
	GElf_Shdr header, home;
	Elf_Data *data = elf_getdata(elf_file_section_of_type(vmlinux, SHT_SYMTAB, &header), NULL);
	GElf_Sym symbol;

	for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(vmlinux->elf, header.sh_link, symbol.st_name);
		char type;

		if (!name || symbol.st_shndx == SHN_UNDEF ||
		    !gelf_getshdr(elf_getscn(vmlinux->elf, symbol.st_shndx), &home) ||
		    !(home.sh_flags & SHF_ALLOC))
			continue;
		type = home.sh_flags & SHF_EXECINSTR ? 't' : 'd';
		add_symbol(draft, symbol.st_value,
			   GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? type : toupper(type), name);
	}
	return draft->rows.len;
}

bool kallsyms_parse_line(char *text, struct kallsyms_line *line)
{
	char *rest, *module;

	line->address = strtoull(text, &rest, 16);
	if (strlen(rest) < 4 || rest[0] != ' ' || rest[2] != ' ')
		return false;
	line->type = rest[1];
	rest += 3;
	line->name = strsep(&rest, "\t\n");
	module = rest && *rest == '[' ? rest + 1 : NULL;
	line->module = strsep(&module, "]");
	return true;
}

bool kallsyms_from_text(FILE *in, struct catalog_draft *draft, bool *hidden)
{
	autofree char *line = NULL;
	size_t room = 0, count = 0;
	bool any_address = false;

	if (!in)
		return false;
	while (getline(&line, &room, in) > 0) {
		struct kallsyms_line symbol;

		if (!kallsyms_parse_line(line, &symbol) || symbol.module)
			continue;
		any_address |= symbol.address != 0;
		count++;
		if (!any_address && strchr("tTwW", symbol.type))
			*hidden = true;
		add_symbol(draft, *hidden ? KERNEL_HALF + count : symbol.address, symbol.type,
			   symbol.name);
	}
	fclose(in);
	/* Some distributions ship a System.map that only says where the real one is. */
	if (count < MIN_SYMBOLS && draft->rows.len)
		strbuf_set_len(&draft->rows, 0);
	return count >= MIN_SYMBOLS;
}
