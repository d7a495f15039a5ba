// SPDX-License-Identifier: GPL-2.0
/* The format is that of tools/perf/Documentation/jitdump-specification.txt in Linux. */
#include "debuginfo/jit/readers.h"
#include "lib/utf8.h"

#define MAGIC 0x4a695444
#define FLAG_OTHER_CLOCK 1
#define SAME_FILE "\xff"
#define MAX_RECORD (64 << 20)

/* V8 adds the size of the ELF header that perf will put before the code to each line's address. */
#define V8_PADDING 0xdeadbeef
#define V8_LINE_BIAS 0x40

struct file_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

enum record_type {
	RECORD_LOAD,
	RECORD_MOVE,
	RECORD_LINES,
};

struct record_header {
	uint32_t type, size;
	uint64_t time;
};

/* The name follows, and then the code. */
struct load_record {
	uint32_t pid, tid;
	uint64_t mapped, start, size, serial;
};

struct move_record {
	uint32_t pid, tid;
	uint64_t mapped, old_start, start, size, serial;
};

/* It comes before the code. Each line is followed by the name of its file. */
struct lines_record {
	uint64_t start, count;
};

struct line_entry {
	uint64_t address;
	uint32_t line, column;
};

static bool take(struct bytes *from, void *to, size_t size)
{
	if (from->size < size)
		return false;
	memcpy(to, from->data, size);
	bytes_skip(from, size);
	return true;
}

static const char *take_string(struct bytes *from)
{
	const char *string = from->data, *nul = from->size ? memchr(string, 0, from->size) : NULL;

	bytes_skip(from, nul ? nul + 1 - string : 0);
	return nul ? string : NULL;
}

static bool is_printable(const char *text)
{
	uint32_t code;

	for (size_t len; *text; text += len)
		if (!(len = utf8_decode(text, &code)) || !utf8_is_printable(code))
			return false;
	return true;
}

/* Takes all of them or none, since the V8 of node 20 writes garbage for the names of files. */
static void add_lines(const struct jit_reader *reader, struct code_history *history,
		      struct generated_code *code)
{
	struct bytes rest = strbuf_bytes(&reader->lines);
	const char *file = NULL, *name;
	struct lines_record record;
	struct line_entry entry;

	if (!take(&rest, &record, sizeof(record)) || record.start != code->start)
		return;
	while (code->lines.n < record.count && take(&rest, &entry, sizeof(entry)) &&
	       (name = take_string(&rest))) {
		const uint64_t offset = entry.address - reader->line_bias - code->start;

		if (offset > code->size ||
		    (code->lines.n && offset < vec_last(&code->lines).offset))
			break;
		if (!streq(name, SAME_FILE) && !is_printable(name))
			break;
		if (!streq(name, SAME_FILE))
			file = *name ? history_text(history, name) : NULL;
		vec_push(&history->arena, &code->lines, { offset, entry.line, file });
	}
	if (code->lines.n < record.count)
		code->lines.n = 0;
}

static bool load_code(struct jit_reader *reader, struct bytes body, struct period when,
		      struct code_history *history)
{
	struct generated_code code = { .born = when };
	struct load_record record;
	const char *name;

	if (!take(&body, &record, sizeof(record)) || !(name = take_string(&body)) ||
	    record.size > body.size || !jit_reader_admits(reader, record.start, record.size))
		return false;
	code.start = record.start;
	code.size = record.size;
	name_generated_code(history, &code, name);
	add_lines(reader, history, &code);
	strbuf_deinit(&reader->lines);
	history_add(history, code);
	return true;
}

static bool move_code(struct jit_reader *reader, struct bytes body, struct period when,
		      struct code_history *history)
{
	struct generated_code code = { .name = history_text(history, "[unknown]") }, *old;
	struct move_record record;

	if (!take(&body, &record, sizeof(record)) ||
	    !jit_reader_admits(reader, record.start, record.size))
		return false;
	old = history_newest(history, record.old_start);
	if (old) {
		code = *old;
		old->gone = when.to;
	}
	code.start = record.start;
	code.size = record.size;
	code.born = when;
	history_add(history, code);
	return true;
}

/* A time that lies ahead is of another clock, whatever the flags say. */
static bool take_record(struct jit_reader *reader, const struct record_header *header,
			struct bytes body, struct period when, struct code_history *history)
{
	reader->has_other_clock |= header->time > when.to;
	if (!reader->has_other_clock)
		when = (struct period){ header->time, header->time };
	reader->latest_ns = MAX(reader->latest_ns, when.to);
	history_make_room(history);
	switch (header->type) {
	case RECORD_LOAD:
		return load_code(reader, body, when, history);
	case RECORD_MOVE:
		return move_code(reader, body, when, history);
	case RECORD_LINES:
		strbuf_deinit(&reader->lines);
		strbuf_add(&reader->lines, body.data, body.size);
		return true;
	default:
		return true;
	}
}

/* These return the size of what they have taken, 0 if more must come first, or -1. */
static int64_t read_header(struct jit_reader *reader, struct bytes rest)
{
	const size_t available = rest.size;
	struct file_header header;

	if (!take(&rest, &header, sizeof(header)))
		return 0;
	if (header.magic != MAGIC || header.size < sizeof(header) || header.size > MAX_RECORD)
		return -1;
	reader->has_header = header.size <= available;
	reader->has_other_clock = header.flags & FLAG_OTHER_CLOCK;
	reader->line_bias = header.padding == V8_PADDING ? V8_LINE_BIAS : 0;
	return reader->has_header ? header.size : 0;
}

static int64_t read_record(struct jit_reader *reader, struct bytes rest, struct period written,
			   struct code_history *history)
{
	struct record_header header;

	if (!take(&rest, &header, sizeof(header)))
		return 0;
	if (header.size < sizeof(header) || header.size > MAX_RECORD)
		return -1;
	if (header.size - sizeof(header) > rest.size)
		return 0;
	rest.size = header.size - sizeof(header);
	return take_record(reader, &header, rest, written, history) ? (int64_t)header.size : -1;
}

void jitdump_read(struct jit_reader *reader, struct bytes piece, struct period written,
		  struct code_history *history)
{
	struct bytes rest;
	int64_t size;

	if (reader->skips || !piece.size)
		return;
	reader->code_size = 0;
	strbuf_add(&reader->rest, piece.data, piece.size);
	rest = strbuf_bytes(&reader->rest);
	while ((size = reader->has_header ? read_record(reader, rest, written, history) :
					    read_header(reader, rest)) > 0) {
		bytes_skip(&rest, size);
		reader->position += size;
	}
	strbuf_consume(&reader->rest, reader->rest.len - rest.size);
	if (size < 0) {
		/* Nothing more will be heard of code that is replaced. */
		history_sweep(history,
			      (struct period){ NEVER, MAX(written.from, reader->latest_ns) });
		jit_reader_fault(reader);
		reader->skips = true;
	}
}
