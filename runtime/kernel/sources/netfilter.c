// SPDX-License-Identifier: GPL-2.0
/* Sites on netfilter's hooks, in every network namespace as they come and go. */
#include <linux/netfilter.h>
#include <linux/skbuff.h>
#include <linux/slab.h>
#include <net/net_namespace.h>

#include "runtime/abi/netfilter.h"
#include "runtime/core/host.h"
#include "runtime/kernel/sources/kprobes/group_hit.h"

void sonde_p_set_verdict(struct sonde_ctx *c, s64 verdict)
{
	const union sonde_value value = { .l = verdict };
	bool queues = verdict == (u32)verdict && (verdict & NF_VERDICT_MASK) == NF_QUEUE;

	/* The kernel no longer knows NF_STOP and NF_REPEAT, and would leak the packet. */
	if (verdict == NF_STOP)
		verdict = NF_ACCEPT;
	if (c->site->source != SONDE_SOURCE_NETFILTER)
		sonde_fail(c, SONDE_ERROR_VALUE, "this probe has no packet for verdict %d", &value);
	else if (queues && (union sonde_hook){ .offset = c->site->offset }.family == NFPROTO_ARP)
		sonde_fail(c, SONDE_ERROR_VALUE, "the kernel cannot queue ARP packets", NULL);
	else if (queues || verdict == NF_DROP || verdict == NF_ACCEPT || verdict == NF_STOLEN)
		((u64 *)c->entry)[SONDE_HOOK_VERDICT] = verdict;
	else
		sonde_fail(c, SONDE_ERROR_VALUE,
			   "$verdict cannot be %d; use nf_drop, nf_accept, nf_stolen or nf_queue",
			   &value);
}

#ifdef CONFIG_NETFILTER

static struct site_groups groups;
static struct nf_hook_ops *hooks; /* one for each group */
static bool following_namespaces;

static unsigned int on_packet(void *group, struct sk_buff *skb, const struct nf_hook_state *state)
{
	u64 arguments[SONDE_N_HOOK_ARGUMENTS] = {
		[SONDE_HOOK_NUMBER] = state->hook,
		[SONDE_HOOK_SKB] = (unsigned long)skb,
		[SONDE_HOOK_IN] = (unsigned long)state->in,
		[SONDE_HOOK_OUT] = (unsigned long)state->out,
		[SONDE_HOOK_VERDICT] = NF_ACCEPT,
	};

	group_hit_with(group, NULL, arguments);
	/* A script has no way to free what it steals. */
	if (arguments[SONDE_HOOK_VERDICT] == NF_STOLEN)
		consume_skb(skb);
	return arguments[SONDE_HOOK_VERDICT];
}

static int enter_namespace(struct net *net)
{
	return nf_register_net_hooks(net, hooks, groups.count);
}

static void leave_namespace(struct net *net)
{
	nf_unregister_net_hooks(net, hooks, groups.count);
}

static struct pernet_operations namespace_operations = {
	.init = enter_namespace,
	.exit = leave_namespace,
};

static int create_hook(struct nf_hook_ops *hook, struct site_group *group)
{
	const union sonde_hook where = { .offset = group_site(group)->offset };
	const struct group_member *member;

	group_each(member, group)
		if (member->site->param[0] != SONDE_N_HOOK_ARGUMENTS)
			return -EINVAL;
	if (where.number >= sonde_family_hooks(where.family))
		return -EINVAL;
	if ((where.family == NFPROTO_ARP && !IS_ENABLED(CONFIG_NETFILTER_FAMILY_ARP)) ||
	    (where.family == NFPROTO_BRIDGE && !IS_ENABLED(CONFIG_NETFILTER_FAMILY_BRIDGE))) {
		source_fail(group_site(group), "this kernel was built without that family's hooks");
		return -EOPNOTSUPP;
	}
	hook->hook = on_packet;
	hook->priv = group;
	hook->pf = where.family;
	hook->hooknum = where.number;
	hook->priority = where.priority;
	return 0;
}

static int arm_hooks(const struct sonde_site **sites, u32 count)
{
	int error = groups_init(&groups, sites, count, false);

	if (error)
		return error;
	hooks = host_alloc(groups.count * sizeof(*hooks), true);
	if (!hooks)
		return -ENOMEM;
	for (u32 i = 0; i < groups.count && !error; i++)
		error = create_hook(&hooks[i], &groups.items[i]);
	if (!error)
		error = register_pernet_subsys(&namespace_operations);
	following_namespaces = !error;
	return error;
}

static void disarm_hooks(void)
{
	if (following_namespaces)
		unregister_pernet_subsys(&namespace_operations);
	synchronize_rcu();
	kvfree(hooks);
	groups_deinit(&groups);
}

#else

static int arm_hooks(const struct sonde_site **sites, u32 count)
{
	source_fail(sites[0], "this kernel was built without CONFIG_NETFILTER");
	return -EOPNOTSUPP;
}

static void disarm_hooks(void)
{
}

#endif

const struct event_source netfilter_source = {
	.id = SONDE_SOURCE_NETFILTER,
	.arm = arm_hooks,
	.disarm = disarm_hooks,
};
