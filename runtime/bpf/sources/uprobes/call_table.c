// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/uprobes/call_table.h"

#include "runtime/bpf/common/uprobe.h"
#include "runtime/bpf/sources/hook.h"

#define BARE_CALL (sizeof(struct call_header) + sizeof(struct user_call))
/* Calls get a share of STP_MAXMEMORY. Where they are large, they get more, up to a larger share. */
#define USUAL_SHARE 64
#define LARGEST_SHARE 16
#define FEW_CALLS 4096

static struct call_table *table;
static u32 room_to_save;

static u64 saved_size(const struct sonde_run *run, const struct sonde_site *site)
{
	if (!site_saves_entry(site))
		return 0;
	return sizeof(struct saved_entry) + ROUND_UP(sonde_run_entry_size(run, site), sizeof(u64));
}

u64 call_table_need(const struct sonde_run *run, struct site_list sites)
{
	const u64 memory = run_limit(run, SONDE_STP_MAXMEMORY) * KIB;
	u64 largest = 0;

	vec_each(site, &sites)
		if (site_is_return(site))
			largest = MAX(largest, BARE_CALL + saved_size(run, site));
	if (!largest)
		return 0;
	return sizeof(*table) +
	       MAX(memory / USUAL_SHARE, MIN(FEW_CALLS * largest, memory / LARGEST_SHARE));
}

int call_table_create(struct site_list sites, const struct site_groups *groups)
{
	const u64 size = call_table_need(bpf_run, sites);

	if (!size)
		return 0;
	table = heap_alloc(size);
	if (!table)
		return source_fail(NULL, "not enough memory to arm the probes");
	table->unused = (u64)(table + 1);
	table->end = (u64)table + size;
	vec_each_ref(group, groups)
		room_to_save = MAX(room_to_save, group->saved_size);
	vec_each(site, &sites)
		if (sonde_site_is_pending(site))
			room_to_save += saved_size(bpf_run, site);
	bpf_define("user_calls", (s64)table);
	bpf_define("user_call_size", (s64)BARE_CALL + room_to_save);
	return 0;
}

int call_table_follow_processes(void)
{
	if (!table)
		return 0;
	return hook_tracepoint("sched_process_exit", "user_calls_on_exit", 0)	      ?:
		       hook_tracepoint("sched_process_exec", "user_calls_on_exec", 0) ?:
		       hook_tracepoint(TRACEPOINT_OF_FORK, "user_calls_on_fork", 1);
}

bool call_table_fits(const struct site_group *group)
{
	return !group->n_returns || (table && group->saved_size <= room_to_save);
}
