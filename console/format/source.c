// SPDX-License-Identifier: GPL-2.0
#include "console/format/listing.h"
#include "console/format/sheet.h"
#include "console/rows/tally.h"

#define TAB_WIDTH 8

struct sampled_line {
	uint32_t number;
	struct measures self;
};

struct sampled_file {
	const char *path;
	struct measures self;
	VEC(struct sampled_line) lines; /* one for each function that has code on a line */
};

struct listing {
	const struct graph *graph;
	const struct source_lines *source;
	const char *path;
	struct sheet sheet;
	uint64_t last; /* the line that was listed last, or 0 */
};

void source_lines_add(struct arena *arena, struct source_lines *source, const char *file,
		      uint32_t number, const char *text)
{
	const char *key = arena_printf(arena, "%u %s", number, file);
	const char *path = strchr(key, ' ') + 1, *known = table_get(&source->lines, key);

	if (!known)
		table_set(arena, &source->lines, key, arena_strdup(arena, text));
	else if (!streq(known, text))
		table_set(arena, &source->changed, path, source);
	table_set(arena, &source->files, path, source);
}

static const char *text_of(const struct listing *listing, uint64_t number)
{
	autofree char *key = xasprintf("%u %s", (uint32_t)number, listing->path);

	return table_get(&listing->source->lines, key);
}

static void add_code(struct sheet *sheet, const char *line)
{
	STRBUF(code);

	for (; *line; line++)
		if (*line == '\t')
			strbuf_repeat(&code, ' ', TAB_WIDTH - code.len % TAB_WIDTH);
		else if (*line != '\r')
			strbuf_addc(&code, *line);
	sheet_cell(sheet, "%s", strbuf_str(&code));
}

static void add_row(struct listing *listing, const struct sampled_line *line)
{
	struct sheet *sheet = &listing->sheet;

	if (line->self.of[MEASURE_COUNT]) {
		sheet_number(sheet, line->self.of[MEASURE_COUNT]);
		sheet_cell(sheet, "%.1f%%", graph_share(listing->graph, &line->self));
	} else {
		sheet_cell(sheet, "%s", "");
		sheet_cell(sheet, "%s", "");
	}
	if (line->number)
		sheet_number(sheet, line->number);
	else
		sheet_cell(sheet, "...");
	add_code(sheet, text_of(listing, line->number) ?: "");
}

static int by_number(const void *a, const void *b)
{
	const struct sampled_line *left = a, *right = b;

	return COMPARE(left->number, right->number);
}

/* Adds the lines after the last one, up to the one before end. */
static void add_context(struct listing *listing, uint64_t end)
{
	while (listing->last + 1 < end && text_of(listing, listing->last + 1))
		add_row(listing, &(struct sampled_line){ .number = ++listing->last });
}

static void add_sampled_line(struct listing *listing, const struct sampled_line *line)
{
	if (listing->last)
		add_context(listing, MIN(line->number, listing->last + 1 + CONTEXT_LINES));
	if (line->number > listing->last + 1 + CONTEXT_LINES) {
		if (listing->last)
			add_row(listing, &(struct sampled_line){});
		listing->last = line->number - 1 - CONTEXT_LINES;
	}
	add_context(listing, line->number);
	add_row(listing, line);
	listing->last = line->number;
}

static void list_file(const struct graph *graph, const struct source_lines *source,
		      struct sampled_file *file, struct strbuf *out)
{
	struct listing listing = { .graph = graph, .source = source, .path = file->path };
	const char *obstacle = NULL;

	if (!table_get(&source->files, file->path))
		obstacle = ", but the run could not read the file";
	else if (table_get(&source->changed, file->path))
		obstacle = ", but the runs had different versions of the file";
	strbuf_addc(out, '\n');
	add_printable(out, file->path);
	strbuf_addf(out, ": %.1f%%%s\n", graph_share(graph, &file->self), obstacle ?: "");
	if (obstacle)
		return;
	sheet_headings(&listing.sheet, "SAMPLES|SELF|LINE|<");
	vec_sort(&file->lines, by_number);
	vec_each_ref(line, &file->lines) {
		if (line != &vec_last(&file->lines) && line[1].number == line->number)
			measures_add(&line[1].self, &line->self);
		else
			add_sampled_line(&listing, line);
	}
	add_context(&listing, listing.last + 1 + CONTEXT_LINES);
	sheet_print(&listing.sheet, 0, out);
	sheet_deinit(&listing.sheet);
}

void graph_list_source(const struct graph *graph, const struct source_lines *source,
		       struct strbuf *out)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const struct tally tally = graph_tally(graph, &arena, BY_LINE, ORDER_SELF);
	struct table files = {};

	vec_each(row, &tally) {
		struct sampled_file *file = table_get(&files, row->spot.file);

		if (!row->self.of[MEASURE_COUNT] || !row->spot.line)
			continue;
		if (!file) {
			file = arena_new(&arena, struct sampled_file);
			file->path = row->spot.file;
			table_set(&arena, &files, file->path, file);
		}
		measures_add(&file->self, &row->self);
		vec_push(&arena, &file->lines, { row->spot.line, row->self });
	}
	table_each(entry, &files)
		list_file(graph, source, entry.value, out);
	if (!files.entries.n)
		strbuf_adds(out, "\nNo sample has a source line: that takes debug information.\n");
}
