// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/catalog.h"

#include <fcntl.h>

#include "debuginfo/object.h"
#include "lib/file.h"

/* The rows, the index and the strings follow it in a file. */
struct catalog_header {
	uint32_t n_rows, row_size, strings_size, padding;
};

void catalog_draft_deinit(struct catalog_draft *draft)
{
	strbuf_deinit(&draft->rows);
	strbuf_deinit(&draft->strings);
}

uint32_t catalog_add_string(struct catalog_draft *draft, const char *s, size_t len)
{
	uint32_t offset;

	if (!len)
		return 0;
	strbuf_addc(&draft->strings, '\0');
	offset = draft->strings.len;
	strbuf_add(&draft->strings, s, len);
	return offset;
}

void catalog_add_row(struct catalog_draft *draft, const void *row)
{
	strbuf_add(&draft->rows, row, draft->row_size);
}

static const char *row_name(const struct catalog *catalog, uint32_t index)
{
	return catalog_string(catalog, *(const uint32_t *)catalog_row(catalog, index));
}

static int compare_names(const void *a, const void *b, void *catalog)
{
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

	return strcmp(row_name(catalog, left), row_name(catalog, right)) ?: COMPARE(left, right);
}

void catalog_finish(struct catalog_draft *draft, struct arena *arena, struct catalog *catalog)
{
	uint32_t n_rows = draft->rows.len / draft->row_size;
	uint32_t *by_name = arena_array(arena, uint32_t, n_rows + 1);

	*catalog = (struct catalog){
		.n_rows = n_rows,
		.row_size = draft->row_size,
		.strings_size = draft->strings.len + 1,
		.rows = arena_memdup(arena, strbuf_str(&draft->rows), draft->rows.len + 1),
		.by_name = by_name,
		.strings = arena_memdup(arena, strbuf_str(&draft->strings), draft->strings.len + 1),
	};
	for (uint32_t i = 0; i < n_rows; i++)
		by_name[i] = i;
	qsort_r(by_name, n_rows, sizeof(*by_name), compare_names, catalog);
}

int catalog_save(const struct catalog *catalog, const char *folder, const char *name,
		 struct failure *why)
{
	struct catalog_header header = { catalog->n_rows, catalog->row_size, catalog->strings_size,
					 0 };
	autofree char *path = xasprintf("%s/%s", folder, name);
	autoclose int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (fd < 0 || write_all(fd, &header, sizeof(header)) ||
	    write_all(fd, catalog->rows, (size_t)catalog->n_rows * catalog->row_size) ||
	    write_all(fd, catalog->by_name, catalog->n_rows * sizeof(uint32_t)) ||
	    write_all(fd, catalog->strings, catalog->strings_size))
		return fail_errno(why, "cannot write '%s'", path);
	return 0;
}

int catalog_load(struct debuginfo *debuginfo, const char *folder, const char *name,
		 struct catalog *catalog, struct failure *why)
{
	autofree char *path = xasprintf("%s/%s", folder, name);
	struct catalog_header header = {};
	size_t index_at, strings_at;
	struct bytes file;

	if (debuginfo_map(debuginfo, path, &file, why))
		return -1;
	memcpy(&header, file.data, MIN(sizeof(header), file.size));
	index_at = sizeof(header) + (size_t)header.n_rows * header.row_size;
	strings_at = index_at + header.n_rows * sizeof(uint32_t);
	if (strings_at + header.strings_size != file.size) {
		failure_set(why, "the cached file '%s' is damaged", path);
		return remedy(why, "remove '%s'", folder);
	}
	*catalog = (struct catalog){
		.n_rows = header.n_rows,
		.row_size = header.row_size,
		.strings_size = header.strings_size,
		.rows = file.data + sizeof(header),
		.by_name = (const uint32_t *)(file.data + index_at),
		.strings = file.data + strings_at,
	};
	return 0;
}

/* Counts the names that compare below the prefix or, if limit is 1, not above it. */
static uint32_t count_below(const struct catalog *catalog, const char *prefix, size_t len,
			    int limit)
{
	return COUNT_PASSING(i, catalog->n_rows,
			     strncmp(row_name(catalog, catalog->by_name[i]), prefix, len) < limit);
}

struct catalog_range catalog_prefixed(const struct catalog *catalog, const char *prefix, size_t len)
{
	uint32_t first = count_below(catalog, prefix, len, 0);

	return (struct catalog_range){ catalog, catalog->by_name + first,
				       count_below(catalog, prefix, len, 1) - first };
}

struct catalog_range catalog_named(const struct catalog *catalog, const char *name)
{
	return catalog_prefixed(catalog, name, strlen(name) + 1);
}

const void *catalog_next(struct catalog_range *range)
{
	if (!range->count)
		return NULL;
	range->count--;
	return catalog_row(range->catalog, *range->indexes++);
}
