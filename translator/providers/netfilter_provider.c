// SPDX-License-Identifier: GPL-2.0
/* Packets, at netfilter's hooks. */
#include <stdlib.h>

#include "runtime/abi/netfilter.h"
#include "translator/providers/provider.h"

struct constant {
	const char *name;
	int32_t value;
};

struct family {
	const char *name;
	enum sonde_hook_family number;
	const char *prefix;	  /* of the names of its hooks and priorities */
	const char *other_prefix; /* that its hooks may have, or NULL */
	const struct constant *hooks, *priorities;
};

static const struct constant routing_hooks[] = {
	{ "PRE_ROUTING", 0 }, { "LOCAL_IN", 1 },     { "FORWARD", 2 },
	{ "LOCAL_OUT", 3 },   { "POST_ROUTING", 4 }, {},
};

static const struct constant arp_hooks[] = { { "IN", 0 }, { "OUT", 1 }, { "FORWARD", 2 }, {} };

static const struct constant ip_priorities[] = {
	{ "PRI_FIRST", INT32_MIN },
	{ "PRI_RAW_BEFORE_DEFRAG", -450 },
	{ "PRI_CONNTRACK_DEFRAG", -400 },
	{ "PRI_RAW", -300 },
	{ "PRI_SELINUX_FIRST", -225 },
	{ "PRI_CONNTRACK", -200 },
	{ "PRI_MANGLE", -150 },
	{ "PRI_NAT_DST", -100 },
	{ "PRI_FILTER", 0 },
	{ "PRI_SECURITY", 50 },
	{ "PRI_NAT_SRC", 100 },
	{ "PRI_SELINUX_LAST", 225 },
	{ "PRI_CONNTRACK_HELPER", 300 },
	{ "PRI_CONNTRACK_CONFIRM", INT32_MAX },
	{ "PRI_LAST", INT32_MAX },
	{},
};

static const struct family families[] = {
	{ "NFPROTO_IPV4", SONDE_FAMILY_IPV4, "NF_IP_", "NF_INET_", routing_hooks, ip_priorities },
	{ "NFPROTO_IPV6", SONDE_FAMILY_IPV6, "NF_IP6_", "NF_INET_", routing_hooks, ip_priorities },
	{ "NFPROTO_ARP", SONDE_FAMILY_ARP, "NF_ARP_", NULL, arp_hooks, NULL },
	{ "NFPROTO_BRIDGE", SONDE_FAMILY_BRIDGE, "NF_BR_", NULL, routing_hooks, NULL },
	{},
};

static bool read_number(const char *text, int32_t *value)
{
	char *end;
	long long number = strtoll(text, &end, 0);

	*value = (int32_t)number;
	return end != text && !*end && number == *value;
}

static bool read_name(const char *text, const char *prefix, const struct constant *constant,
		      int32_t *value)
{
	if (!prefix || !constant || strncmp(text, prefix, strlen(prefix)) != 0)
		return false;
	while (constant->name && !streq(constant->name, text + strlen(prefix)))
		constant++;
	*value = constant->value;
	return constant->name;
}

static const struct family *find_family(const char *text, struct failure *why)
{
	int32_t number;
	bool is_number = read_number(text, &number);

	for (const struct family *family = families; family->name; family++)
		if (is_number ? number == (int32_t)family->number : streq(family->name, text))
			return family;
	failure_set(why, "netfilter has no protocol family '%s'", text);
	remedy(why, "give NFPROTO_IPV4, NFPROTO_IPV6, NFPROTO_ARP or NFPROTO_BRIDGE");
	return NULL;
}

static int find_hook(const struct family *family, const char *text, struct failure *why)
{
	int32_t number;
	STRBUF(names);

	if ((read_number(text, &number) ||
	     read_name(text, family->prefix, family->hooks, &number) ||
	     read_name(text, family->other_prefix, family->hooks, &number)) &&
	    (uint32_t)number < sonde_family_hooks(family->number))
		return number;
	for (const struct constant *hook = family->hooks; hook->name; hook++)
		strbuf_addf(&names, "%s%s%s", names.len ? ", " : "", family->prefix, hook->name);
	failure_set(why, "%s has no hook '%s'", family->name, text);
	return remedy(why, "give one of %s", names.data);
}

static int find_priority(const struct family *family, const char *text, int32_t *priority,
			 struct failure *why)
{
	if (read_number(text, priority) ||
	    read_name(text, family->prefix, family->priorities, priority))
		return 0;
	failure_set(why, "%s has no priority '%s'", family->name, text);
	if (!family->priorities)
		return remedy(why, "give a number of 32 bits");
	return remedy(why, "give a number of 32 bits, or a name such as %sPRI_FILTER",
		      family->prefix);
}

static void add_variables(struct arena *arena, struct site *site)
{
	static const struct site_variable variables[SONDE_N_HOOK_ARGUMENTS] = {
		[SONDE_HOOK_NUMBER] = { .name = "hooknum" },
		[SONDE_HOOK_SKB] = { .name = "skb", .type_name = "struct sk_buff*" },
		[SONDE_HOOK_IN] = { .name = "in", .type_name = "struct net_device*" },
		[SONDE_HOOK_OUT] = { .name = "out", .type_name = "struct net_device*" },
		[SONDE_HOOK_VERDICT] = { .name = "verdict", .setter = "__set_verdict(value)" },
	};

	for (unsigned int i = 0; i < SONDE_N_HOOK_ARGUMENTS; i++) {
		struct site_variable variable = variables[i];

		variable.code = arena_printf(arena, "__arg(%u)", i + 1);
		variable.is_parameter = i != SONDE_HOOK_VERDICT;
		vec_push(arena, &site->variables, variable);
	}
	site->param[0] = SONDE_N_HOOK_ARGUMENTS;
}

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why)
{
	const struct component *priority = point_component(point, "priority");
	const struct family *family = find_family(point_component(point, "pf")->arg->text, why);
	int number =
		family ? find_hook(family, point_component(point, "hook")->arg->text, why) : -1;
	union sonde_hook hook = {};
	struct site *site;

	if (!family || number < 0 ||
	    (priority && find_priority(family, priority->arg->text, &hook.priority, why)))
		return -1;
	hook.family = family->number;
	hook.number = number;
	site = site_add(env, sites, point, SONDE_SOURCE_NETFILTER);
	site->offset = hook.offset;
	add_variables(env->arena, site);
	return 0;
}

const struct provider netfilter_provider = {
	.forms = (const char *const[]){ "netfilter.{hook(S).pf(S),pf(S).hook(S)}{.priority(S),}",
					NULL },
	.source = SONDE_SOURCE_NETFILTER,
	.resolve = resolve,
};
