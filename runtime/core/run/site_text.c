// SPDX-License-Identifier: GPL-2.0
/* The primitives for the text that a procfs or input site exchanges with its handler. */
#include "runtime/core/run/run.h"

static struct sonde_site_text *text_of(struct sonde_ctx *c)
{
	if (site_is(c->site, GIVEN_TEXT))
		return c->entry;
	sonde_fail(c, SONDE_ERROR_VALUE, "only procfs and input probes have a text", NULL);
	return NULL;
}

void sonde_p_site_text(struct sonde_ctx *c, char *out)
{
	const struct sonde_site_text *text = text_of(c);

	sonde_string_copy(c, out, text ? text->data : "");
}

static void write_at(struct sonde_ctx *c, struct sonde_site_text *text, u32 offset,
		     const char *from)
{
	u32 length = string_length(from), room = text->size - 1 - offset;

	if (length > room) {
		length = room;
		if (!text->cut)
			sonde_lose(c, SONDE_LOST_FILES);
		text->cut = true;
	}
	memcpy(text->data + offset, from, length);
	text->length = offset + length;
	text->data[text->length] = '\0';
}

void sonde_p_set_site_text(struct sonde_ctx *c, const char *value)
{
	struct sonde_site_text *text = text_of(c);

	if (text)
		write_at(c, text, 0, value);
}

void sonde_p_append_site_text(struct sonde_ctx *c, const char *value)
{
	struct sonde_site_text *text = text_of(c);

	if (text)
		write_at(c, text, text->length, value);
}
