// SPDX-License-Identifier: GPL-2.0
/* kernel.syscall("NAME") and, for every call, kernel.syscall: what the syscall aliases lead to. */
#include <fnmatch.h>

#include "lib/suggest.h"
#include "translator/providers/provider.h"
#include "translator/providers/syscall_calls.h"

void syscall_add_parameters(struct arena *arena, struct site *site, enum sonde_syscall call)
{
	struct syscall_arguments arguments = syscall_call_arguments(arena, call);

	vec_each(argument, &arguments) {
		struct site_variable variable = {
			.name = argument.parameter,
			.code = arena_printf(arena, "__syscall_value(%u)", argument_index),
			.type_name = argument.type,
			.is_parameter = true,
			.in_user_memory = true,
			.lasts = syscall_keeps_arguments(call),
		};

		if (!(site->flags & SONDE_SITE_RETURN))
			variable.setter = arena_printf(arena, "__syscall_set_value(%u, value)",
						       argument_index);
		vec_push(arena, &site->variables, variable);
	}
}

static void add_result(struct arena *arena, struct site *site, const char *name)
{
	vec_push(arena, &site->variables,
		 { .name = name,
		   .code = "__syscall_result()",
		   .setter = "__set_register(0, value)" });
}

static struct site *add_site(struct provider_env *env, const struct point *point,
			     struct sites *sites, enum sonde_syscall call)
{
	struct site *site = site_add(env, sites, point, SONDE_SOURCE_SYSCALL);

	site->offset = call;
	if (point_component(point, "return")) {
		site->flags = SONDE_SITE_RETURN;
		add_result(env->arena, site, "return");
	}
	return site;
}

/* It has the variables of the tracepoints sys_enter and sys_exit. */
static void add_any_call(struct provider_env *env, const struct point *point, struct sites *sites)
{
	struct site *site = add_site(env, point, sites, SONDE_SYSCALL_ANY);

	vec_push(env->arena, &site->variables,
		 { .name = "regs", .code = "__syscall_regs()", .type_name = "struct pt_regs*" });
	vec_push(env->arena, &site->variables, { .name = "id", .code = "__syscall_number()" });
	if (site->flags & SONDE_SITE_RETURN)
		add_result(env->arena, site, "ret");
}

static void add_call(struct provider_env *env, const struct point *point, struct sites *sites,
		     enum sonde_syscall call)
{
	struct site *site = add_site(env, point, sites, call);
	const char *name = syscall_call_name(call);

	site->point = arena_printf(env->arena, "kernel.syscall(\"%s\")%s", name,
				   site->flags & SONDE_SITE_RETURN ? ".return" : "");
	site->function = arena_printf(env->arena, "sys_%s", name);
	syscall_add_parameters(env->arena, site, call);
}

static int explain(struct arena *arena, const char *pattern, struct failure *why)
{
	struct suggestions near = { .wanted = pattern };

	each_syscall(call) {
		if (!fnmatch(pattern, syscall_call_name(call), 0)) {
			failure_set(why, "the system call '%s' never returns",
				    syscall_call_name(call));
			return remedy(why, "take off the .return");
		}
		suggest(&near, syscall_call_name(call));
	}
	failure_set(why, "no system call matches '%s'", pattern);
	return remedy(why, "%s",
		      suggestions_text(&near, arena) ?: "`sonde -l 'syscall.*'` lists them");
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	const struct node *pattern = point_component(point, "syscall")->arg;
	bool returns = point_component(point, "return");
	uint32_t before = sites->n;

	if (!pattern) {
		add_any_call(env, point, sites);
		return 0;
	}
	each_syscall(call)
		if (!fnmatch(pattern->text, syscall_call_name(call), 0) &&
		    (!returns || syscall_returns(call)))
			add_call(env, point, sites, call);
	return sites->n > before ? 0 : explain(env->arena, pattern->text, why);
}

const struct provider syscall_provider = {
	.forms =
		(const char *const[]){
			"kernel.syscall{,.return}",
			/* No return is ever missed, so maxactive changes nothing. */
			"kernel.syscall(S){,.call,.return{,.maxactive(N)}}",
			NULL,
		},
	.source = SONDE_SOURCE_SYSCALL,
	.resolve = resolve,
};
