// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/code/folded.h"

#include "debuginfo/dwarf/die.h"
#include "debuginfo/dwarf/dwarf_file.h"
#include "debuginfo/names.h"
#include "debuginfo/object.h"

/* A name must fit a string of the script's. */
#define MAX_NAME_SIZE 900

static bool has_own_definition(const struct catalog *index, const char *name, uint64_t address)
{
	struct catalog_range range = catalog_named(index, name);
	const struct index_row *row;

	while ((row = catalog_next(&range)))
		if (row->kind == INDEX_CODELESS ||
		    (row->kind == INDEX_FUNCTION && row->address == address))
			return true;
	return false;
}

/* Libraries are full of aliases. In a program, one starts with an underscore as a rule. */
static bool is_function_of_its_own(struct object *object, const struct symtab_entry *symbol,
				   const char *name)
{
	const struct catalog *index = symbol->weak ? NULL : object_index_if_any(object);
	const struct index_row *row =
		index ? index_function_from(index, symbol->address, name) : NULL;
	struct failure ignored;
	Dwarf_Die die;

	/* An assembler describes each name of a function as if it were another. */
	if (row)
		return !object_die(object, row->die, &die, &ignored) &&
		       !die_is_from_assembly(&die) &&
		       has_own_definition(index, name, symbol->address);
	return !symbol->weak && object->kind == OBJECT_PROGRAM && !object->is_library &&
	       !object->is_go && name[0] != '_';
}

/* The variants of a constructor have one signature, and so are one function. */
static void add_if_distinct(struct object *object, const struct symtab_entry *symbol,
			    struct table *seen, struct symbols *functions)
{
	struct arena *arena = object->data->arena;
	const char *raw = symtab_name(object_symtab(object), symbol);
	const char *name = source_signature(arena, raw) ?: source_name(arena, raw);

	if (table_get(seen, name) ||
	    (!is_mangled(raw) && !is_function_of_its_own(object, symbol, name)))
		return;
	table_set(arena, seen, name, seen);
	vec_push(arena, functions, symbol);
}

struct symbols folded_functions(struct object *object, const struct symtab_entry *symbol)
{
	const struct symtab *symtab = object_symtab(object);
	const struct symtab_entry *first = symtab_before(symtab, symbol->address), *end = first;
	struct symbols functions = {};
	struct table seen = {};

	while (end < symtab_end(symtab) && end->address == symbol->address)
		end++;
	for (const struct symtab_entry *at = first; end - first > 1 && at < end; at++)
		if (at->kind == SYMBOL_FUNCTION)
			add_if_distinct(object, at, &seen, &functions);
	return functions.n > 1 ? functions : (struct symbols){};
}

const char *folded_name(struct object *object, const struct symbols *functions)
{
	struct arena *arena = object->data->arena;
	struct table names = {};
	STRBUF(text);

	vec_each(symbol, functions)
		table_set(arena, &names,
			  source_name(arena, symtab_name(object_symtab(object), symbol)), &names);
	table_each(name, &names) {
		if (name_index && text.len + strlen(name.key) > MAX_NAME_SIZE) {
			strbuf_addf(&text, " or %u more", names.entries.n - name_index);
			break;
		}
		strbuf_addf(&text, "%s%s", name_index ? " or " : "", name.key);
	}
	return names.entries.n > 1 ? strbuf_copy(&text, arena) : NULL;
}
