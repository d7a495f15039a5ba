// SPDX-License-Identifier: GPL-2.0
/* The arguments and the environment of the current process: rows of strings in its memory. */
#include "runtime/core/host.h"
#include "runtime/core/text/sink.h"
#include "runtime/core/text/text.h"

#define CHUNK_SIZE 64

struct row {
	struct sonde_ctx *c;
	struct host_range range; /* what is left to read */
	u64 chunk_end;
	bool failed;
	char chunk[CHUNK_SIZE];
};

static bool row_has_more(const struct row *row)
{
	return !row->failed && row->range.start < row->range.end;
}

/* Chunks are aligned, so that none reaches into a page that is not needed. */
static bool fetch_chunk(struct row *row)
{
	u64 start = row->range.start / CHUNK_SIZE * CHUNK_SIZE, steps = STEPS_PER_ACTION;

	row->chunk_end = start + CHUNK_SIZE;
	row->failed =
		!text_charge(row->c, &steps) || !host_read(row->chunk, start, CHUNK_SIZE, true);
	return !row->failed;
}

/* Gives NULs after the end. */
static char next_byte(struct row *row)
{
	if (!row_has_more(row) || (row->range.start >= row->chunk_end && !fetch_chunk(row)))
		return '\0';
	return row->chunk[row->range.start++ % CHUNK_SIZE];
}

/* Passes the rest of a string, which goes to the sink if there is one. */
static void take_string(struct row *row, struct sonde_sink *sink)
{
	char byte;

	while ((byte = next_byte(row)))
		if (sink)
			sonde_sink_add(sink, &byte, 1);
}

/* Half a text would pass for the whole. */
static void finish(const struct row *row, const struct sonde_sink *sink)
{
	if (!row->failed) {
		sonde_string_close(row->c, sink);
		return;
	}
	sink->data[0] = '\0';
	if (!row->c->error)
		sonde_lose(row->c, SONDE_LOST_COMMAND_LINES);
}

void sonde_p_cmdline(struct sonde_ctx *c, char *out, s64 first, s64 last, const char *delimiter)
{
	struct row row = { .c = c, .range = host_process_strings(c, HOST_ARGUMENTS) };
	struct sonde_sink sink = sonde_string_open(c, out);

	for (s64 i = 0; first >= 0 && row_has_more(&row) && (last < first || i <= last); i++) {
		if (i > first)
			sonde_sink_puts(&sink, delimiter);
		take_string(&row, i >= first ? &sink : NULL);
	}
	finish(&row, &sink);
}

/* Passes "NAME=" if the next string starts with that, or else all of that string. */
static bool take_name(struct row *row, const char *name)
{
	char byte = next_byte(row);

	for (; *name && byte == *name; name++)
		byte = next_byte(row);
	if (!*name && byte == '=')
		return true;
	if (byte)
		take_string(row, NULL);
	return false;
}

void sonde_p_env_var(struct sonde_ctx *c, char *out, const char *name)
{
	struct row row = { .c = c, .range = host_process_strings(c, HOST_ENVIRONMENT) };
	struct sonde_sink sink = sonde_string_open(c, out);

	while (row_has_more(&row)) {
		if (take_name(&row, name)) {
			take_string(&row, &sink);
			break;
		}
	}
	finish(&row, &sink);
}
