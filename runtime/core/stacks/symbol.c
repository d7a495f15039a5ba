// SPDX-License-Identifier: GPL-2.0
/* The names and lines of addresses, for handlers. */
#include "runtime/core/stacks/symbol.h"

#include "runtime/core/search.h"
#include "runtime/core/stacks/bulk.h"

static const char *table_strings(const struct sonde_table_message *table)
{
	return (const char *)(table->rows + table->n_symbols + table->n_lines);
}

bool sonde_table_is_valid(const struct sonde_table_message *table)
{
	u64 n_rows, size = sizeof(*table);

	if (table->header.size < size)
		return false;
	n_rows = (u64)table->n_symbols + table->n_lines;
	size += n_rows * sizeof(*table->rows) + table->strings_size;
	if (ROUND_UP(size, 8) != table->header.size || !table->strings_size ||
	    table_strings(table)[table->strings_size - 1])
		return false;
	for (u64 i = 0; i < n_rows; i++)
		if (table->rows[i].text >= table->strings_size)
			return false;
	return true;
}

struct table_view {
	const struct sonde_table_row *symbols, *lines;
	u32 n_symbols, n_lines;
	const char *strings;
};

/* Empty if there is none. */
static struct table_view table_of(struct sonde_ctx *c, struct sonde_image *image)
{
	const struct sonde_table_message *table = image ? load_acquire(&image->table) : NULL;
	struct table_view view = {};

	if (table) {
		view.n_symbols = BULK(u32, &table->n_symbols);
		view.n_lines = BULK(u32, &table->n_lines);
		view.symbols = table->rows;
		view.lines = view.symbols + view.n_symbols;
		view.strings = (const char *)(view.lines + view.n_lines);
	} else if (image) {
		store_relaxed(&image->missed, true);
		sonde_lose(c, SONDE_LOST_SYMBOLS);
	}
	return view;
}

/* Finds the last row whose key is not above this one. */
static bool find_row(const struct sonde_table_row *rows, u32 count, u64 key,
		     struct sonde_table_row *row)
{
	u32 low = COUNT_PASSING(i, count, BULK(u64, &rows[i].key) <= key);

	if (low)
		bulk_copy(row, &rows[low - 1], sizeof(*row));
	return low;
}

static void find_symbol(struct sonde_ctx *c, u64 address, u32 layer,
			const struct sonde_locator *locator, struct sonde_spot *spot)
{
	struct sonde_table_row row;
	struct table_view table;

	*spot = (struct sonde_spot){};
	locator->locate(c, address, layer, spot);
	if (spot->symbol)
		return;
	table = table_of(c, spot->image);
	if (find_row(table.symbols, table.n_symbols, spot->key, &row) &&
	    spot->key - row.key < MAX(row.number, 1)) {
		spot->symbol = bulk_text(c, table.strings + row.text);
		spot->offset = spot->key - row.key;
		spot->size = row.number;
	}
}

void sonde_frame_locate(struct sonde_ctx *c, const struct sonde_frame *frame,
			const struct sonde_locator *locator, struct sonde_spot *spot)
{
	if (frame->kind != SONDE_FRAME_RETURN) {
		find_symbol(c, frame->address, frame->layer, locator, spot);
		if (frame->kind == SONDE_FRAME_EXACT || spot->symbol)
			return;
	}
	find_symbol(c, frame->address - 1, frame->layer, locator, spot);
	spot->offset++;
	spot->key++;
}

static const char *last_component(const char *path)
{
	const char *last = path;

	for (; *path; path++)
		if (*path == '/')
			last = path + 1;
	return last;
}

static void add_extent(struct sonde_sink *sink, u64 offset, u64 size, bool detail)
{
	sonde_sink_number(sink, "+0x%x", (s64)offset);
	if (detail)
		sonde_sink_number(sink, "/0x%x", (s64)size);
}

void sonde_spot_describe(struct sonde_sink *sink, u64 address, const struct sonde_spot *spot,
			 bool detail)
{
	const struct sonde_image *image = spot->image;

	if (spot->is_python) {
		sonde_sink_puts(sink, spot->symbol);
	} else if (spot->symbol) {
		sonde_sink_puts(sink, spot->symbol);
		add_extent(sink, spot->offset, spot->size, detail);
	} else {
		sonde_sink_number(sink, "0x%x", (s64)address);
	}
	if (!spot->object)
		return;
	sonde_sink_puts(sink, " [");
	sonde_sink_puts(sink, detail ? spot->object : last_component(spot->object));
	if (spot->line)
		sonde_sink_number(sink, ":%d", spot->line);
	if (!spot->symbol && image)
		add_extent(sink, spot->key - image->start, image->end - image->start, detail);
	sonde_sink_puts(sink, "]");
}

static bool add_line(struct sonde_ctx *c, struct sonde_sink *sink, const struct sonde_spot *spot,
		     s64 part)
{
	const struct table_view table = table_of(c, spot->image);
	struct sonde_table_row row = { .number = spot->line };

	find_row(table.lines, table.n_lines, spot->key, &row);
	if (!row.number)
		return false;
	if (part != SONDE_SYMBOL_LINE)
		sonde_sink_puts(sink, spot->is_python ? spot->object :
							bulk_text(c, table.strings + row.text));
	if (part != SONDE_SYMBOL_FILE)
		sonde_sink_number(sink, part == SONDE_SYMBOL_LINE ? "%d" : ":%d", row.number);
	return true;
}

static bool add_part(struct sonde_ctx *c, struct sonde_sink *sink, u64 address, s64 part,
		     const struct sonde_locator *locator)
{
	struct sonde_spot spot = {};

	if (part == SONDE_SYMBOL_NAME || part == SONDE_SYMBOL_DATA)
		find_symbol(c, address, SONDE_ANY_LAYER, locator, &spot);
	else
		locator->locate(c, address, SONDE_ANY_LAYER, &spot);
	switch (part) {
	case SONDE_SYMBOL_NAME:
		sonde_sink_puts(sink, spot.symbol ?: "");
		return spot.symbol;
	case SONDE_SYMBOL_DATA:
		sonde_spot_describe(sink, address, &spot, true);
		return true;
	case SONDE_SYMBOL_OBJECT:
		sonde_sink_puts(sink, spot.object ?: "");
		return spot.object;
	default:
		return add_line(c, sink, &spot, part);
	}
}

void sonde_symbol(struct sonde_ctx *c, char *out, u64 address, s64 part,
		  const struct sonde_locator *locator)
{
	struct sonde_sink sink = sonde_string_open(c, out);
	const union sonde_value value = { .l = (s64)address };

	if (!add_part(c, &sink, address, part, locator)) {
		if (part == SONDE_SYMBOL_OBJECT)
			sonde_fail(c, SONDE_ERROR_VALUE, "no module is loaded at %p", &value);
		sonde_format(&sink, "0x%x", &value);
	}
	sonde_string_close(c, &sink);
}
