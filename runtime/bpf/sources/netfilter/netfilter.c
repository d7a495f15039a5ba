// SPDX-License-Identifier: GPL-2.0
/*
 * Sites on netfilter's hooks, in the agent's network namespace: to hook any other would keep that
 * from ending. From Linux 6.4 on, a program can be linked to a hook of IPv4 or IPv6. Any other hook
 * gets an empty chain of nftables, and one program watches the function that runs chains.
 */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/bpf/common/kernel_code.h"
#include "runtime/bpf/common/netfilter.h"
#include "runtime/bpf/sources/kernel_code/needs.h"
#include "runtime/bpf/sources/netfilter/nftables.h"
#include "runtime/bpf/sources/source.h"

#define NFTABLES "nf_tables"
/* No two links may have the same priority, so one that is taken gives way to the next. */
#define PRIORITIES_TO_TRY 64

/* From Linux 6.4 on, this is part of union bpf_attr. */
struct netfilter_link {
	u32 program, target, attach_type, flags;
	u32 family, hook;
	s32 priority;
	u32 hook_flags;
};

static struct site_groups groups;
static struct chains *chains;
static struct mnl_socket *nftables;

static union sonde_hook hook_of(const struct site_group *group)
{
	return (union sonde_hook){ .offset = group_site(group)->offset };
}

static u64 hooks_need(const struct sonde_run *run __maybe_unused, struct site_list sites)
{
	return sizeof(*chains) + sites.n * sizeof(*chains->v);
}

static int prepare_hooks(struct site_list sites)
{
	vec_each(site, &sites)
		if (site->param[0] != SONDE_N_HOOK_ARGUMENTS)
			return source_fail(site, "the site is damaged");
	chains = heap_alloc(hooks_need(bpf_run, sites));
	if (!chains)
		return source_fail(NULL, "not enough memory to arm the probes");
	if (groups_create(&groups, sites, false))
		return -1;
	groups_fix(&groups);
	return 0;
}

/* Such a program has fewer helpers than others: none for the kernel's stack, for one. */
static int load_for_link(const struct site_group *group, enum bpf_attach_type attach_type)
{
	bool *handlers = handlers_create();
	const struct program_request request = {
		{ ENTRY_HIT, "on_packet", (u64)group, .n_words = 2, .answer = ANSWER_BY_ENTRY,
		  .handlers = handlers },
		.type = kernel_enumerator("BPF_PROG_TYPE_NETFILTER"),
		.attach_type = attach_type,
	};

	handlers_add_group(handlers, group);
	return program_load(&request, &(struct failure){});
}

/* Returns whether the group has got a link. The kernel keeps both extremes for its own hooks. */
static bool link_group(const struct site_group *group)
{
	const union sonde_hook hook = hook_of(group);
	struct netfilter_link request = {
		.attach_type = kernel_enumerator("BPF_NETFILTER"),
		.family = hook.family,
		.hook = hook.number,
		.priority = MIN(MAX(hook.priority, INT32_MIN + 1), INT32_MAX - PRIORITIES_TO_TRY),
	};
	int program, link = -1;

	if (!request.attach_type ||
	    (hook.family != SONDE_FAMILY_IPV4 && hook.family != SONDE_FAMILY_IPV6))
		return false;
	request.program = program = load_for_link(group, request.attach_type);
	for (int i = 0; program >= 0 && i < PRIORITIES_TO_TRY; i++, request.priority++) {
		link = (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));
		if (link >= 0 || errno != EBUSY)
			break;
	}
	if (link >= 0)
		keep_attachment(link);
	return link >= 0;
}

static const char *explain(int error)
{
	switch (error) {
	case EPERM:
		return "that takes CAP_NET_ADMIN";
	case EPROTONOSUPPORT:
	case EOPNOTSUPP:
	case ENOENT:
		return "this kernel's nftables has no such hook; use the kernel runtime";
	default:
		return strerror(error);
	}
}

static int chain_group(struct site_group *group)
{
	struct chain *chain = &chains->v[chains->n];

	if (group_needs(group) & NEEDS_VERDICT)
		return source_fail(
			group_site(group),
			"BPF can set $verdict only for IPv4 and IPv6, from Linux 6.4 on, "
			"with CAP_NET_ADMIN and without a kernel stack; use the kernel runtime");
	*chain = (struct chain){ .group = group };
	snprintf(chain->name, sizeof(chain->name), "h%hu", (u16)chains->n);
	nftables = nftables ?: nftables_open();
	if (!nftables || nftables_add_chain(nftables, chain->name, hook_of(group)))
		return group_refuse(&groups, group, "%s", explain(errno));
	chains->n++;
	return 0;
}

static int watch_chains(void)
{
	bool *handlers = handlers_create();
	struct program_request request = {
		{ ENTRY_HIT, "on_chain", (u64)chains, .n_words = 2, .handlers = handlers },
		.type = BPF_PROG_TYPE_TRACING,
		.attach_type = BPF_TRACE_FENTRY,
	};
	const struct sonde_site *site = group_site(chains->v->group);
	struct failure why;
	const struct btf *btf = kernel_btf(&why);
	autoclose int module = -1;
	int function, program, link;

	if (btf && btf__find_by_name_kind(btf, "nft_do_chain", BTF_KIND_FUNC) < 0)
		btf = btf_include_module(NFTABLES, &module);
	function = btf ? btf__find_by_name_kind(btf, "nft_do_chain", BTF_KIND_FUNC) : -1;
	if (function < 0)
		return source_fail(site, "that hook takes the BTF of the module " NFTABLES
					 ", and CAP_SYS_ADMIN; or use the kernel runtime");
	request.attach_btf_id = function;
	request.attach_btf_fd = MAX(module, 0);
	chains->owner = mnl_socket_get_portid(nftables);
	for (u32 i = 0; i < chains->n; i++)
		handlers_add_group(handlers, chains->v[i].group);
	program = program_load(&request, &why);
	if (program < 0)
		return source_fail_with(site, &why);
	link = bpf_raw_tracepoint_open(NULL, program);
	if (link < 0)
		return source_fail(site, "cannot attach to nftables: %m");
	keep_attachment(link);
	return 0;
}

/* Returns 1 if there are others. */
static int find_namespace(void)
{
	u64 words[CALL_WORDS] = {};
	struct failure why;

	if (bpf_call("find_network_namespace", 0, words, &why))
		return source_fail_with(NULL, &why);
	chains->namespace = words[0];
	return (int)words[1];
}

static int arm_hooks(void)
{
	if (find_namespace() < 0)
		return -1;
	vec_each_ref(group, &groups)
		if (!link_group(group) && chain_group(group))
			return -1;
	return chains->n ? watch_chains() : 0;
}

static u64 look_for_namespaces(void)
{
	static bool has_told;

	if (has_told || find_namespace() <= 0)
		return U64_MAX;
	has_told = true;
	sonde_run_report(
		bpf_run, SONDE_OK, NULL,
		"on BPF, netfilter probes see only the packets of Sonde's own network "
		"namespace, and there are others; enter one with nsenter, or use the kernel runtime");
	return U64_MAX;
}

static void disarm_hooks(void)
{
	if (nftables)
		mnl_socket_close(nftables);
}

const struct event_source netfilter_source = {
	.id = SONDE_SOURCE_NETFILTER,
	.need = hooks_need,
	.prepare = prepare_hooks,
	.arm = arm_hooks,
	.poll = look_for_namespaces,
	.disarm = disarm_hooks,
};
