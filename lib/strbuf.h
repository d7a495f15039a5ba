/* SPDX-License-Identifier: GPL-2.0 */
/* A growable buffer of bytes on the heap, always followed by a NUL. */
#ifndef SONDE_LIB_STRBUF_H
#define SONDE_LIB_STRBUF_H

#include "lib/arena.h"
#include "lib/bytes.h"

struct strbuf {
	char *data; /* NULL until something is added */
	size_t len, cap;
};

/* Declares an empty buffer that is freed at scope exit. */
#define STRBUF(name) struct strbuf name __cleanup(strbuf_deinit) = {}

void strbuf_deinit(struct strbuf *buf);

/* Returns room for size more bytes, which strbuf_set_len() then makes part of the contents. */
char *strbuf_reserve(struct strbuf *buf, size_t size);
void strbuf_set_len(struct strbuf *buf, size_t len);

void strbuf_add(struct strbuf *buf, const void *data, size_t size);
void strbuf_addc(struct strbuf *buf, char c);
void strbuf_adds(struct strbuf *buf, const char *s);
void strbuf_addf(struct strbuf *buf, const char *format, ...) __printf(2, 3);
void strbuf_vaddf(struct strbuf *buf, const char *format, va_list args) __printf(2, 0);
void strbuf_repeat(struct strbuf *buf, char c, size_t count);

/* Removes the first size bytes. */
void strbuf_consume(struct strbuf *buf, size_t size);

static inline const char *strbuf_str(const struct strbuf *buf)
{
	return buf->data ?: "";
}

static inline char *strbuf_copy(const struct strbuf *buf, struct arena *arena)
{
	return arena_strndup(arena, buf->data, buf->len);
}

static inline struct bytes strbuf_bytes(const struct strbuf *buf)
{
	return (struct bytes){ buf->data, buf->len };
}

#endif
