// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "lib/file.h"
#include "runtime/console/report/listing.h"
#include "runtime/console/report/sheet.h"
#include "runtime/console/report/tally.h"

#define CONTEXT_LINES 2
#define TAB_WIDTH 8
#define MAX_SOURCE_SIZE (64 << 20)

struct sampled_line {
	uint32_t number;
	struct measures self;
};

struct sampled_file {
	const char *path;
	struct measures self;
	VEC(struct sampled_line) lines;
};

/* The name comes from a program's debug information, and may be that of a device. */
static void read_lines(struct arena *arena, const char *path, struct strings *lines)
{
	struct stat status;
	STRBUF(text);
	char *rest;

	if (stat(path, &status) || !S_ISREG(status.st_mode) ||
	    file_read(path, &text, MAX_SOURCE_SIZE))
		return;
	rest = strbuf_copy(&text, arena);
	rest += starts_with(rest, "\xef\xbb\xbf") ? 3 : 0;
	while (rest && *rest)
		vec_push(arena, lines, strsep(&rest, "\n"));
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

static void add_row(struct sheet *sheet, const struct graph *graph, const struct strings *text,
		    const struct sampled_line *line)
{
	if (line->self.of[MEASURE_COUNT]) {
		sheet_number(sheet, line->self.of[MEASURE_COUNT]);
		sheet_cell(sheet, "%.1f%%", graph_share(graph, &line->self));
	} else {
		sheet_cell(sheet, "%s", "");
		sheet_cell(sheet, "%s", "");
	}
	if (line->number)
		sheet_number(sheet, line->number);
	else
		sheet_cell(sheet, "...");
	add_code(sheet, line->number - 1 < text->n ? text->v[line->number - 1] : "");
}

static int by_number(const void *a, const void *b)
{
	const struct sampled_line *left = a, *right = b;

	return COMPARE(left->number, right->number);
}

/* Adds the lines after *last that are near a sampled one, up to the one before end. */
static void add_context(struct sheet *sheet, const struct graph *graph, const struct strings *text,
			uint32_t *last, uint32_t end)
{
	while (*last + 1 < MIN(end, text->n + 1))
		add_row(sheet, graph, text, &(struct sampled_line){ .number = ++*last });
}

static void list_file(const struct graph *graph, struct sampled_file *file, struct strbuf *out)
{
	struct strings text = {};
	uint32_t last = 0;
	SHEET(sheet);

	read_lines(&sheet.arena, file->path, &text);
	strbuf_addc(out, '\n');
	add_printable(out, file->path);
	strbuf_addf(out, ": %.1f%%%s\n", graph_share(graph, &file->self),
		    text.n ? "" : ", but the file is not here");
	if (!text.n)
		return;
	sheet_headings(&sheet, "SAMPLES|SELF|LINE|<");
	vec_sort(&file->lines, by_number);
	vec_each_ref(line, &file->lines) {
		if (last)
			add_context(&sheet, graph, &text, &last,
				    MIN(line->number, last + 1 + CONTEXT_LINES));
		if (line->number > last + 1 + CONTEXT_LINES) {
			if (last)
				add_row(&sheet, graph, &text, &(struct sampled_line){});
			last = line->number - 1 - CONTEXT_LINES;
		}
		add_context(&sheet, graph, &text, &last, line->number);
		add_row(&sheet, graph, &text, line);
		last = line->number;
	}
	add_context(&sheet, graph, &text, &last, last + 1 + CONTEXT_LINES);
	sheet_print(&sheet, 0, out);
}

/* Several functions may have code on one line. */
static void add_sampled_line(struct arena *arena, struct sampled_file *file,
			     const struct tally_row *row)
{
	measures_add(&file->self, &row->self);
	vec_each_ref(line, &file->lines) {
		if (line->number == row->spot.line) {
			measures_add(&line->self, &row->self);
			return;
		}
	}
	vec_push(arena, &file->lines, { row->spot.line, row->self });
}

void graph_list_source(const struct graph *graph, struct strbuf *out)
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
		add_sampled_line(&arena, file, row);
	}
	table_each(entry, &files)
		list_file(graph, entry.value, out);
	if (!files.entries.n)
		strbuf_adds(out, "\nNo sample has a source line: that takes debug information.\n");
}
