// SPDX-License-Identifier: GPL-2.0
/* Arms the sites in programs and libraries, those of files that come later too. */
#include <errno.h>
#include <linux/bpf_perf_event.h>
#include <pthread.h>

#include "runtime/bpf/common/uprobe.h"
#include "runtime/bpf/sources/uprobes/attach.h"
#include "runtime/bpf/sources/uprobes/call_table.h"
#include "runtime/core/calls/slot_table.h"

#define REGISTER_WORDS (sizeof(bpf_user_pt_regs_t) / sizeof(u64))
/* A site's row, its texts and what is made of them here take about this much. */
#define LATE_SITE_SIZE 512
#define SITES_OF_NEW_FILES 2048

static struct site_list first_sites;
static struct site_groups first_groups;
/* It can run any site. Where that would be too large, this is -1, and each has fewer. */
static int common_program;

/* Held while later sites are armed. It comes before bpf_lock. */
static pthread_mutex_t arming = PTHREAD_MUTEX_INITIALIZER;
static const struct sonde_site_batch *last_batch; /* NULL unless more may be armed */

static bool may_loop(struct site_list sites)
{
	vec_each(site, &sites)
		if (site->flags & (SONDE_SITE_LOOPS | SONDE_SITE_LOOP_HEAD))
			return true;
	return THE_SCRIPT->uses & SONDE_USES_LATE_SITES;
}

static u64 uprobes_need(const struct sonde_run *run, struct site_list sites)
{
	u64 need = call_table_need(run, sites);

	vec_each(site, &sites)
		need += sizeof(struct user_probe) + (site_has_filter(site) ? CACHE_LINE : 0);
	if (may_loop(sites))
		need += sizeof(struct slot_table);
	if (THE_SCRIPT->uses & SONDE_USES_REPLACED_FILES)
		need += 2ULL * sites.n * LATE_SITE_SIZE;
	if (THE_SCRIPT->uses & SONDE_USES_NEW_FILES)
		need += SITES_OF_NEW_FILES * LATE_SITE_SIZE;
	return need;
}

/* No return address can be put back for an unwinder, so only call stacks have use for its guards.
 */
static bool is_needed(const struct sonde_site *site)
{
	if (site->source != SONDE_SOURCE_UPROBE || sonde_site_is_pending(site) ||
	    site->flags & (SONDE_SITE_UNWINDS | SONDE_SITE_WALKS))
		return false;
	return !(site->flags & SONDE_SITE_CATCHES) || THE_SCRIPT->uses & SONDE_USES_CALLS;
}

static int describe_group(struct site_group *group, struct user_probe *probe)
{
	group->detail = probe;
	probe->is_choosy = true;
	group_each(member, group) {
		const struct sonde_site *site = member->site;

		if (site->flags & SONDE_SITE_FRAMES)
			probe->goroutine_slot = goroutine_slot_of(site);
		probe->has_handlers |= !(site->flags & SONDE_SITE_GUARDS);
		if (!site_has_filter(site))
			probe->is_choosy = false;
		else if (!(member->filter = process_filter_create(site)))
			return -1;
	}
	return 0;
}

static int group_batch(const struct sonde_site_batch *batch, struct site_groups *groups)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct site_list sites = {};
	struct user_probe *probes;

	for (u32 i = 0; i < batch->count; i++)
		if (is_needed(&batch->sites[i]))
			vec_push(&arena, &sites, &batch->sites[i]);
	if (!sites.n)
		return 0;
	if (groups_create(groups, sites, false))
		return -1;
	probes = heap_alloc(groups->n * sizeof(*probes));
	if (!probes)
		return source_fail(NULL, "not enough memory to arm the probes");
	vec_each_ref(group, groups)
		if (describe_group(group, probes++))
			return -1;
	return 0;
}

static int prepare_uprobes(struct site_list sites)
{
	void *jumps = may_loop(sites) ? heap_alloc(sizeof(struct slot_table)) : NULL;

	if (may_loop(sites) && !jumps)
		return source_fail(NULL, "not enough memory to arm the probes");
	bpf_define("reads_untouched", true);
	bpf_define("user_jumps", (s64)jumps);
	bpf_define("sees_catches", !!(THE_SCRIPT->uses & SONDE_USES_CALLS));
	first_sites = sites;
	if (scope_prepare() || group_batch(sonde_run_next_batch(bpf_run, NULL), &first_groups))
		return -1;
	return call_table_create(sites, &first_groups);
}

static int load_as(bool can_sleep, const bool *handlers, struct failure *why)
{
	const struct program_request request = {
		{ ENTRY_HIT, "on_uprobe", .key_is_cookie = true, .n_words = REGISTER_WORDS,
		  .is_sleepable = can_sleep, .handlers = handlers },
		.type = BPF_PROG_TYPE_KPROBE,
		.attach_type = uprobes_attach_type(),
		.flags = can_sleep ? BPF_F_SLEEPABLE : 0,
	};

	return program_load(&request, why);
}

