// SPDX-License-Identifier: GPL-2.0
#include "console/live/sources.h"

#include <sys/stat.h>

#include "console/format/listing.h"
#include "lib/probed.h"

#define MAX_SOURCE_SIZE (64 << 20)
#define MAX_LINE_SIZE 4096

/* The name comes from a program's debug information, and may be that of a device. */
static void read_lines(struct arena *arena, const char *path, struct strings *lines)
{
	struct file_status status;
	STRBUF(text);
	char *rest;

	if (probed_status(path, &status) || !S_ISREG(status.mode) || !status.size ||
	    probed_read(path, &text, MAX_SOURCE_SIZE))
		return;
	rest = strbuf_copy(&text, arena);
	rest += starts_with(rest, "\xef\xbb\xbf") ? 3 : 0;
	while (rest && *rest) {
		char *line = strsep(&rest, "\n");

		if (strlen(line) > MAX_LINE_SIZE)
			memcpy(line + MAX_LINE_SIZE - strlen("..."), "...", sizeof("..."));
		vec_push(arena, lines, line);
	}
}

static const struct frame *innermost_frame(const struct row *row)
{
	for (size_t i = 0; row->type->kinds[i]; i++)
		if (row->type->kinds[i] == VALUE_STACK && row->values[i].stack->levels.n)
			return row->values[i].stack->levels.v[0].frame;
	return NULL;
}

void sources_look_at(struct sources *sources, const struct row *row)
{
	const struct frame *frame = innermost_frame(row);
	struct strings *lines;

	sources->found.n = 0;
	if (!frame || !frame->file)
		return;
	lines = table_get(&sources->files, frame->file);
	if (!lines) {
		lines = arena_new(&sources->arena, struct strings);
		table_set(&sources->arena, &sources->files, frame->file, lines);
		read_lines(&sources->arena, frame->file, lines);
	}
	for (s64 line = MAX((s64)frame->line - CONTEXT_LINES, 1);
	     line <= MIN((s64)frame->line + CONTEXT_LINES, lines->n); line++) {
		if (lines->v[line - 1])
			vec_push(&sources->arena, &sources->found,
				 { frame->file, line, lines->v[line - 1] });
		lines->v[line - 1] = NULL;
	}
}
