// SPDX-License-Identifier: GPL-2.0
#include "console/recording/recorder.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "console/recording/layout.h"
#include "lib/file.h"
#include "lib/table.h"

/* A file that is cut loses at most this much that came before the cut. */
#define USUAL_CHUNK_SIZE ((size_t)128 << 10)

struct written_frame {
	u32 number;  /* from 1, once it has been written */
	u64 address; /* that it had last */
};

struct written_frames {
	VEC_FIELDS(struct written_frame); /* by their ids */
};

struct recorder {
	struct arena arena;
	const char *path;
	char *draft;  /* where the file lies until it is kept, or NULL */
	bool is_held; /* until then, all is held back from a file that is written in place */
	struct strbuf held;
	int fd;
	int error; /* of the first write that failed */
	ZSTD_CCtx *zstd;
	struct strbuf entries, row, chunk;
	struct table texts;		   /* to their numbers, from 1 */
	struct table types;		   /* likewise, by their addresses */
	VEC(struct written_frames) frames; /* of each source */
	u32 source;
	u32 n_frames;
};

/* A new file has no other owner, no other name, and nobody who has it open already. */
static int open_file(struct recorder *recorder)
{
	struct stat status;

	if (lstat(recorder->path, &status) || S_ISREG(status.st_mode)) {
		recorder->draft = arena_printf(&recorder->arena, "%s.XXXXXX", recorder->path);
		return mkostemp(recorder->draft, O_CLOEXEC);
	}
	recorder->is_held = true;
	return open(recorder->path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, 0600);
}

static void destroy(struct recorder *recorder)
{
	ZSTD_freeCCtx(recorder->zstd);
	strbuf_deinit(&recorder->entries);
	strbuf_deinit(&recorder->row);
	strbuf_deinit(&recorder->chunk);
	strbuf_deinit(&recorder->held);
	arena_deinit(&recorder->arena);
	free(recorder);
}

static void write_bytes(struct recorder *recorder, const void *data, size_t size)
{
	if (recorder->is_held)
		strbuf_add(&recorder->held, data, size);
	else if (!recorder->error && write_all(recorder->fd, data, size))
		recorder->error = errno;
}

static struct recorder *create(const char *path, int stream, struct failure *why)
{
	const struct recording_header header = { RECORDING_MAGIC, htole32(RECORDING_VERSION) };
	struct recorder *recorder = xzalloc(sizeof(*recorder));

	recorder->path = path;
	recorder->zstd = ZSTD_createCCtx();
	recorder->fd = !recorder->zstd ? -1 :
		       stream < 0      ? open_file(recorder) :
					 fcntl(stream, F_DUPFD_CLOEXEC, 0);
	if (recorder->fd < 0) {
		failure_set_errno(why, "cannot record to %s", path);
		destroy(recorder);
		return NULL;
	}
	ZSTD_CCtx_setParameter(recorder->zstd, ZSTD_c_checksumFlag, 1);
	write_bytes(recorder, &header, sizeof(header));
	recorder_set_source(recorder, 0);
	return recorder;
}

struct recorder *recorder_create(const char *path, struct failure *why)
{
	return create(path, -1, why);
}

struct recorder *recorder_create_for_stream(int stream, struct failure *why)
{
	return create("the console", stream, why);
}

void recorder_set_source(struct recorder *recorder, u32 source)
{
	while (recorder->frames.n <= source)
		vec_push(&recorder->arena, &recorder->frames, {});
	recorder->source = source;
}

/* What a link leads to may be a file too. */
static void write_in_place(struct recorder *recorder)
{
	struct stat status;

	if (fstat(recorder->fd, &status) ||
	    (S_ISREG(status.st_mode) && (fchmod(recorder->fd, 0600) || ftruncate(recorder->fd, 0))))
		recorder->error = errno;
	recorder->is_held = false;
	write_bytes(recorder, recorder->held.data, recorder->held.len);
	strbuf_deinit(&recorder->held);
}

void recorder_keep(struct recorder *recorder)
{
	if (recorder->is_held)
		write_in_place(recorder);
	if (!recorder->draft || recorder->error)
		return;
	if (rename(recorder->draft, recorder->path))
		recorder->error = errno;
	else
		recorder->draft = NULL;
}

static void write_chunk(struct recorder *recorder)
{
	struct strbuf *entries = &recorder->entries, *chunk = &recorder->chunk;
	size_t room = ZSTD_compressBound(entries->len), size;
	struct chunk_header *header;

	chunk->len = 0;
	header = (struct chunk_header *)strbuf_reserve(chunk, sizeof(*header) + room);
	size = ZSTD_compress2(recorder->zstd, header + 1, room, entries->data, entries->len);
	if (ZSTD_isError(size) || entries->len > MAX_CHUNK_SIZE) {
		recorder->error = recorder->error ?: ENOMEM;
	} else {
		size_t padded = MAX(size, entries->len / MAX_CHUNK_RATIO + 1);

		memset((char *)(header + 1) + size, 0, padded - size);
		*header = (struct chunk_header){ htole32(padded), ~htole32(padded) };
		write_bytes(recorder, header, sizeof(*header) + padded);
	}
	entries->len = 0;
}

static void put_bytes(struct strbuf *out, const char *bytes, size_t size)
{
	put_unsigned(out, size);
	strbuf_add(out, bytes, size);
}

static void put_string(struct strbuf *out, const char *string)
{
	strbuf_add(out, string, strlen(string) + 1);
}

