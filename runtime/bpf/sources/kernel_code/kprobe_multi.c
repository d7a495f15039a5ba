// SPDX-License-Identifier: GPL-2.0
/* Arms thousands of the kernel's functions at once, through ftrace. */
#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#include "runtime/bpf/cpu/code.h"
#include "runtime/bpf/sources/kernel_code/probe.h"

/*
 * A link has room for two unfinished calls for each processor and each address that it is given.
 * Where that comes to fewer than these, an address is repeated.
 */
#define UNFINISHED_CALLS 4096

/* Some of the probes. */
struct subset {
	struct code_probe **v;
	u32 n;
};

bool kprobe_multi_exists(void)
{
	return kernel_has("bpf_kprobe_multi_link.fp.nmissed");
}

bool kprobe_multi_has_registers(void)
{
	return kprobe_multi_exists() && kernel_has("fprobe.rethook");
}

static bool suits(const struct code_probe *probe, bool has_all_registers)
{
	if (probe->is_settled || !probe->address || !site_is_in(probe->site, NULL) ||
	    !(probe->place->flags & SONDE_SITE_FUNCTION) || probe->place->flags & LOOP_FLAGS)
		return false;
	return has_all_registers ||
	       (!probe->returns && !(probe->needs[AT_CALL] & ~(NEEDS_ARGUMENTS | NEEDS_IP)));
}

static int create_link(struct subset subset, enum moment moment)
{
	u32 least = moment == AT_RETURN ? UNFINISHED_CALLS / 2 / bpf_linkage.n_cpu_contexts : 0;
	u32 count = MAX(subset.n, least);
	autofree unsigned long *addresses = xzalloc(count * sizeof(*addresses));
	autofree u64 *cookies = xzalloc(count * sizeof(*cookies));
	LIBBPF_OPTS(bpf_link_create_opts, options,
		    .kprobe_multi = { moment == AT_RETURN ? BPF_F_KPROBE_MULTI_RETURN : 0, count,
				      .addrs = addresses, .cookies = cookies });

	for (u32 i = 0; i < count; i++) {
		addresses[i] = subset.v[i % subset.n]->address;
		cookies[i] = (u64)subset.v[i % subset.n]->place;
	}
	return bpf_link_create(subset.v[0]->sharers[moment].program, 0, BPF_TRACE_KPROBE_MULTI,
			       &options);
}

static int keep_link(int link, enum sonde_loss loss)
{
	keep_attachment(link);
	return misses_follow("find_kprobe_multi_misses", link, loss);
}

/*
 * Of two links the later runs first, and so still finds the true return address. One function that
 * ftrace does not know fails a whole link, so that is halved to find it.
 */
static int arm_subset(struct subset subset)
{
	bool has_returns = subset.v[0]->returns;
	autoclose int at_return = has_returns ? create_link(subset, AT_RETURN) : -1;
	int at_call = has_returns && at_return < 0 ? -1 : create_link(subset, AT_CALL);
	u32 half = subset.n / 2;

	if (at_call < 0 && errno == EINVAL && half) {
		close_fd(&at_return);
		return arm_subset((struct subset){ subset.v, half }) ?:
			       arm_subset((struct subset){ subset.v + half, subset.n - half });
	}
	if (at_call < 0)
		return 0;
	vec_each(probe, &subset)
		probe->is_settled = true;
	return keep_link(at_call, SONDE_LOST_REENTRY) ?:
		       has_returns ? keep_link(take_fd(&at_return), SONDE_LOST_KERNEL_RETURNS) :
				     0;
}

static int load_programs(struct arena *arena, struct subset all, enum moment moment)
{
	const struct program_request request = {
		{ ENTRY_HIT, moment == AT_CALL ? "on_kprobe_multi" : "on_kretprobe",
		  .key_is_cookie = true, .n_words = CPU_REGISTER_WORDS },
		.type = BPF_PROG_TYPE_KPROBE,
		.attach_type = BPF_TRACE_KPROBE_MULTI,
	};
	struct sharers sharers = {};
	struct failure why;

	vec_each(probe, &all)
		if (probe_has(probe, moment))
			vec_push(arena, &sharers, &probe->sharers[moment]);
	return sharers_load(sharers, request, &why) ? source_fail_with(NULL, &why) : 0;
}

static int compare_programs(const void *left, const void *right)
{
	const struct code_probe *const *a = left, *const *b = right;

	return COMPARE((*a)->sharers[AT_CALL].program, (*b)->sharers[AT_CALL].program) ?:
		       COMPARE((*a)->sharers[AT_RETURN].program, (*b)->sharers[AT_RETURN].program);
}

int kprobe_multi_arm(struct code_probes probes)
{
	struct arena arena __cleanup(arena_deinit) = {};
	bool has_all_registers = kprobe_multi_has_registers();
	VEC(struct code_probe *) all = {};

	if (!kprobe_multi_exists())
		return 0;
	vec_each_ref(probe, &probes)
		if (suits(probe, has_all_registers) && probe_find_ftrace_call(probe))
			vec_push(&arena, &all, probe);
	if (load_programs(&arena, (struct subset){ all.v, all.n }, AT_CALL) ||
	    load_programs(&arena, (struct subset){ all.v, all.n }, AT_RETURN))
		return -1;
	vec_sort(&all, compare_programs);
	for (u32 first = 0, end = 0; first < all.n; first = end) {
		while (end < all.n && !compare_programs(&all.v[first], &all.v[end]))
			end++;
		if (arm_subset((struct subset){ all.v + first, end - first }))
			return -1;
	}
	return 0;
}
