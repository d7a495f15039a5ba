// SPDX-License-Identifier: GPL-2.0
#include "cli/lsp/document.h"

#include "cli/lsp/transport.h"

#define MAX_DOCUMENTS 1000

struct document *document_find(struct document *documents, const char *uri)
{
	while (documents && !streq(documents->uri, uri))
		documents = documents->next;
	return documents;
}

struct document *document_open(struct document **documents, const char *uri, struct failure *why)
{
	unsigned int count = 0;

	for (; *documents; documents = &(*documents)->next, count++)
		if (streq((*documents)->uri, uri))
			return *documents;
	if (count == MAX_DOCUMENTS) {
		failure_set(why, "more than %d scripts are open", MAX_DOCUMENTS);
		return NULL;
	}
	*documents = xzalloc(sizeof(**documents));
	(*documents)->uri = xstrdup(uri);
	return *documents;
}

void document_close(struct document **documents, struct document *document)
{
	while (*documents != document)
		documents = &(*documents)->next;
	*documents = document->next;
	strbuf_deinit(&document->text);
	free(document->uri);
	free(document);
}

static int read_range(const struct strbuf *text, const json_t *range, size_t *start, size_t *end,
		      struct failure *why)
{
	struct position from, to;

	if (position_from_json(json_object_get(range, "start"), &from, why) ||
	    position_from_json(json_object_get(range, "end"), &to, why))
		return -1;
	*start = position_offset(strbuf_str(text), text->len, from);
	*end = position_offset(strbuf_str(text), text->len, to);
	return *start > *end ? fail(why, "a range ends before it starts") : 0;
}

int document_change(struct document *document, const json_t *change, struct failure *why)
{
	const json_t *range = json_object_get(change, "range");
	const json_t *text = json_object_get(change, "text");
	struct strbuf *old = &document->text, changed = {};
	size_t start = 0, end = old->len;

	if (!json_is_string(text))
		return fail(why, "the text is missing");
	if (range && !json_is_null(range) && read_range(old, range, &start, &end, why))
		return -1;
	if (old->len - (end - start) + json_string_length(text) > MAX_MESSAGE_SIZE)
		return fail(why, "the text grows beyond %zu MiB", MAX_MESSAGE_SIZE >> 20);
	strbuf_add(&changed, strbuf_str(old), start);
	strbuf_add(&changed, json_string_value(text), json_string_length(text));
	strbuf_add(&changed, strbuf_str(old) + end, old->len - end);
	strbuf_deinit(old);
	*old = changed;
	return 0;
}
