// SPDX-License-Identifier: GPL-2.0
#include "cli/lsp/answers.h"

#include "cli/lsp/items.h"

static void (*const finders[])(struct items *items) = {
	[CURSOR_NAME] = find_names,
	[CURSOR_AT_NAME] = find_macros,
	[CURSOR_TARGET] = find_target_variables,
	[CURSOR_MEMBER] = find_members,
	[CURSOR_COMPONENT] = find_points,
	[CURSOR_ARGUMENT] = find_points,
};

static struct items find_items(struct arena *arena, const struct query *query, bool completes)
{
	struct analysis *analysis = arena_new(arena, struct analysis);
	struct cursor *cursor = arena_new(arena, struct cursor);
	const struct items none = { .analysis = analysis, .arena = arena, .cursor = cursor };
	struct failure unused;
	struct items items;

	if (analysis_init(analysis, arena, query->job, query->document, &unused))
		return none;
	cursor_find(analysis, query->position, completes, cursor);
	/* The . and > that start a completion are operators too. */
	if (cursor->kind == CURSOR_NOWHERE || (cursor->kind == CURSOR_NAME && query->is_unprompted))
		return none;
	do {
		items = none;
		analysis->source = cursor->loc.source;
		finders[cursor->kind](&items);
	} while (analysis_give_way(analysis));
	return items;
}

static json_t *optional_text(const char *text)
{
	return text ? text_json(text) : NULL;
}

json_t *answer_completion(const struct query *query)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct items items = find_items(&arena, query, true);
	json_t *range = items.n ? loc_range(items.analysis, items.cursor->loc) : NULL;
	json_t *list = json_array();

	vec_each(item, &items) {
		json_t *edit = json_pack("{sOso}", "range", range, "newText", text_json(item.name));

		json_array_append_new(list,
				      json_pack("{so si so* so* so}", "label", text_json(item.name),
						"kind", item.kind, "detail",
						optional_text(item.detail), "documentation",
						optional_text(item.help), "textEdit", edit));
	}
	json_decref(range);
	return json_pack("{sbso}", "isIncomplete", items.has_more, "items", list);
}

static void add_paragraph(struct strbuf *out, const char *text)
{
	if (text && *text)
		strbuf_addf(out, "%s%s", out->len ? "\n\n" : "", text);
}

/* Plain text, so that nothing in a script's comments can become a link or an image. */
json_t *answer_hover(const struct query *query)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct items items = find_items(&arena, query, false);
	STRBUF(text);

	vec_each(item, &items)
		add_paragraph(&text, item.detail);
	vec_each(item, &items)
		if (!item_index || !streq(item.help ?: "", items.v[item_index - 1].help ?: ""))
			add_paragraph(&text, item.help);
	if (!text.len)
		return json_null();
	return json_pack("{s{ssso} so}", "contents", "kind", "plaintext", "value",
			 text_json(text.data), "range",
			 loc_range(items.analysis, items.cursor->loc));
}

static json_t *item_location(const struct analysis *analysis, const struct item *item)
{
	struct position start = { .line = item->line ? item->line - 1 : 0 };
	json_t *uri;

	if (!item->file)
		return loc_location(analysis, item->loc);
	uri = path_to_uri(item->file);
	return uri ? json_pack("{soso}", "uri", uri, "range", range_json(start, start)) : NULL;
}

json_t *answer_definition(const struct query *query)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct items items = find_items(&arena, query, false);
	json_t *locations = json_array();

	vec_each_ref(item, &items) {
		json_t *location = item_location(items.analysis, item);

		if (location)
			json_array_append_new(locations, location);
	}
	return locations;
}
