// SPDX-License-Identifier: GPL-2.0
/* Hits of netfilter's hooks. */
#include "runtime/abi/netfilter.h"
#include "runtime/bpf/common/netfilter.h"
#include "runtime/bpf/inside/hit.h"

/* Returns the verdict. */
static ALWAYS_INLINE u64 hit_packet(struct context *context, const struct site_group *group,
				    u64 state, u64 skb)
{
	u64 arguments[SONDE_N_HOOK_ARGUMENTS] = {
		[SONDE_HOOK_NUMBER] = FIELD(state, nf_hook_state, hook),
		[SONDE_HOOK_SKB] = skb,
		[SONDE_HOOK_IN] = FIELD(state, nf_hook_state, in),
		[SONDE_HOOK_OUT] = FIELD(state, nf_hook_state, out),
		[SONDE_HOOK_VERDICT] = SONDE_NF_ACCEPT,
	};

	if (hit_is_allowed(context))
		group_hit(context, group, NULL, arguments);
	return arguments[SONDE_HOOK_VERDICT];
}

/* The words are those of struct bpf_nf_ctx. */
ENTRY(on_packet, const struct site_group *group)
{
	context->words[0] = hit_packet(context, group, context->words[0], context->words[1]);
}

/* The words are the arguments of nft_do_chain(), which runs the chains of others too. */
ENTRY(on_chain, const struct chains *chains)
{
	u64 packet = context->words[0], chain = context->words[1], state, name = 0;

	if (FIELD(FIELD(chain, nft_chain, table), nft_table, nlpid) != chains->owner)
		return;
	state = FIELD(packet, nft_pktinfo, state);
	if (FIELD(state, nf_hook_state, net) != chains->namespace)
		return;
	bpf_read_kernel_string((char *)&name, sizeof(name), FIELD(chain, nft_chain, name));
	for (u32 i = 0; i < chains->n; i++)
		if (word_at(chains->v[i].name) == name)
			hit_packet(context, chains->v[i].group, state,
				   FIELD(packet, nft_pktinfo, skb));
}

/* Answers with the agent's, and with whether there is any other. */
ENTRY(find_network_namespace, u64 key UNUSED)
{
	u64 namespace = FIELD(CURRENT(nsproxy), nsproxy, net_ns);

	context->words[0] = namespace;
	context->words[1] = FIELD(namespace, net, list.next) != FIELD(namespace, net, list.prev);
}
