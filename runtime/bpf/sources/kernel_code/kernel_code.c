// SPDX-License-Identifier: GPL-2.0
/* Sites in the code of the kernel and of its modules. */
#include "lib/file.h"
#include "lib/proc.h"
#include "runtime/bpf/cpu/code.h"
#include "runtime/bpf/sources/kernel_code/modules.h"
#include "runtime/bpf/sources/kernel_code/probe.h"

/* Unless a site asks for more, the table of unfinished calls has at most so many slots and bytes.
 */
#define USUAL_SLOTS 16384
#define USUAL_TABLE (4 * MIB)
#define LEAST_SLOTS 256
#define LARGEST_TABLE (128 * MIB)

static struct code_probes probes;
static struct table_shape {
	u64 slot_size;
	u32 bits;
} awaited;

static int compare_addresses(const struct sonde_site *a, const struct sonde_site *b)
{
	return COMPARE(a->object, b->object)	     ?:
		       COMPARE(a->symbol, b->symbol) ?:
						       COMPARE(a->offset, b->offset);
}

static int compare_sites(const void *a, const void *b)
{
	return compare_addresses(*(const struct sonde_site *const *)a,
				 *(const struct sonde_site *const *)b);
}

/* The most that any place saves at a call. */
static u64 largest_saved(const struct sonde_run *run, struct site_list sites)
{
	u64 largest = 0, size = 0;

	vec_sort(&sites, compare_sites);
	vec_each(site, &sites) {
		if (site_index && compare_addresses(site, sites.v[site_index - 1]))
			size = 0;
		if (site_saves_entry(site))
			size += sizeof(struct saved_entry) +
				ROUND_UP(sonde_run_entry_size(run, site), sizeof(u64));
		largest = MAX(largest, size);
	}
	return largest;
}

/* Half of the slots can be taken before a call is likely to find none. */
static struct table_shape shape_table(const struct sonde_run *run, struct site_list sites)
{
	u64 size = sizeof(struct awaited_call) + largest_saved(run, sites), slots = 0;

	vec_each(site, &sites) {
		if (site->flags & (SONDE_SITE_RETURN | LOOP_FLAGS))
			slots = MAX(slots, MAX(MIN(USUAL_TABLE / size, USUAL_SLOTS), LEAST_SLOTS));
		if (site_is_return(site))
			slots = MAX(slots, MIN(4 * (u64)site->param[0], LARGEST_TABLE / size));
	}
	return (struct table_shape){ slots ? size : 0, bit_length(slots | 2) - 1 };
}

static u64 table_size(void)
{
	return ((1ULL << awaited.bits) + AWAITED_WINDOW) * awaited.slot_size;
}

static u64 code_need(const struct sonde_run *run, struct site_list sites)
{
	u64 need = sites.n * sizeof(struct code_place);

	awaited = shape_table(run, sites);
	vec_each(site, &sites)
		if (!site_index || site->object != sites.v[site_index - 1]->object)
			need += MODULE_WATCH_NEED;
	return need + table_size();
}

static int compare_groups(const void *left, const void *right)
{
	const struct site_group *const *a = left, *const *b = right;

	return compare_addresses(group_site(*a), group_site(*b)) ?:
		       COMPARE((*a)->n_returns, (*b)->n_returns);
}

/* The calls and the returns at one address make one probe. */
static void create_probes(struct code_place *places)
{
	VEC(struct site_group *) groups = {};

	vec_each_ref(group, &code_groups)
		vec_push(&bpf_arena, &groups, group);
	vec_sort(&groups, compare_groups);
	probes.v = arena_array(&bpf_arena, struct code_probe, groups.n);
	for (u32 i = 0; i < groups.n; probes.n++) {
		const struct sonde_site *site = group_site(groups.v[i]);
		struct site_group *calls = groups.v[i]->n_returns ? NULL : groups.v[i++];
		bool has_returns =
			i < groups.n && !compare_addresses(site, group_site(groups.v[i]));

		probe_init(&probes.v[probes.n], &places[probes.n], calls,
			   has_returns ? groups.v[i++] : NULL);
		if (places[probes.n].flags & LOOP_FLAGS)
			bpf_define("has_loops", true);
	}
}

