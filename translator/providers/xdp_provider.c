// SPDX-License-Identifier: GPL-2.0
/* Packets, as they come from a network device's driver. */
#include <net/if.h>

#include "runtime/abi/verdicts.h"
#include "translator/providers/provider.h"

static void add_site(struct provider_env *env, const struct point *point, const char *device,
		     struct sites *sites)
{
	struct site *site = site_add(env, sites, point, SONDE_SOURCE_XDP);

	site->symbol = device;
	site->param[0] = SONDE_N_XDP_ARGUMENTS;
	vec_push(env->arena, &site->variables,
		 { .name = "ctx",
		   .code = "__arg(1)",
		   .type_name = "struct xdp_buff*",
		   .is_parameter = true });
	vec_push(env->arena, &site->variables,
		 { .name = "return",
		   .code = "__arg(2)",
		   .setter = env->guru ? "__set_verdict(value)" : "__xdp_pass(value)",
		   .safe_to_set = true });
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	const struct node *devices = point_component(point, "xdp")->arg;
	struct table seen = {};

	if (!devices) {
		add_site(env, point, NULL, sites);
		return 0;
	}
	for (char *rest = arena_strdup(env->arena, devices->text), *name;
	     (name = strsep(&rest, ","));) {
		name += strspn(name, " ");
		if (!*name || strlen(name) >= IF_NAMESIZE) {
			failure_set(why, "'%s' is no name of a network device", name);
			return remedy(why, "write xdp(\"eth0,eth1\"), or xdp for all that are up");
		}
		if (!table_get(&seen, name))
			add_site(env, point, name, sites);
		table_set(env->arena, &seen, name, name);
	}
	return 0;
}

const struct provider xdp_provider = {
	.forms = (const char *const[]){ "{kernel.,}{xdp,xdp(S)}", NULL },
	.source = SONDE_SOURCE_XDP,
	.resolve = resolve,
};
