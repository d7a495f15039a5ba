// SPDX-License-Identifier: GPL-2.0
/* What every provider reads points and makes sites with. */
#include <inttypes.h>

#include "lang/unparse.h"
#include "translator/providers/provider.h"

const char *component_text(struct arena *arena, const char *name, const char *text)
{
	STRBUF(out);

	strbuf_addf(&out, "%s(", name);
	unparse_string(&out, text);
	strbuf_addc(&out, ')');
	return strbuf_copy(&out, arena);
}

const struct component *point_component(const struct point *point, const char *name)
{
	vec_each_ref(component, &point->components)
		if (streq(component->name, name))
			return component;
	return NULL;
}

struct site *site_add(struct provider_env *env, struct sites *sites, const struct point *point,
		      enum sonde_source source)
{
	struct site *site = arena_new(env->arena, struct site);
	STRBUF(text);

	unparse_point(&text, point);
	site->source = source;
	site->point = strbuf_copy(&text, env->arena);
	vec_push(env->arena, sites, site);
	return site;
}

void site_add_text(struct arena *arena, struct site *site, const char *name, const char *text)
{
	STRBUF(code);

	unparse_string(&code, text);
	vec_push(arena, &site->variables,
		 { .name = name, .code = strbuf_copy(&code, arena), .is_string = true });
}

void site_add_guard(struct provider_env *env, const struct site *guard)
{
	const char *key =
		arena_printf(env->arena, "%x %" PRIx64 " %" PRId64 " %" PRId64 " %s\n%s",
			     guard->flags & SONDE_SITE_GUARDS, guard->offset, guard->param[0],
			     guard->param[2], guard->object ?: "", guard->symbol ?: "");

	if (table_get(&env->known_guards, key))
		return;
	table_set(env->arena, &env->known_guards, key, env);
	vec_push(env->arena, &env->guards, arena_memdup(env->arena, guard, sizeof(*guard)));
}
