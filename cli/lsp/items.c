// SPDX-License-Identifier: GPL-2.0
#include "cli/lsp/items.h"

#include <fnmatch.h>

#define MAX_ITEMS 2000

bool items_want(const struct items *items, const char *name)
{
	const struct cursor *cursor = items->cursor;

	return cursor->completes ? starts_with(name, cursor->word) : streq(name, cursor->word);
}

void items_add(struct items *items, struct item item)
{
	const char *key = arena_printf(items->arena, "%d %s %s", item.kind, item.name,
				       item.kind == ITEM_FUNCTION ? item.detail : "");

	if (table_get(&items->seen, key))
		return;
	if (items->n == MAX_ITEMS) {
		items->has_more = true;
		return;
	}
	table_set(items->arena, &items->seen, key, items);
	vec_push(items->arena, items, item);
}

void items_offer(struct items *items, struct item item)
{
	if (items_want(items, item.name))
		items_add(items, item);
}

static const struct doc *doc_in(struct items *items, const struct source *source, const char *name)
{
	const char *key = arena_printf(items->arena, "%d %s", source->origin, source->name);
	struct docs *docs = table_get(&items->docs, key);
	const struct doc *by_glob = NULL;

	if (!docs) {
		docs = arena_new(items->arena, struct docs);
		read_docs(items->arena, source, docs);
		table_set(items->arena, &items->docs, key, docs);
	}
	vec_each_ref(doc, docs) {
		vec_each(known, &doc->names) {
			if (streq(known, name))
				return doc;
			if (is_glob(known) && !fnmatch(known, name, 0))
				by_glob = doc;
		}
	}
	return by_glob;
}

const struct doc *items_doc(struct items *items, const struct source *source, const char *name)
{
	const struct doc *doc = doc_in(items, source, name);

	/* What the translator writes itself, such as syscall.*, is described in some tapset. */
	if (source->name[0] == '<')
		vec_each(tapset, &items->analysis->program->library.sources)
			doc = doc ?: doc_in(items, tapset, name);
	return doc;
}

const char *doc_text(struct arena *arena, const struct doc *doc)
{
	STRBUF(text);

	if (!doc)
		return NULL;
	strbuf_adds(&text, doc->summary);
	vec_each(item, &doc->items)
		strbuf_addf(&text, "%s\n%s: %s", item_index ? "" : "\n", item.name, item.meaning);
	vec_each(line, &doc->lines)
		strbuf_addf(&text, "\n%s", line);
	return strbuf_copy(&text, arena);
}
