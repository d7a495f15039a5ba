// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/kernel_code/probe.h"

#include "runtime/bpf/cpu/code.h"
#include "runtime/bpf/sources/kernel_code/needs.h"

struct site_groups code_groups;

static void add_handler(struct code_probe *probe, enum moment moment, u32 handler)
{
	sharer_add_handler(&probe->sharers[moment], handler);
	probe->needs[moment] |= handler_needs(handler);
}

static void add_group(struct code_probe *probe, const struct site_group *group)
{
	probe->place->flags |= group->flags;
	group_each(member, group) {
		add_handler(probe, group->n_returns ? AT_RETURN : AT_CALL, member->site->handler);
		add_handler(probe, AT_CALL, member->site->entry_handler);
	}
}

void probe_init(struct code_probe *probe, struct code_place *place, struct site_group *calls,
		struct site_group *returns)
{
	*place = (struct code_place){ calls, returns, .salt = scramble((u64)place) };
	*probe = (struct code_probe){ place, calls, returns, .site = group_site(returns ?: calls) };
	place->returns_first = calls && returns && returns < calls;
	probe->sharers[AT_CALL].key = probe->sharers[AT_RETURN].key = (u64)place;
	if (calls)
		add_group(probe, calls);
	if (returns)
		add_group(probe, returns);
}

bool probe_find_ftrace_call(struct code_probe *probe)
{
	u8 code[CPU_FUNCTION_HEAD];
	int offset = kernel_read(code, probe->address, sizeof(code)) ? cpu_ftrace_call(code) : -1;

	if (offset >= 0)
		probe->place->ip = probe->address + offset;
	return offset >= 0;
}

int probe_refuse(struct code_probe *probe, const char *reason)
{
	if (probe->calls && group_refuse(&code_groups, probe->calls, "%s", reason))
		return -1;
	return probe->returns ? group_refuse(&code_groups, probe->returns, "%s", reason) : 0;
}

int probe_refuse_build(struct code_probe *probe)
{
	if (probe->calls && group_refuse_build(&code_groups, probe->calls))
		return -1;
	return probe->returns ? group_refuse_build(&code_groups, probe->returns) : 0;
}