/* These three write what they are given if that is new. */
static uintptr_t number_of_text(struct recorder *recorder, const char *text)
{
	uintptr_t number = text ? (uintptr_t)table_get(&recorder->texts, text) : 0;

	if (number || !text)
		return number;
	number = recorder->texts.entries.n + 1;
	table_set(&recorder->arena, &recorder->texts, arena_strdup(&recorder->arena, text),
		  (void *)number);
	put_unsigned(&recorder->entries, ENTRY_TEXT);
	put_string(&recorder->entries, text);
	return number;
}

static struct written_frame *written_frame(struct recorder *recorder, const struct frame *frame)
{
	const char *const texts[] = { frame->symbol, frame->object, frame->inlined, frame->stand_in,
				      frame->file };
	struct written_frames *frames = &recorder->frames.v[recorder->source];
	struct strbuf *out = &recorder->entries;
	uintptr_t numbers[ARRAY_SIZE(texts)];
	struct written_frame *written;

	while (frames->n <= frame->id)
		vec_push(&recorder->arena, frames, {});
	written = &frames->v[frame->id];
	if (written->number)
		return written;
	written->number = ++recorder->n_frames;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		numbers[i] = number_of_text(recorder, texts[i]);
	put_unsigned(out, ENTRY_FRAME);
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		put_unsigned(out, numbers[i]);
	put_unsigned(out, frame->line);
	put_unsigned(out, frame->offset);
	put_unsigned(out, frame->size);
	put_unsigned(out, frame->is_cut ? 1 : frame->role);
	return written;
}

static uintptr_t number_of_type(struct recorder *recorder, const struct row_type *type)
{
	struct strbuf *out = &recorder->entries;
	char key[sizeof("0x0123456789abcdef")];
	uintptr_t number;

	snprintf(key, sizeof(key), "%p", type);
	number = (uintptr_t)table_get(&recorder->types, key);
	if (number)
		return number;
	number = recorder->types.entries.n + 1;
	table_set(&recorder->arena, &recorder->types, arena_strdup(&recorder->arena, key),
		  (void *)number);
	put_unsigned(out, ENTRY_TYPE);
	put_unsigned(out, type->kind);
	put_string(out, type->name);
	put_string(out, type->text);
	put_string(out, type->kinds);
	if (type->kind == ROW_HISTOGRAM) {
		put_unsigned(out, type->hist.kind);
		put_unsigned(out, type->hist.n_words);
		put_signed(out, type->hist.low);
		put_signed(out, type->hist.high);
		put_signed(out, type->hist.step);
	}
	return number;
}

static void put_statistic(struct strbuf *out, const struct statistic *stat)
{
	STRBUF(buckets);

	put_unsigned(out, stat->count);
	put_signed(out, stat->sum);
	put_signed(out, stat->min);
	put_signed(out, stat->max);
	statistic_pack(stat, &buckets);
	put_bytes(out, strbuf_str(&buckets), buckets.len);
}

static void put_stack(struct recorder *recorder, const struct stack *stack)
{
	struct strbuf *out = &recorder->row;

	put_unsigned(out, stack->is_user);
	put_unsigned(out, stack->style);
	put_unsigned(out, stack->levels.n);
	vec_each(level, &stack->levels) {
		struct written_frame *written = written_frame(recorder, level.frame);

		put_unsigned(out, written->number);
		put_signed(out, (s64)(level.address - written->address));
		written->address = level.address;
	}
}

static void put_value(struct recorder *recorder, enum value_kind kind, const struct value *value)
{
	switch (kind) {
	case VALUE_NUMBER:
		put_signed(&recorder->row, value->number);
		break;
	case VALUE_STRING:
		put_string(&recorder->row, value->string);
		break;
	case VALUE_BYTES:
		put_bytes(&recorder->row, value->string, value->size);
		break;
	case VALUE_STATISTIC:
		put_statistic(&recorder->row, value->statistic);
		break;
	case VALUE_STACK:
		put_stack(recorder, value->stack);
		break;
	}
}

void recorder_add(struct recorder *recorder, const struct row *row)
{
	const char *kinds = row->type->kinds;

	recorder->row.len = 0;
	put_unsigned(&recorder->row, ENTRY_ROW);
	put_unsigned(&recorder->row, number_of_type(recorder, row->type));
	for (size_t i = 0; kinds[i]; i++)
		put_value(recorder, (enum value_kind)kinds[i], &row->values[i]);
	strbuf_add(&recorder->entries, recorder->row.data, recorder->row.len);
	if (recorder->entries.len >= USUAL_CHUNK_SIZE)
		write_chunk(recorder);
}

void recorder_add_time(struct recorder *recorder, s64 time_ns)
{
	put_unsigned(&recorder->entries, ENTRY_TIME);
	put_signed(&recorder->entries, time_ns);
}

bool recorder_flush(struct recorder *recorder, s64 time_ns)
{
	if (recorder->entries.len) {
		recorder_add_time(recorder, time_ns);
		write_chunk(recorder);
	}
	return !recorder->error;
}

int recorder_close(struct recorder *recorder, struct failure *why)
{
	int result = 0;

	put_unsigned(&recorder->entries, ENTRY_LAST);
	write_chunk(recorder);
	if (close(recorder->fd) && !recorder->error)
		recorder->error = errno;
	if (recorder->draft)
		unlink(recorder->draft);
	errno = recorder->error;
	if (recorder->error)
		result = fail_errno(why, "cannot record to %s", recorder->path);
	destroy(recorder);
	return result;
}
