// SPDX-License-Identifier: GPL-2.0
/* Hits of security hooks and of XDP, and the verdicts of all probes that have one. */
#include "runtime/abi/verdicts.h"

#include "runtime/abi/netfilter.h"
#include "runtime/bpf/common/xdp.h"
#include "runtime/bpf/inside/hit.h"

ENTRY(on_security_hook, const struct site_group *group)
{
	u64 *verdict = &context->words[group_site(group)->param[0] - 1];

	*verdict = 0;
	if (hit_is_allowed(context))
		group_hit(context, group, NULL, context->words);
	context->words[0] = *verdict;
}

ENTRY(note_security_hook, bool *has_run)
{
	store_release(has_run, true);
}

ENTRY(on_xdp, const struct xdp_groups *groups)
{
	const u64 queue = FIELD(context->words[SONDE_XDP_BUFFER], xdp_buff, rxq);
	const u64 device = FIELD(FIELD(queue, xdp_rxq_info, dev), net_device, ifindex);

	context->words[SONDE_XDP_VERDICT] = SONDE_XDP_PASS;
	for (u32 i = 0; i < groups->n; i++)
		if ((!groups->v[i].device || groups->v[i].device == device) &&
		    hit_is_allowed(context))
			group_hit(context, groups->v[i].group, NULL, context->words);
	context->words[0] = context->words[SONDE_XDP_VERDICT];
}

s64 bpf_store_in_packet(u64 context, u64 offset, const void *from, u64 last)
	HELPER(xdp_store_bytes, "cnbl");

void sonde_p_packet_write(struct sonde_ctx *c, s64 address, s64 size, s64 value)
{
	const u64 buffer =
		c->site->source == SONDE_SOURCE_XDP ? ((u64 *)c->entry)[SONDE_XDP_BUFFER] : 0;
	const u64 offset = address - FIELD(buffer, xdp_buff, data);

	if (!buffer || offset != (u32)offset || bpf_store_in_packet(0, offset, &value, size - 1))
		sonde_fail(c, SONDE_ERROR_FAULT, "write fault at %p, which is not in the packet",
			   &(union sonde_value){ .l = address });
}

/* Returns the format of an error, or NULL. */
static const char *check_verdict(enum sonde_source source, s64 *verdict)
{
	switch (source) {
	case SONDE_SOURCE_NETFILTER:
		*verdict = *verdict == SONDE_NF_STOP ? SONDE_NF_ACCEPT : *verdict;
		if (*verdict == SONDE_NF_DROP || *verdict == SONDE_NF_ACCEPT)
			return NULL;
		return "$verdict cannot be %d on BPF; use nf_drop, nf_accept or the kernel runtime";
	case SONDE_SOURCE_LSM:
		if (*verdict <= 0 && *verdict >= -SONDE_MAX_ERRNO)
			return NULL;
		return "$return cannot be %d; use 0, or a negative error such as -1";
	case SONDE_SOURCE_XDP:
		if ((u64)*verdict <= SONDE_XDP_TX)
			return NULL;
		return "$return cannot be %d; use XDP_PASS, XDP_DROP, XDP_TX or XDP_ABORTED";
	default:
		return "this probe has no packet for verdict %d";
	}
}

void sonde_p_set_verdict(struct sonde_ctx *c, s64 verdict)
{
	const char *error = check_verdict(c->site->source, &verdict);

	if (error)
		sonde_fail(c, SONDE_ERROR_VALUE, error, &(union sonde_value){ .l = verdict });
	else
		((s64 *)c->entry)[c->site->param[0] - 1] = verdict;
}
