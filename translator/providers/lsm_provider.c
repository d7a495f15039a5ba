// SPDX-License-Identifier: GPL-2.0
/* The hooks of the kernel's security modules. BPF has a function for each, which does nothing. */
#include "debuginfo/types/type.h"
#include "runtime/abi/verdicts.h"
#include "translator/providers/provider.h"

/* A suffix such as __nullable is a note to the verifier. */
static const char *plain_name(struct arena *arena, const char *name)
{
	const char *suffix = strstr(name + !!*name, "__");

	return suffix ? arena_strndup(arena, name, suffix - name) : name;
}

static void add_variables(struct arena *arena, struct site *site,
			  const struct data_members *parameters)
{
	vec_each(parameter, parameters)
		vec_push(arena, &site->variables,
			 { .name = plain_name(arena, parameter.name ?: ""),
			   .code = arena_printf(arena, "__arg(%u)", parameter_index + 1),
			   .type = parameter.type,
			   .is_parameter = true });
	vec_push(arena, &site->variables,
		 { .name = "ctx", .code = arena_printf(arena, "__arg(%u)", parameters->n + 1) });
	vec_push(arena, &site->variables,
		 { .name = "return",
		   .code = arena_printf(arena, "__arg(%u)", parameters->n + 2),
		   .setter = "__set_verdict(value)" });
	site->param[0] = parameters->n + SONDE_LSM_EXTRAS;
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	const char *hook = point_component(point, "lsm")->arg->text;
	const char *function = arena_printf(env->arena, SONDE_LSM_PREFIX "%s", hook);
	struct object *kernel = debuginfo_kernel(env->debuginfo, why);
	struct data_members parameters = {};
	struct site *site;

	if (!kernel)
		return -1;
	if (find_parameters(kernel, function, &parameters, why)) {
		failure_set(why, "this kernel has no security hook '%s' for BPF", hook);
		return remedy(why, "`sonde -l 'kernel.function(\"" SONDE_LSM_PREFIX "*\")'` lists "
				   "them, if it was built with CONFIG_BPF_LSM");
	}
	if (parameters.n + SONDE_LSM_EXTRAS > SONDE_MAX_ARGUMENTS)
		return fail(why, "the security hook '%s' has too many arguments", hook);
	site = site_add(env, sites, point, SONDE_SOURCE_LSM);
	site->symbol = function;
	add_variables(env->arena, site, &parameters);
	site_add_text(env->arena, site, "$name", hook);
	return 0;
}

const struct provider lsm_provider = {
	.forms = (const char *const[]){ "kernel.lsm(S)", NULL },
	.source = SONDE_SOURCE_LSM,
	.resolve = resolve,
};
