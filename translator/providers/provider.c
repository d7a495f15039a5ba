// SPDX-License-Identifier: GPL-2.0
#include "translator/providers/provider.h"

#include "lang/unparse.h"

const struct provider *const providers[] = {
	&lifecycle_provider,
	&timer_provider,
	&kernel_function_provider,
	&tracepoint_provider,
	&syscall_provider,
	&profile_provider,
	&perf_provider,
	&watchpoint_provider,
	&netfilter_provider,
	&procfs_provider,
	&input_provider,
	&process_function_provider,
	&process_event_provider,
	&process_life_provider,
	&mark_provider,
	&plt_provider,
	NULL,
};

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
