// SPDX-License-Identifier: GPL-2.0
#include "translator/providers/own_markers.h"

#include "lang/unparse.h"

#define REST_OF_CHARACTER "[\x80-\xbf]*" /* in UTF-8 */

static void add_component(struct arena *arena, struct point *point, const char *name,
			  const char *text)
{
	vec_push(arena, &point->components,
		 { point->loc, name, text ? node_string(arena, point->loc, text) : NULL });
}

int own_marker_sites(struct provider_env *env, const struct point *point,
		     const struct marker_home *home, const char *marker, struct sites *sites,
		     struct failure *why)
{
	struct point *marked = arena_new(env->arena, struct point);
	struct sites found = {};
	STRBUF(text);

	marked->loc = point->loc;
	add_component(env->arena, marked, "process", home->path);
	if (home->pid)
		marked->components.v->arg = node_number(env->arena, point->loc, home->pid);
	if (home->library)
		add_component(env->arena, marked, "library", home->library);
	add_component(env->arena, marked, "mark", marker);
	if (mark_provider.resolve(env, marked, &found, why))
		return -1;
	unparse_point(&text, point);
	/* One without a file stands for the markers of files that come later. */
	vec_each(site, &found) {
		if (!site->object)
			continue;
		site->point = strbuf_copy(&text, env->arena);
		vec_push(env->arena, sites, site);
	}
	sites->have_conditions = true;
	return sites->n ? 0 : fail(why, "no file that is known yet has the marker '%s'", marker);
}

const char *own_marker_argument(const struct site *site, unsigned int number)
{
	const struct site_variable *variable =
		number <= site->variables.n ? &site->variables.v[number - 1] : NULL;

	return variable && variable->is_parameter && variable->code ? variable->code : "0";
}

/* Returns the end of a set in brackets, or NULL. */
static const char *set_end(const char *start, const char *end)
{
	const char *first = start + 1 + (start + 1 < end && strchr("!^", start[1]));

	return *start == '[' && first < end ? memchr(first + 1, ']', end - first - 1) : NULL;
}

void regex_add_glob(struct strbuf *regex, const char *text, size_t length, const char *any,
		    const char *dot)
{
	for (const char *at = text, *end; at < text + length; at = end + 1) {
		end = set_end(at, text + length) ?: at;
		if (end > at)
			strbuf_addf(regex, "[%c%.*s", at[1] == '!' ? '^' : at[1],
				    (int)(end - at - 1), at + 2);
		else if (*at == '*')
			strbuf_addf(regex, "%s*", any);
		else if (*at == '?')
			strbuf_addf(regex, "%s" REST_OF_CHARACTER, any);
		else if (*at == '.')
			strbuf_adds(regex, dot);
		else
			strbuf_addf(regex, "%s%c", strchr("\\[]()|{}+^$", *at) ? "\\" : "", *at);
	}
}

const char *match_code(struct arena *arena, const char *subject, const struct strbuf *regex)
{
	STRBUF(code);

	strbuf_addf(&code, "%s =~ ", subject);
	unparse_string(&code, regex->data);
	return strbuf_copy(&code, arena);
}