/* Some kinds of map, as that of perf counters, are not for programs that sleep. */
static int load(const bool *handlers, struct failure *why)
{
	int program = load_as(true, handlers, why);

	return program < 0 && errno == ENOTSUP ? load_as(false, handlers, why) : program;
}

static int load_common_program(void)
{
	bool *handlers = handlers_create();
	struct failure why;

	vec_each(site, &first_sites)
		handlers_add_site(handlers, site);
	common_program = load(handlers, &why);
	return common_program < 0 && errno != E2BIG ? source_fail_with(NULL, &why) : 0;
}

static struct group_list part_of(struct group_list list, u32 start, u32 end)
{
	return (struct group_list){ .v = list.v + start, .n = end - start };
}

/* An exit runs the sites of whichever call it ends, so each program has all that of returns. */
static int load_for(struct group_list list, struct failure *why)
{
	bool *handlers = handlers_create();
	u32 flags = 0;

	vec_each(group, &list) {
		handlers_add_group(handlers, group);
		flags |= group->flags;
	}
	vec_each(site, &first_sites)
		if (flags & SONDE_SITE_FRAMES && site_is_return(site))
			handlers[site->handler] = true;
	return load(handlers, why);
}

static int attach_in_parts(struct site_groups *all, struct group_list list,
			   const struct probed_file *file)
{
	struct failure why;
	int program = common_program >= 0 ? common_program : load_for(list, &why);

	if (program >= 0)
		return uprobes_attach(all, list, file, program);
	if (errno != E2BIG || list.n == 1)
		return source_fail_with(group_site(list.v[0]), &why);
	return attach_in_parts(all, part_of(list, 0, list.n / 2), file) ?:
		       attach_in_parts(all, part_of(list, list.n / 2, list.n), file);
}

static int arm_file(struct site_groups *all, struct group_list list)
{
	PROBED_FILE(file);

	probed_file_open(&file, site_text(group_site(list.v[0])->object));
	vec_each(group, &list) {
		int error = call_table_fits(group) ? probed_file_check(&file, group_site(group)) :
						     E2BIG;

		if (error && refuse_probe(all, group, error))
			return -1;
	}
	probed_file_invite_breakpoints(&file);
	return attach_in_parts(all, list, &file);
}

static sonde_text object_of(const struct site_group *group)
{
	return group_site(group)->object;
}

static int compare_files(const void *left, const void *right)
{
	const struct site_group *const *a = left, *const *b = right;

	return COMPARE(object_of(*a), object_of(*b)) ?: COMPARE(*a, *b);
}

static int arm_groups(struct site_groups *groups)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct group_list list = {};

	vec_each_ref(group, groups)
		vec_push(&arena, &list, group);
	vec_sort(&list, compare_files);
	for (u32 start = 0, end = 0; start < list.n; start = end) {
		while (end < list.n && object_of(list.v[end]) == object_of(list.v[start]))
			end++;
		if (arm_file(groups, part_of(list, start, end)))
			return -1;
	}
	return 0;
}

static int arm_later_batches(void)
{
	const struct sonde_site_batch *batch;

	while (last_batch && (batch = sonde_run_next_batch(bpf_run, last_batch))) {
		struct site_groups groups = {};

		last_batch = batch;
		if (group_batch(batch, &groups) || arm_groups(&groups))
			return -1;
	}
	return 0;
}

static int arm_uprobes(void)
{
	int status;

	if (call_table_follow_processes() || load_common_program() || arm_groups(&first_groups))
		return -1;
	pthread_mutex_lock(&arming);
	last_batch = sonde_run_next_batch(bpf_run, NULL);
	status = arm_later_batches();
	pthread_mutex_unlock(&arming);
	return status;
}

/* A site that cannot be armed is reported as at the start. */
static int add_sites(const struct sonde_header *message)
{
	int refusal;

	if (message->type != SONDE_MESSAGE_MORE_SITES)
		return 1;
	pthread_mutex_lock(&arming);
	refusal = sonde_run_add_sites(bpf_run, (const void *)message, message->size);
	arm_later_batches();
	pthread_mutex_unlock(&arming);
	return refusal;
}

static void disarm_uprobes(void)
{
	pthread_mutex_lock(&arming);
	last_batch = NULL;
	pthread_mutex_unlock(&arming);
}

const struct event_source uprobe_source = {
	.id = SONDE_SOURCE_UPROBE,
	.need = uprobes_need,
	.prepare = prepare_uprobes,
	.arm = arm_uprobes,
	.obey = add_sites,
	.disarm = disarm_uprobes,
};
