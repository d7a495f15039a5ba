// SPDX-License-Identifier: GPL-2.0
/* A place that is given by a symbol and an offset. It takes the machine code, and no DWARF. */
#include <ctype.h>
#include <inttypes.h>

#include "debuginfo/code/code.h"
#include "debuginfo/dwarf/dwarf_file.h"
#include "debuginfo/names.h"
#include "debuginfo/object.h"

static bool parse_hex(const char **text, char before, uint64_t *number)
{
	char *end;

	if (**text != before || !starts_with(*text + 1, "0x") || !isxdigit((uint8_t)(*text)[3]))
		return false;
	*number = strtoull(*text + 1, &end, 16);
	*text = end;
	return true;
}

const struct code_offset *code_offset_parse(struct arena *arena, const char *text)
{
	const char *rest = text + strcspn(text, "+@");
	struct code_offset at = { .symbol = arena_strndup(arena, text, rest - text) };

	if (!*at.symbol || !parse_hex(&rest, '+', &at.offset))
		return NULL;
	parse_hex(&rest, '/', &at.size);
	if (starts_with(rest, " [") && ends_with(rest, "]"))
		at.module = arena_strndup(arena, rest + 2, strcspn(rest + 2, " ]"));
	else if (*rest)
		return NULL;
	return arena_memdup(arena, &at, sizeof(at));
}

/* The kernel counts the padding up to the next symbol, which a module's file does not. */
static bool has_size(const struct symtab *symtab, const struct symtab_entry *symbol, uint64_t size)
{
	const struct symtab_entry *next = symbol;

	while (next < symtab_end(symtab) && next->address == symbol->address)
		next++;
	return size >= symbol->size &&
	       (next == symtab_end(symtab) || next->section != symbol->section ||
		size <= next->address - symbol->address);
}

/* Leaves NULL if no function has the name. */
static int find_symbol(struct object *object, const struct code_offset *at,
		       const struct symtab_entry **found, struct failure *why)
{
	const struct symtab *symtab = object_symtab(object);
	struct catalog_range range = catalog_named(&symtab->catalog, at->symbol);
	const struct symtab_entry *symbol, *other = NULL;

	*found = NULL;
	while ((symbol = catalog_next(&range))) {
		if (!symtab_is_code(symbol))
			continue;
		if (at->size && !has_size(symtab, symbol, at->size)) {
			other = symbol;
		} else if (*found && (*found)->address != symbol->address) {
			failure_set(why, "%s has several functions named '%s'",
				    object_title(object), at->symbol);
			return at->size ? -1 :
					  remedy(why,
						 "add the size, as in \"%s+%#" PRIx64 "/%#" PRIx32
						 "\"",
						 at->symbol, at->offset, symbol->size);
		} else {
			*found = symbol;
		}
	}
	if (*found || !other)
		return 0;
	failure_set(why, "'%s' has %#" PRIx32 " bytes in %s, not %#" PRIx64, at->symbol,
		    other->size, object_title(object), at->size);
	return remedy(why, "the offset is of another build, where it means another instruction");
}

static int check_offset(struct object *object, const struct symtab_entry *symbol,
			const struct code_offset *at, struct failure *why)
{
	struct arena scratch __cleanup(arena_deinit) = {};
	struct instructions code = {};

	if (at->offset >= symbol->size)
		return fail(why, "'%s' has only %#" PRIx32 " bytes", at->symbol, symbol->size);
	decode_code(object, symbol_code(object, symbol), 0, &scratch, &code);
	vec_each(instruction, &code) {
		if (instruction.address == at->offset)
			return 0;
		if (instruction.address + instruction.size <= at->offset)
			continue;
		failure_set(why, "no instruction starts at %s+0x%" PRIx64, at->symbol, at->offset);
		return remedy(why, "that is within the one from +0x%" PRIx64 " to +0x%" PRIx64,
			      instruction.address, instruction.address + instruction.size);
	}
	failure_set(why, "cannot tell whether an instruction starts at %s+0x%" PRIx64, at->symbol,
		    at->offset);
	return remedy(why, code.n ? "some code before it is not understood" :
				    "that takes the file that holds its code");
}

int find_instruction(struct object *object, const struct code_offset *at, struct places *places,
		     struct failure *why)
{
	struct arena *arena = object->data->arena;
	const struct symtab_entry *symbol;
	struct place place, statement;
	struct failure ignored;

	if (find_symbol(object, at, &symbol, why))
		return -1;
	if (!symbol)
		return 0;
	if (check_offset(object, symbol, at, why))
		return -1;
	place = (struct place){
		.object = object,
		.kind = PLACE_STATEMENT,
		.function = source_name(arena, at->symbol),
		.address = symbol->address + at->offset,
		.symbol = symbol,
	};
	/* Only where a statement starts is DWARF sure to be right about the variables. */
	if (at->offset && object_index_if_any(object) &&
	    !find_statement_at(object, place.address, &statement, &ignored)) {
		place.file = statement.file;
		place.line = statement.line;
		place.die = statement.die;
	}
	vec_push(arena, places, place);
	return 0;
}
