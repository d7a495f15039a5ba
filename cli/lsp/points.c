// SPDX-License-Identifier: GPL-2.0
/* Probe points: their components, what their strings can name, and what they match. */
#include <fnmatch.h>

#include "cli/lsp/items.h"
#include "cli/lsp/outline.h"
#include "debuginfo/code/place.h"
#include "lang/unparse.h"
#include "translator/match.h"
#include "translator/syscall_aliases.h"

#define MAX_SUFFIX_DEPTH 4
#define MAX_SITES_SHOWN 10

static bool separates_points(const struct token *token)
{
	return token->kind == ',' || token->kind == '=' || token->kind == T_ADD_ASSIGN ||
	       token->kind == T_THEN || token->kind == T_OTHERWISE;
}

/* What a macro stands for is not known here, and is taken for a string. */
static struct node *argument_at(struct arena *arena, const struct token *token)
{
	if (token->kind == T_NUMBER || token->kind == '-')
		return node_number(arena, token->loc, token->kind == '-' ? 0 : token->number);
	return node_string(arena, token->loc, token->kind == T_STRING ? token->text : "");
}

/* The } of the group that a token is in, or else end. */
static const struct token *group_end(const struct token *token, const struct token *end)
{
	for (int depth = 1; token < end; token++) {
		depth += (token->kind == T_GROUP_OPEN) - (token->kind == T_GROUP_CLOSE);
		if (!depth)
			break;
	}
	return token;
}

/*
 * The point around the cursor; to complete it, only as far as the cursor's component. Of a group
 * such as {a,b} it has one alternative.
 */
static struct point *read_point(struct arena *arena, const struct cursor *cursor)
{
	const struct token *end = cursor->completes ? cursor->token + 1 : cursor->declaration.end;
	struct point *point = arena_new(arena, struct point);
	struct indices groups = {};
	int parens = 0;

	point->loc = cursor->token->loc;
	for (const struct token *token = cursor->declaration.at; token < end; token++) {
		bool ends_ours = separates_points(token) && token > cursor->token;

		parens = MAX(parens + paren_step(token), 0);
		if (parens)
			continue;
		if (token->kind == '{' || (ends_ours && !groups.n))
			break;
		if (ends_ours)
			token = group_end(token, end) - 1;
		else if (separates_points(token))
			point->components.n = groups.n ? vec_last(&groups) : 0;
		else if (token->kind == T_GROUP_OPEN)
			vec_push(arena, &groups, point->components.n);
		else if (token->kind == T_GROUP_CLOSE && groups.n)
			groups.n--;
		else if (token->kind == T_WORD || token->kind == T_NAME)
			vec_push(arena, &point->components,
				 { token->loc, token->text,
				   token[1].kind == '(' ? argument_at(arena, token + 2) : NULL });
	}
	return point;
}

static bool begins_with(const struct point *point, const struct point *start)
{
	if (point->components.n < start->components.n)
		return false;
	vec_each(ours, &start->components) {
		const struct component *theirs = &point->components.v[ours_index];

		if (fnmatch(ours.name, theirs->name, 0) || !ours.arg != !theirs->arg ||
		    (ours.arg && ours.arg->kind != theirs->arg->kind))
			return false;
	}
	return true;
}

static const char *alias_help(struct items *items, const struct alias *alias)
{
	const struct point *name = alias->name;

	return doc_text(items->arena,
			items_doc(items, name->loc.source,
				  dotted_name(items->arena, name, name->components.n)));
}

/* The first components of a known point, with the kinds of their arguments. */
static const char *spell_form(struct arena *arena, const struct point *form, uint32_t count)
{
	STRBUF(text);

	for (uint32_t i = 0; i < count; i++) {
		const struct node *arg = form->components.v[i].arg;

		strbuf_addf(&text, "%s%s", i ? "." : "", form->components.v[i].name);
		if (arg)
			strbuf_adds(&text, arg->kind == NODE_STRING ? "(\"NAME\")" : "(NUMBER)");
	}
	return strbuf_copy(&text, arena);
}

/* Offers the component of a known point that follows what has been typed. The alias is optional. */
static void add_next(struct items *items, const struct point *typed, const struct point *known,
		     const struct alias *alias)
{
	const uint32_t count = typed->components.n;
	struct item item = { .kind = ITEM_EVENT };

	if (known->components.n == count || !begins_with(known, typed))
		return;
	item.name = known->components.v[count].name;
	if (!items_want(items, item.name) || (item.name[0] == '_' && !*items->cursor->word))
		return;
	item.detail = spell_form(items->arena, known, count + 1);
	if (alias && known->components.n == count + 1)
		item.help = alias_help(items, alias);
	items_add(items, item);
}

static void add_components(struct items *items, const struct point *typed,
			   const struct points *forms, unsigned int depth)
{
	const struct table *aliases = &items->analysis->program->library.aliases;
	const char *name = dotted_name(items->arena, typed, typed->components.n);

	table_each(entry, aliases) {
		const struct alias *alias = entry.value;

		if (!cursor_is_near(items->cursor, alias->name->loc))
			add_next(items, typed, alias->name, alias);
	}
	vec_each(form, forms)
		add_next(items, typed, form, NULL);
	/* An alias hands a suffix on to its own points. */
	if (depth < MAX_SUFFIX_DEPTH && table_get(aliases, name)) {
		const struct alias *alias = table_get(aliases, name);

		add_components(items, alias->decl->points.v[0], forms, depth + 1);
	}
}

