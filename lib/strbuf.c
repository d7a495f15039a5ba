// SPDX-License-Identifier: GPL-2.0
#include "lib/strbuf.h"

void strbuf_deinit(struct strbuf *buf)
{
	free(buf->data);
	*buf = (struct strbuf){};
}

char *strbuf_reserve(struct strbuf *buf, size_t size)
{
	size_t needed = buf->len + size + 1;

	if (!buf->data || needed > buf->cap) {
		buf->cap = MAX(needed, buf->cap * 2 + 64);
		buf->data = xrealloc(buf->data, buf->cap);
		buf->data[buf->len] = '\0';
	}
	return buf->data + buf->len;
}

void strbuf_set_len(struct strbuf *buf, size_t len)
{
	buf->len = len;
	if (buf->data)
		buf->data[len] = '\0';
}

void strbuf_add(struct strbuf *buf, const void *data, size_t size)
{
	if (!size)
		return;
	memcpy(strbuf_reserve(buf, size), data, size);
	strbuf_set_len(buf, buf->len + size);
}

void strbuf_addc(struct strbuf *buf, char c)
{
	strbuf_add(buf, &c, 1);
}

void strbuf_adds(struct strbuf *buf, const char *s)
{
	strbuf_add(buf, s, strlen(s));
}

void strbuf_vaddf(struct strbuf *buf, const char *format, va_list args)
{
	char *text = xvasprintf(format, args);

	strbuf_adds(buf, text);
	free(text);
}

void strbuf_addf(struct strbuf *buf, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	strbuf_vaddf(buf, format, args);
	va_end(args);
}

void strbuf_repeat(struct strbuf *buf, char c, size_t count)
{
	memset(strbuf_reserve(buf, count), c, count);
	strbuf_set_len(buf, buf->len + count);
}

void strbuf_consume(struct strbuf *buf, size_t size)
{
	if (!size)
		return;
	memmove(buf->data, buf->data + size, buf->len - size);
	strbuf_set_len(buf, buf->len - size);
}
