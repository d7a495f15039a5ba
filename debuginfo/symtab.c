// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/symtab.h"

#include <ctype.h>

#include "debuginfo/names.h"

struct namesakes symtab_namesakes(const struct symtab *symtab, const char *name)
{
	size_t len = strlen(name);

	return (struct namesakes){ symtab, catalog_prefixed(&symtab->catalog, name, len), len };
}

/* gcc gives a number to each static variable within a function, which nothing outside can name. */
static bool is_renamed(const struct symtab_entry *symbol, const char *name, size_t len)
{
	return stem_length(name) == len && clone_kind(name) == CLONE_RENAMED &&
	       (symtab_is_code(symbol) || !isdigit((uint8_t)name[len + 1]));
}

const struct symtab_entry *namesakes_next(struct namesakes *namesakes)
{
	const struct symtab_entry *symbol;

	while ((symbol = catalog_next(&namesakes->range))) {
		const char *name = symtab_name(namesakes->symtab, symbol);

		if ((uint8_t)name[namesakes->len] > '.')
			break;
		if (!name[namesakes->len] || is_renamed(symbol, name, namesakes->len))
			return symbol;
	}
	return NULL;
}

/* LTO makes a static symbol global as it renames it, so those come last. */
const struct symtab_entry *symtab_find(const struct symtab *symtab, const char *name)
{
	struct namesakes namesakes = symtab_namesakes(symtab, name);
	const struct symtab_entry *found = NULL, *symbol;

	while ((symbol = namesakes_next(&namesakes)))
		if (!found ||
		    (symbol->global > found->global && streq(symtab_name(symtab, symbol), name)))
			found = symbol;
	return found;
}

unsigned int symtab_count(const struct symtab *symtab, const char *name, bool code)
{
	struct namesakes namesakes = symtab_namesakes(symtab, name);
	const struct symtab_entry *first = NULL, *symbol;
	unsigned int count = 0;

	while ((symbol = namesakes_next(&namesakes))) {
		if (symtab_is_code(symbol) != code || (first && symbol->address == first->address))
			continue;
		first = first ?: symbol;
		count++;
	}
	return count;
}

/* The first symbol at or above an address, or the end. */
static const struct symtab_entry *first_from(const struct symtab *symtab, uint64_t address)
{
	const struct symtab_entry *rows = symtab_begin(symtab);

	return rows + COUNT_PASSING(i, symtab->catalog.n_rows, rows[i].address < address);
}

const struct symtab_entry *symtab_before(const struct symtab *symtab, uint64_t address)
{
	const struct symtab_entry *next = first_from(symtab, address);

	if (next < symtab_end(symtab) && next->address == address)
		return next;
	return next > symtab_begin(symtab) ? first_from(symtab, next[-1].address) : NULL;
}

const struct symtab_entry *symtab_at(const struct symtab *symtab, uint64_t address)
{
	const struct symtab_entry *at = symtab_before(symtab, address), *best = NULL;

	for (; at && at < symtab_end(symtab) && at->address <= address; at++)
		if (at->kind != SYMBOL_MARKER && address - at->address < MAX(at->size, 1) &&
		    (!best || symtab_prefers(symtab, at, best)))
			best = at;
	return best;
}

static size_t obscurity(const struct symtab *symtab, const struct symtab_entry *symbol)
{
	const char *name = symtab_name(symtab, symbol);

	if (streq(name, "init_module") || streq(name, "cleanup_module"))
		return SIZE_MAX;
	return (symbol->global ? 0 : 1 << 24) + (strspn(name, "_") << 16) + strlen(name);
}

bool symtab_prefers(const struct symtab *symtab, const struct symtab_entry *a,
		    const struct symtab_entry *b)
{
	return obscurity(symtab, a) < obscurity(symtab, b);
}

/* Of two rows for one symbol, the one with a version comes first. */
static int compare_symbols(const void *a, const void *b, void *strings)
{
	const struct symtab_entry *left = a, *right = b;

	if (left->address != right->address)
		return COMPARE(left->address, right->address);
	return strcmp((char *)strings + left->name, (char *)strings + right->name) ?:
		       !left->version - !right->version;
}

void symtab_finish(struct catalog_draft *draft, struct arena *arena, struct symtab *symtab)
{
	struct symtab_entry *rows = (struct symtab_entry *)draft->rows.data;
	size_t count = draft->rows.len / sizeof(*rows), kept = 1;
	char *strings = draft->strings.data;

	if (count) {
		qsort_r(rows, count, sizeof(*rows), compare_symbols, strings);
		for (size_t i = 1; i < count; i++)
			if (rows[i].address != rows[kept - 1].address ||
			    !streq(strings + rows[i].name, strings + rows[kept - 1].name))
				rows[kept++] = rows[i];
		strbuf_set_len(&draft->rows, kept * sizeof(*rows));
	}
	catalog_finish(draft, arena, &symtab->catalog);
}

void symtab_set_sizes(struct symtab *symtab)
{
	const struct symtab_entry *next = symtab_begin(symtab), *end = symtab_end(symtab);

	for (const struct symtab_entry *at = next; at < end; at++) {
		while (next < end && next->address == at->address)
			next++;
		if (next < end && next->section == at->section)
			symtab_edit(at)->size = MIN(next->address - at->address, UINT32_MAX);
	}
}

void symtab_ban(struct symtab *symtab, uint64_t start, uint64_t end, enum symtab_ban_reason ban)
{
	for (const struct symtab_entry *at = first_from(symtab, start);
	     at < symtab_end(symtab) && at->address < end; at++)
		symtab_edit(at)->ban = ban;
}

void symtab_mark_exports(struct symtab *symtab)
{
	static const char prefix[] = "__ksymtab_";
	struct catalog_range range = catalog_prefixed(&symtab->catalog, prefix, strlen(prefix));
	const struct symtab_entry *export;

	/* A kernel without CONFIG_KALLSYMS_ALL does not say, which leaves the global ones. */
	for (const struct symtab_entry *at = symtab_begin(symtab); at < symtab_end(symtab); at++)
		symtab_edit(at)->exported = !range.count && at->global;
	while ((export = catalog_next(&range))) {
		const struct symtab_entry *symbol =
			symtab_find(symtab, symtab_name(symtab, export) + strlen(prefix));

		if (symbol)
			symtab_edit(symbol)->exported = true;
	}
}
