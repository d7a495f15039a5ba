// SPDX-License-Identifier: GPL-2.0
/*
 * pahole before 1.25 describes the first function that has a symbol's name, even one that is only
 * ever inlined, in another file. It lists each file's types and then its functions, so such a
 * description lies apart from those of the symbol's neighbours.
 */
#include "debuginfo/btf/btf.h"
#include "debuginfo/object.h"

#define NEIGHBOURS 4 /* on each side */

static bool are_of_one_file(const struct btf_file *btf, uint32_t a, uint32_t b)
{
	for (uint32_t id = MIN(a, b); id < MAX(a, b); id++) {
		unsigned int kind = btf_kind(btf_type(btf, id));

		if (kind != BTF_KIND_FUNC && kind != BTF_KIND_FUNC_PROTO &&
		    kind != BTF_KIND_DECL_TAG)
			return false;
	}
	return true;
}

/* Returns how many of the nearest functions in one direction BTF describes. */
static int find_neighbours(const struct btf_file *btf, const struct symtab_entry *symbol, int step,
			   uint32_t ids[NEIGHBOURS])
{
	const struct symtab *symtab = object_symtab(btf->object);
	const ptrdiff_t size = symtab_end(symtab) - symtab_begin(symtab);
	int count = 0;

	for (ptrdiff_t i = symbol - symtab_begin(symtab) + step;
	     i >= 0 && i < size && count < NEIGHBOURS; i += step) {
		const struct symtab_entry *at = symtab_begin(symtab) + i;
		struct catalog_range range = catalog_named(&btf->catalog, symtab_name(symtab, at));

		if (at->section != symbol->section)
			break;
		if (at->kind != SYMBOL_FUNCTION || at->address == symbol->address ||
		    symtab_count(symtab, symtab_name(symtab, at), true) > 1)
			continue;
		ids[count] = btf_next(btf, &range, BTF_KIND_FUNC);
		count += ids[count] != 0;
	}
	return count;
}

bool btf_may_describe_namesake(const struct btf_file *btf, uint32_t id,
			       const struct symtab_entry *symbol)
{
	bool borders_a_file = false;

	/* A global function is often described by its weak twin, whose type is the same. */
	if (symbol->global)
		return false;
	for (int step = -1; step <= 1; step += 2) {
		uint32_t ids[NEIGHBOURS];
		int count = find_neighbours(btf, symbol, step, ids);

		for (int i = 0; i < count; i++)
			if (are_of_one_file(btf, id, ids[i]))
				return false;
		/* Rarely used functions are gathered from all files, and so have no such
		 * neighbours. */
		borders_a_file |= count >= 3 && are_of_one_file(btf, ids[0], ids[1]) &&
				  are_of_one_file(btf, ids[1], ids[2]);
	}
	return borders_a_file;
}
