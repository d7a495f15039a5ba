// SPDX-License-Identifier: GPL-2.0
#include "translator/match.h"

#include <fnmatch.h>

#include "lang/unparse.h"
#include "translator/syscall_aliases.h"

#define MAX_COMPONENTS 32

/* One way to write a provider's probe point. */
struct form {
	struct point point;
	const struct provider *provider;
};

static void add_form(struct program *program, const struct provider *provider, const char *text)
{
	struct arena *arena = program->arena;
	struct form *form = arena_new(arena, struct form);

	form->provider = provider;
	while (*text) {
		size_t len = strcspn(text, ".(");
		struct component component = { .name = arena_strndup(arena, text, len) };

		text += len;
		if (*text == '(') {
			component.arg = node_create(
				arena, text[1] == 'S' ? NODE_STRING : NODE_NUMBER, (struct loc){});
			text += strlen("(S)");
		}
		text += *text == '.';
		vec_push(arena, &form->point.components, component);
	}
	vec_push(arena, &program->forms, form);
}

/* Returns the ',' or '}' that ends the alternative at p. */
static const char *alternative_end(const char *p)
{
	for (int depth = 0; depth || (*p != ',' && *p != '}'); p++)
		depth += (*p == '{') - (*p == '}');
	return p;
}

static void add_forms(struct program *program, const struct provider *provider, const char *text)
{
	const char *open = strchr(text, '{'), *close = open;

	if (!open) {
		add_form(program, provider, text);
		return;
	}
	while (*close != '}')
		close = alternative_end(close + 1);
	for (const char *start = open + 1, *end; start <= close; start = end + 1) {
		end = alternative_end(start);
		add_forms(program, provider,
			  arena_printf(program->arena, "%.*s%.*s%s", (int)(open - text), text,
				       (int)(end - start), start, close + 1));
	}
}

static void load_forms(struct program *program)
{
	if (program->forms.n)
		return;
	for (const struct provider *const *provider = providers; *provider; provider++)
		for (const char *const *text = (*provider)->forms; *text; text++)
			add_forms(program, *provider, *text);
}

void provider_forms(struct program *program, struct points *points)
{
	load_forms(program);
	vec_each(form, &program->forms)
		vec_push(program->arena, points, &form->point);
}

bool point_has_wildcard(const struct point *point)
{
	vec_each(component, &point->components)
		if (strchr(component.name, '*'))
			return true;
	return false;
}

struct attempt {
	const struct point *wanted, *candidate;
	bool takes_suffix;
	struct node *args[MAX_COMPONENTS]; /* for each of the candidate's components */
	uint32_t suffix; /* the first of the wanted components that is left over */
};

static bool same_kind(const struct node *a, const struct node *b)
{
	return a && b ? a->kind == b->kind : a == b;
}

/* Matches the wanted components from i on with the candidate's from j on. */
static bool match_from(struct attempt *attempt, uint32_t i, uint32_t j)
{
	const struct component *theirs = attempt->candidate->components.v, *ours;
	uint32_t count = attempt->candidate->components.n;
	STRBUF(span);

	attempt->suffix = i;
	if (j == count)
		return attempt->takes_suffix || i == attempt->wanted->components.n;
	if (i == attempt->wanted->components.n)
		return false;
	ours = &attempt->wanted->components.v[i];
	if (!strstr(ours->name, "**")) {
		attempt->args[j] = ours->arg;
		return same_kind(ours->arg, theirs[j].arg) &&
		       !fnmatch(ours->name, theirs[j].name, 0) && match_from(attempt, i + 1, j + 1);
	}
	for (; j < count; j++) {
		strbuf_adds(&span, theirs[j].name);
		attempt->args[j] = ours->arg;
		if (same_kind(ours->arg, theirs[j].arg) && !fnmatch(ours->name, span.data, 0) &&
		    match_from(attempt, i + 1, j + 1))
			return true;
		if (theirs[j].arg)
			break;
		attempt->args[j] = NULL;
		strbuf_addc(&span, '.');
	}
	return false;
}

/* Adds match, with its point filled in, if the candidate fits. */
static void try_candidate(struct arena *arena, const struct point *wanted,
			  const struct point *candidate, struct match match,
			  struct matches *matches)
{
	struct attempt attempt = { .wanted = wanted, .candidate = candidate };

	attempt.takes_suffix = match.alias;
	if (candidate->components.n > MAX_COMPONENTS || !match_from(&attempt, 0, 0))
		return;
	match.point.loc = wanted->loc;
	match.n_matched = candidate->components.n;
	vec_each(component, &candidate->components)
		vec_push(arena, &match.point.components,
			 { wanted->loc, component.name, attempt.args[component_index] });
	for (uint32_t i = attempt.suffix; i < wanted->components.n; i++)
		vec_push(arena, &match.point.components, wanted->components.v[i]);
	vec_push(arena, matches, match);
}