static void complete_component(struct items *items, struct point *point)
{
	struct program *program = items->analysis->program;
	struct points forms = {};

	point->components.n--;
	if (!point->components.n || ends_with(point->components.v[0].name, "syscall"))
		syscall_aliases_load(program, NULL);
	provider_forms(program, &forms);
	add_components(items, point, &forms, 0);
}

/* Makes a point the program's only probe, as -l does. */
static void expand_alone(struct program *program, struct point *point)
{
	struct probe_decl *probe = arena_new(program->arena, struct probe_decl);
	uint32_t kept = 0;

	probe->loc = point->loc;
	probe->body = node_create(program->arena, NODE_BLOCK, point->loc);
	vec_push(program->arena, &probe->points, point);
	program->probes.n = 0;
	vec_push(program->arena, &program->probes, probe);
	expand_probes(program);
	vec_each(handler, &program->handlers)
		if (is_in(handler->function.loc, ORIGIN_SCRIPT))
			program->handlers.v[kept++] = handler;
	program->handlers.n = kept;
}

/* The string of a component in a site's pp(), without a function's file and line; or NULL. */
static const char *argument_in(struct arena *arena, const struct site *site, const char *component)
{
	const char *opening = arena_printf(arena, ".%s(\"", component);
	const char *text = strstr(site->point, opening);

	if (!text)
		return NULL;
	text += strlen(opening);
	return arena_strndup(arena, text, strcspn(text, "@\""));
}

static void add_argument(struct items *items, const struct site *site, const char *component)
{
	const char *name = argument_in(items->arena, site, component);

	if (!name || ends_with(name, "*"))
		return;
	/* A tracepoint goes by its name with or without its system. */
	if (!items_want(items, name) && strchr(name, ':'))
		name = strchr(name, ':') + 1;
	items_offer(items, (struct item){ ITEM_VALUE, name, .detail = site->point });
}

static void complete_argument(struct items *items, struct point *point)
{
	struct program *program = items->analysis->program;
	struct component *last = &vec_last(&point->components);
	const char *word = items->cursor->word;

	/* Listing all the functions of a kernel takes too long, so those wait for a letter. */
	if (!*word && !point_component(point, "process") &&
	    (streq(last->name, "function") || streq(last->name, "statement"))) {
		items->has_more = true;
		return;
	}
	last->arg = node_string(items->arena, last->loc, arena_printf(items->arena, "%s*", word));
	expand_alone(program, point);
	vec_each(handler, &program->handlers)
		vec_each(site, &handler->sites)
			add_argument(items, site, last->name);
}

/* Leaves the first few sites or aliases in the program. Returns how many others there were. */
static uint32_t keep_few(struct program *program)
{
	uint32_t room = MAX_SITES_SHOWN, dropped = 0, kept = 0;

	vec_each(handler, &program->handlers) {
		uint32_t count = handler->name ? 1 : handler->sites.n, shown = MIN(count, room);

		if (!handler->name)
			handler->sites.n = shown;
		kept += room > 0;
		room -= shown;
		dropped += count - shown;
	}
	program->handlers.n = kept;
	return dropped;
}

/* What -L prints, in part. */
static const char *list_sites(struct program *program, struct point *point)
{
	uint32_t dropped;
	STRBUF(text);

	expand_alone(program, point);
	dropped = keep_few(program);
	bind_names(program);
	resolve_values(program);
	infer_types(program);
	list_points(program, &text);
	if (dropped)
		strbuf_addf(&text, "and %u more\n", dropped);
	return arena_strndup(program->arena, strbuf_str(&text), text.len ? text.len - 1 : 0);
}

static void add_definitions(struct items *items, const struct handler *handler)
{
	vec_each(site, &handler->sites)
		if (site->place && site->place->file)
			items_add(items,
				  (struct item){ ITEM_VALUE,
						 arena_printf(items->arena, "%s:%u",
							      site->place->file, site->place->line),
						 .file = site->place->file,
						 .line = site->place->line });
}

static void describe_point(struct items *items, struct point *point)
{
	struct program *program = items->analysis->program;
	struct matches matches = {};

	items_add(items, (struct item){ ITEM_VALUE, "", .detail = list_sites(program, point) });
	match_point(program, point, &matches);
	vec_each(match, &matches)
		if (match.alias && match_index < MAX_SITES_SHOWN)
			items_add(items,
				  (struct item){ ITEM_EVENT,
						 arena_printf(items->arena, "%u", match_index),
						 .help = alias_help(items, match.alias),
						 .loc = match.alias->name->loc });
	vec_each(handler, &program->handlers)
		if (!handler->name && is_in(handler->function.loc, ORIGIN_SCRIPT))
			add_definitions(items, handler);
}

void find_points(struct items *items)
{
	const struct cursor *cursor = items->cursor;
	struct point *point = read_point(items->arena, cursor);

	if (!point->components.n)
		return;
	outline_parse(items->analysis);
	if (!cursor->completes)
		describe_point(items, point);
	else if (cursor->kind == CURSOR_ARGUMENT)
		complete_argument(items, point);
	else
		complete_component(items, point);
}
