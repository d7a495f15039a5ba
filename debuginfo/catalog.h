/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A table of named rows without pointers, so that it can be kept in the cache and mapped back at no
 * cost. Each row starts with a uint32_t, the offset of its name among the strings.
 */
#ifndef SONDE_DEBUGINFO_CATALOG_H
#define SONDE_DEBUGINFO_CATALOG_H

#include "lib/failure.h"
#include "lib/strbuf.h"

struct debuginfo;

struct catalog {
	uint32_t n_rows, row_size, strings_size;
	const char *rows;
	const uint32_t *by_name;
	const char *strings;
};

struct catalog_draft {
	uint32_t row_size;
	struct strbuf rows, strings;
};

#define CATALOG_DRAFT(name, row_type) \
	struct catalog_draft name __cleanup(catalog_draft_deinit) = { .row_size = sizeof(row_type) }

void catalog_draft_deinit(struct catalog_draft *draft);

/* Returns the offset of a new string. 0 is the empty one. */
uint32_t catalog_add_string(struct catalog_draft *draft, const char *s, size_t len);
void catalog_add_row(struct catalog_draft *draft, const void *row);
void catalog_finish(struct catalog_draft *draft, struct arena *arena, struct catalog *catalog);

int catalog_save(const struct catalog *catalog, const char *folder, const char *name,
		 struct failure *why);
int catalog_load(struct debuginfo *debuginfo, const char *folder, const char *name,
		 struct catalog *catalog, struct failure *why);

static inline const void *catalog_row(const struct catalog *catalog, uint32_t index)
{
	return catalog->rows + (size_t)index * catalog->row_size;
}

static inline const char *catalog_string(const struct catalog *catalog, uint32_t offset)
{
	return catalog->strings + offset;
}

/* Rows in order of name, then of position. */
struct catalog_range {
	const struct catalog *catalog;
	const uint32_t *indexes;
	uint32_t count;
};

struct catalog_range catalog_named(const struct catalog *catalog, const char *name);
struct catalog_range catalog_prefixed(const struct catalog *catalog, const char *prefix,
				      size_t len);

/* Takes the first row out of a range. Returns NULL when it is empty. */
const void *catalog_next(struct catalog_range *range);

#endif
