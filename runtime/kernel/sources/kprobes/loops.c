// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "runtime/core/host.h"
#include "runtime/core/calls/slot_table.h"
#include "runtime/kernel/sources/kprobes/group_hit.h"
#include "runtime/kernel/sources/kprobes/loops.h"

/* The jumps that have been taken, and have yet to arrive. */
static struct slot_table *under_way;

int loops_init(void)
{
	if (!under_way)
		under_way = host_alloc(sizeof(*under_way), true);
	return under_way ? 0 : -ENOMEM;
}

void loops_deinit(void)
{
	kvfree(under_way);
}

/* A signal or an interrupt may come in between and call the function, but with a lower stack. */
static u64 key_of(struct pt_regs *regs, bool for_return)
{
	return ((slot_hash(current->pid) ^ regs->sp) << 2 | for_return << 1) + 1;
}

static void note_jump(struct pt_regs *regs, bool for_return)
{
	u64 key = key_of(regs, for_return);

	if (slot_find(under_way, key) == NO_SLOT && slot_claim(under_way, key) == NO_SLOT)
		sonde_run_lose(armed_run, SONDE_LOST_CALLS, 1);
}

static bool came_by_jump(const struct site_group *group, struct pt_regs *regs)
{
	bool for_return = site_is(group_site(group), IN_KERNEL_CODE) && group->n_returns;
	u32 slot = slot_find(under_way, key_of(regs, for_return));

	if (slot != NO_SLOT)
		slot_release(under_way, slot);
	return slot != NO_SLOT;
}

bool loops_take_pass(const struct site_group *group, struct pt_regs *regs)
{
	const struct group_member *member;
	bool is_pass;

	/* Until then, a head may not be armed, and would leave its note for a later call. */
	if (!sonde_run_is_live(armed_run))
		return true;
	is_pass = group->flags & SONDE_SITE_LOOP_HEAD && came_by_jump(group, regs);
	group_each(member, group) {
		const struct sonde_site *site = member->site;

		if (site->flags & SONDE_SITE_LOOPS &&
		    site->param[SONDE_PARAM_CONDITIONS] >> cpu_flag_combination(regs) & 1)
			note_jump(regs, site->flags & SONDE_SITE_LOOPS_TO_RETURN);
		if (is_pass && !(site->flags & SONDE_SITE_LOOP_HEAD) && !site_is_return(site) &&
		    !member_is_deaf(member))
			hit_site(site, regs, NULL);
	}
	return is_pass;
}