static int prepare_code(struct site_list sites)
{
	struct code_place *places = heap_alloc(sites.n * sizeof(*places));
	void *table = heap_alloc(table_size());

	if (!places || !table)
		return source_fail(NULL, "not enough memory to arm the probes");
	if (groups_create(&code_groups, sites, true))
		return -1;
	create_probes(places);
	groups_fix(&code_groups);
	/* What is still to be said of a place is said before its program is compiled. */
	heap_fix(places, probes.n * sizeof(*places));
	bpf_define("awaited", (s64)table);
	bpf_define("awaited_size", (s64)awaited.slot_size);
	bpf_define("awaited_shift", 64 - awaited.bits);
	return 0;
}

/* The kernel takes long to look a name up, so it is given an address where that is known. */
static int locate_in_kernel(struct code_probe *probe)
{
	const struct sonde_site *site = probe->site;
	struct failure ignored;
	s64 anchor;
	BPF_LOCKED;

	if (is_of_other_build(site, NULL)) {
		probe->is_settled = true;
		return probe_refuse_build(probe);
	}
	if (!site->symbol)
		probe->address = site->offset;
	else if (site->flags & SONDE_SITE_FUNCTION &&
		 !find_constant("symbol " SONDE_KERNEL_ANCHOR, &anchor, &ignored))
		probe->address = anchor + site->param[1];
	return 0;
}

/* Without it, calls whose returns the kernel has missed keep their slots for good. */
static void find_return_hook(void)
{
	struct failure ignored;
	u64 hook;

	vec_each_ref(probe, &probes) {
		if (probe->is_settled || !probe->returns)
			continue;
		if (!kernel_symbol(CPU_RETURN_HOOK, &hook, &ignored))
			bpf_define("return_hook", (s64)hook);
		return;
	}
}

static int arm_in_module(struct code_probe *probe, const struct kernel_module *module)
{
	const struct sonde_site *site = probe->site;
	u64 base = module_symbol(module, site_text(site->symbol));

	modules_note_progress();
	if (kernel_module_has_gone(module) ||
	    (site->flags & SONDE_SITE_AT_LOAD && module->stage != MODULE_IS_STARTING))
		return 0;
	if (is_of_other_build(site, module))
		return probe_refuse_build(probe);
	if (!base)
		return probe_refuse(probe, "there is no such symbol now");
	probe->address = base + site->offset;
	return kprobe_arm(probe, module);
}

static int arm_part_of_module(const struct kernel_module *module, bool starts)
{
	vec_each_ref(probe, &probes)
		if (!probe->is_settled && !probe->site->offset == starts &&
		    site_is_in(probe->site, module) && arm_in_module(probe, module))
			return -1;
	return 0;
}

/*
 * The starts of functions come first, as any other kprobe wakes the kernel's optimizer. The kernel
 * turns the kprobes of a module off as that goes, and they are closed with all others.
 */
static int arm_module(const struct kernel_module *module)
{
	if (module->stage == MODULE_IS_LIVE)
		trampolines_arm_module(probes, module);
	return arm_part_of_module(module, true) ?: arm_part_of_module(module, false);
}

/* Probes at the start of a function are silent while it is off, and BPF cannot keep it on. */
static int check_ftrace(void)
{
	if (kernel_setting("ftrace_enabled") || !file_exists("/proc/sys/kernel/ftrace_enabled"))
		return 0;
	return source_fail(probes.v->site,
			   "ftrace is off; turn it on with `sysctl kernel.ftrace_enabled=1`");
}

static int arm_code(void)
{
	static const struct module_follower follower = { .arrive = arm_module };

	vec_each_ref(probe, &probes)
		if (site_is_in(probe->site, NULL) && locate_in_kernel(probe))
			return -1;
	if (check_ftrace() || trampolines_arm(probes))
		return -1;
	find_return_hook();
	if (kprobe_multi_arm(probes) || kprobes_prepare(probes))
		return -1;
	vec_each_ref(probe, &probes) {
		const char *module = site_text(probe->site->object);

		if (!probe->is_settled &&
		    (module[0] ? module_follow(module, &follower) : kprobe_arm(probe, NULL)))
			return -1;
	}
	return 0;
}

static u64 poll_code(void)
{
	static u64 next_check;

	if (host_now_ns() > next_check) {
		next_check = host_now_ns() + SONDE_SECOND;
		check_ftrace();
	}
	return modules_poll();
}

static void disarm_code(void)
{
	misses_count();
	links_close();
	if (probes.n)
		check_ftrace();
}

const struct event_source kernel_code_source = {
	.id = SONDE_SOURCE_KPROBE,
	.need = code_need,
	.prepare = prepare_code,
	.arm = arm_code,
	.start = misses_start,
	.poll = poll_code,
	.disarm = disarm_code,
};
