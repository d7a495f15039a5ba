// SPDX-License-Identifier: GPL-2.0
#include "console/format/sheet.h"

#include <inttypes.h>

#include "lib/utf8.h"

#define GAP 2
/* A longer cell loses its middle, unless it is the last of its row. */
#define MAX_COLUMN_WIDTH 72
#define ELLIPSIS "..."

struct sheet_column {
	bool to_left;
	size_t width;
};

void sheet_deinit(struct sheet *sheet)
{
	arena_deinit(&sheet->arena);
}

size_t add_printable(struct strbuf *out, const char *text)
{
	size_t width = 0;

	while (*text)
		width += utf8_show(out, &text);
	return width;
}

static size_t width_of(const char *text)
{
	STRBUF(unused);

	return add_printable(&unused, text);
}

void sheet_headings(struct sheet *sheet, const char *headings)
{
	char *rest = arena_strdup(&sheet->arena, headings), *heading;

	while ((heading = strsep(&rest, "|"))) {
		bool to_left = *heading == '<';

		vec_push(&sheet->arena, &sheet->columns, { to_left, strlen(heading + to_left) });
		vec_push(&sheet->arena, &sheet->cells, heading + to_left);
	}
}

/* The start and the end of a C++ name say most. */
static const char *shortened(struct arena *arena, const char *text)
{
	size_t left = width_of(text), room = MAX_COLUMN_WIDTH - strlen(ELLIPSIS), used = 0;
	STRBUF(kept);
	STRBUF(dropped);

	if (left <= MAX_COLUMN_WIDTH)
		return text;
	while (used < room / 2)
		used += utf8_show(&kept, &text);
	for (left -= used; left > room - used;)
		left -= utf8_show(&dropped, &text);
	return arena_printf(arena, "%s" ELLIPSIS "%s", kept.data, text);
}

void sheet_cell(struct sheet *sheet, const char *format, ...)
{
	struct sheet_column *column = &sheet->columns.v[sheet->cells.n % sheet->columns.n];
	const char *text;
	va_list args;

	va_start(args, format);
	text = arena_vprintf(&sheet->arena, format, args);
	va_end(args);
	if (!sheet->keeps_all && column != &vec_last(&sheet->columns))
		text = shortened(&sheet->arena, text);
	vec_push(&sheet->arena, &sheet->cells, text);
	column->width =
		MAX(column->width,
		    column == &vec_last(&sheet->columns) && column->to_left ? 0 : width_of(text));
}

void sheet_number(struct sheet *sheet, uint64_t number)
{
	sheet_cell(sheet, "%" PRIu64, number);
}

void sheet_time(struct sheet *sheet, uint64_t ns)
{
	sheet_cell(sheet, "%s", time_text(&sheet->arena, ns));
}

const char *time_text(struct arena *arena, uint64_t ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = (double)ns;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1000;
	return arena_printf(arena, "%.*f %s", unit ? (value < 9.995) + (value < 99.95) : 0, value,
			    units[unit]);
}

const char *bytes_text(struct arena *arena, uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	double value = (double)bytes;
	size_t unit = 0;

	for (; value >= 1023.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1024;
	return arena_printf(arena, "%.*f %s", unit ? (value < 9.995) + (value < 99.95) : 0, value,
			    units[unit]);
}

const char *change_text(struct arena *arena, double before, double after)
{
	if (before == after)
		return "0.0%";
	if (!before || !after)
		return after ? "new" : "gone";
	return arena_printf(arena, "%+.1f%%",
			    100 * (after - before) / (before < 0 ? -before : before));
}

static void print_row(const struct sheet *sheet, const char *const *cells, size_t width,
		      struct strbuf *out)
{
	size_t used = 0;
	STRBUF(line);

	vec_each(column, &sheet->columns) {
		size_t padding = column.width - MIN(column.width, width_of(cells[column_index]));

		strbuf_repeat(&line, ' ', column.to_left ? 0 : padding);
		strbuf_adds(&line, cells[column_index]);
		strbuf_repeat(&line, ' ', (column.to_left ? padding : 0) + GAP);
	}
	while (line.len && line.data[line.len - 1] == ' ')
		strbuf_set_len(&line, line.len - 1);
	for (const char *text = strbuf_str(&line); *text && (!width || used + 1 < width);)
		used += utf8_show(out, &text);
	strbuf_addc(out, '\n');
}

void sheet_print(const struct sheet *sheet, size_t width, struct strbuf *out)
{
	for (uint32_t i = 0; i + sheet->columns.n <= sheet->cells.n; i += sheet->columns.n)
		print_row(sheet, sheet->cells.v + i, width, out);
}