static void try_aliases(struct arena *arena, const struct point *wanted, const struct alias *alias,
			struct matches *matches)
{
	for (; alias; alias = alias->next)
		try_candidate(arena, wanted, alias->name, (struct match){ .alias = alias },
			      matches);
}

/* An alias takes a suffix only where no longer name covers the start of that suffix. */
static void drop_shadowed(struct arena *arena, struct matches *matches)
{
	struct table covered = {};
	uint32_t kept = 0;

	vec_each_ref(match, matches)
		for (uint32_t count = 1; count < match->n_matched; count++)
			table_set(arena, &covered, dotted_name(arena, &match->point, count), match);
	vec_each(match, matches)
		if (match.n_matched == match.point.components.n ||
		    !table_get(&covered, dotted_name(arena, &match.point, match.n_matched)))
			matches->v[kept++] = match;
	matches->n = kept;
}

void match_point(struct program *program, const struct point *point, struct matches *matches)
{
	const struct table *aliases = &program->library.aliases;
	struct arena *arena = program->arena;

	if (point->components.n > MAX_COMPONENTS)
		return;
	load_forms(program);
	syscall_aliases_load(program, point);
	vec_each(form, &program->forms)
		try_candidate(arena, point, &form->point,
			      (struct match){ .provider = form->provider }, matches);
	if (point_has_wildcard(point)) {
		table_each(entry, aliases)
			try_aliases(arena, point, entry.value, matches);
	} else {
		for (uint32_t count = point->components.n; count; count--)
			try_aliases(arena, point,
				    table_get(aliases, dotted_name(arena, point, count)), matches);
	}
	if (matches->n > 1) {
		drop_shadowed(arena, matches);
		syscall_aliases_drop_repeats(arena, matches);
	}
}

/* A form as the user would write it: with the user's arguments where they fit. */
static const char *spell_like(struct arena *arena, const struct point *form,
			      const struct point *wanted)
{
	STRBUF(text);

	vec_each(component, &form->components) {
		const struct node *given = NULL;

		if (component_index < wanted->components.n)
			given = wanted->components.v[component_index].arg;
		strbuf_addf(&text, "%s%s", component_index ? "." : "", component.name);
		if (!component.arg)
			continue;
		strbuf_addc(&text, '(');
		if (same_kind(component.arg, given))
			unparse_node(&text, given);
		else
			strbuf_adds(&text,
				    component.arg->kind == NODE_STRING ? "\"NAME\"" : "NUMBER");
		strbuf_addc(&text, ')');
	}
	return strbuf_copy(&text, arena);
}

/* Offers what can follow the longest start of the point that is known. */
static void list_continuations(struct program *program, const struct point *point,
			       const struct table *known, struct failure *why)
{
	struct arena *arena = program->arena;

	for (uint32_t count = point->components.n; count; count--) {
		const char *start = arena_printf(arena, "%s.", dotted_name(arena, point, count));
		struct table next = {};
		STRBUF(list);

		table_each(entry, known) {
			const char *rest = entry.key + strlen(start), *name;

			if (!starts_with(entry.key, start))
				continue;
			name = arena_strndup(arena, rest, strcspn(rest, "."));
			if (table_get(&next, name))
				continue;
			table_set(arena, &next, name, &next);
			if (next.entries.n <= 12)
				strbuf_addf(&list, "%s%s", list.len ? ", " : "", name);
		}
		if (list.len) {
			failure_set_remedy(why, "after '%s' can come %s%s", start, list.data,
					   next.entries.n > 12 ? " and more" : "");
			return;
		}
	}
	failure_set_remedy(why, "`sonde -l '**'` lists the probe points that need no argument");
}

void explain_mismatch(struct program *program, const struct point *point, struct failure *why)
{
	struct arena *arena = program->arena;
	struct suggestions near = { .wanted = dotted_name(arena, point, point->components.n) };
	struct table known = {}; /* from dotted names to points */
	const struct point *same;
	STRBUF(text);

	syscall_aliases_load(program, NULL);
	unparse_point(&text, point);
	failure_set(why, "unknown probe point '%s'", text.data);
	vec_each(form, &program->forms) {
		const char *name = dotted_name(arena, &form->point, form->point.components.n);

		if (!table_get(&known, name))
			table_set(arena, &known, name, &form->point);
	}
	table_each(entry, &program->library.aliases)
		table_set(arena, &known, entry.key, (void *)((struct alias *)entry.value)->name);

	same = table_get(&known, near.wanted);
	if (same) {
		failure_set_remedy(why, "it is written %s", spell_like(arena, same, point));
		return;
	}
	table_each(entry, &known)
		suggest(&near, entry.key);
	for (unsigned int i = 0; i < near.count; i++)
		near.best[i].name = spell_like(arena, table_get(&known, near.best[i].name), point);
	if (near.count && near.best[0].distance <= 2)
		failure_set_remedy(why, "%s", suggestions_text(&near, arena));
	else
		list_continuations(program, point, &known, why);
}
