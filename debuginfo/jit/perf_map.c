// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "debuginfo/jit/readers.h"

#define MAX_LINE 65536

static bool take_number(const char **text, uint64_t *number)
{
	char *end;

	*number = strtoull(*text, &end, 16);
	if (!isxdigit((uint8_t) * *text) || !isblank((uint8_t)*end))
		return false;
	*text = end + strspn(end, " \t");
	return true;
}

/* A map that is written anew repeats the code that is still there. */
static bool take_line(struct jit_reader *reader, struct period written,
		      struct code_history *history)
{
	const char *line = reader->rest.data;
	struct generated_code code = { .born = written }, *old;
	uint64_t size;

	if (!take_number(&line, &code.start) || !take_number(&line, &size) || !*line ||
	    !jit_reader_admits(reader, code.start, size))
		return false;
	code.size = size;
	history_make_room(history);
	name_generated_code(history, &code, line);
	old = history_newest(history, code.start);
	if (old && old->size == code.size && old->name == code.name)
		old->listed = written.to;
	else
		history_add(history, code);
	return true;
}

void perf_map_read(struct jit_reader *reader, struct bytes piece, struct period written,
		   struct code_history *history)
{
	struct strbuf *line = &reader->rest;

	reader->code_size = 0;
	while (piece.size) {
		const char *end = memchr(piece.data, '\n', piece.size);
		const size_t len = end ? (size_t)(end - piece.data) : piece.size;

		if (!reader->skips && line->len + len > MAX_LINE) {
			jit_reader_fault(reader);
			reader->skips = true;
		}
		if (!reader->skips)
			strbuf_add(line, piece.data, len);
		bytes_skip(&piece, len + 1);
		if (!end)
			break;
		if (line->len && line->data[line->len - 1] == '\r')
			strbuf_set_len(line, line->len - 1);
		if (!reader->skips && line->len && !take_line(reader, written, history))
			jit_reader_fault(reader);
		reader->position++;
		reader->skips = false;
		strbuf_consume(line, line->len);
	}
}
