/* SPDX-License-Identifier: GPL-2.0 */
/* Text in columns, safe to show on a terminal whatever the names in it are. */
#ifndef SONDE_CONSOLE_FORMAT_SHEET_H
#define SONDE_CONSOLE_FORMAT_SHEET_H

#include "lib/strbuf.h"
#include "lib/vec.h"

struct sheet {
	struct arena arena;
	struct strings cells;
	VEC(struct sheet_column) columns;
	bool keeps_all; /* of each cell, however wide that makes its column */
};

/* Declares one that is freed at scope exit. */
#define SHEET(name) struct sheet name __cleanup(sheet_deinit) = {}

void sheet_deinit(struct sheet *sheet);

/* The headings, between bars. A '<' before one aligns its column to the left. */
void sheet_headings(struct sheet *sheet, const char *headings);

/* Cells go from left to right, and on in the next row. */
void sheet_cell(struct sheet *sheet, const char *format, ...) __printf(2, 3);
void sheet_number(struct sheet *sheet, uint64_t number);
void sheet_time(struct sheet *sheet, uint64_t ns);

/* A width that is not 0 cuts the lines there. */
void sheet_print(const struct sheet *sheet, size_t width, struct strbuf *out);

/* Three digits and a unit, as in "12.5 ms". */
const char *time_text(struct arena *arena, uint64_t ns);
/* Likewise, as in "12.5 MiB". */
const char *bytes_text(struct arena *arena, uint64_t bytes);
/* As in "+12.5%"; or "new", or "gone". */
const char *change_text(struct arena *arena, double before, double after);
/* Appends text with ? for what is not printable. Returns its width. */
size_t add_printable(struct strbuf *out, const char *text);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif
