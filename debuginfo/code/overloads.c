// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/code/overloads.h"

#include "debuginfo/code/code.h"
#include "debuginfo/names.h"
#include "debuginfo/object.h"

static const char *raw_name(const struct place *place)
{
	return place->symbol ? symtab_name(object_symtab(place->object), place->symbol) : "";
}

static int rank_of(const struct place *place)
{
	return is_mangled(raw_name(place)) ? variant_rank(raw_name(place)) : 0;
}

/* Whether one of the symbols at an address is a variant of a function, of more than some rank. */
static bool is_inner_variant(const struct place *outer, uint64_t address, struct arena *scratch)
{
	const struct symtab *symtab = object_symtab(outer->object);
	const char *signature = source_signature(scratch, raw_name(outer));

	for (const struct symtab_entry *at = symtab_before(symtab, address);
	     signature && at && at < symtab_end(symtab) && at->address == address; at++) {
		const char *name = symtab_name(symtab, at);

		if (is_mangled(name) && variant_rank(name) > rank_of(outer) &&
		    streq(source_signature(scratch, name) ?: "", signature))
			return true;
	}
	return false;
}

static bool calls_inner_variant(const struct place *entry, struct arena *scratch)
{
	struct instructions code = {};

	decode_function(entry->object, entry->symbol, scratch, &code);
	vec_each(instruction, &code)
		if (instruction.target && instruction.target != entry->address &&
		    is_inner_variant(entry, instruction.target, scratch))
			return true;
	return false;
}

/* An inlined copy within a variant of its own is that variant's work. */
static bool is_counted_elsewhere(const struct place *place)
{
	struct arena scratch __cleanup(arena_deinit) = {};

	if (!rank_of(place))
		return false;
	if (place->kind == PLACE_ENTRY)
		return calls_inner_variant(place, &scratch);
	return streq(source_name(&scratch, raw_name(place)), place->function) &&
	       rank_of(place) == RANK_DELETING;
}

void drop_outer_variants(struct places *places, uint32_t first)
{
	uint32_t kept = first;

	for (uint32_t i = first; i < places->n; i++)
		if (!is_counted_elsewhere(&places->v[i]))
			places->v[kept++] = places->v[i];
	places->n = kept;
}

/* Of an inlined copy, the symbol is that of its caller. */
static bool is_const(const struct place *place)
{
	return place->kind == PLACE_ENTRY && starts_with(raw_name(place), "_ZNK");
}

void drop_const_overloads(struct places *places, uint32_t first, const char *pattern)
{
	uint32_t kept = first;
	bool has_other = false;

	for (uint32_t i = first; i < places->n; i++)
		has_other |= places->v[i].kind == PLACE_ENTRY && !is_const(&places->v[i]);
	if (!has_other || !ends_with(pattern, ")"))
		return;
	for (uint32_t i = first; i < places->n; i++)
		if (!is_const(&places->v[i]))
			places->v[kept++] = places->v[i];
	places->n = kept;
}
