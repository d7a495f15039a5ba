// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/slab.h>

#include "runtime/core/host.h"
#include "runtime/kernel/sources/kprobes/call_room.h"
#include "runtime/kernel/sources/kprobes/kprobe.h"
#include "runtime/kernel/support/loaded_module.h"
#include "runtime/kernel/sources/kprobes/loops.h"
#include "runtime/kernel/sources/kprobes/module_padding.h"

#define MAX_REQUESTED_CALLS (1 << 20)
#define OPTIMIZER_PATIENCE (60UL * HZ)

struct kernel_probe {
	struct call_room room; /* without return sites, only its kprobe is used */
	struct site_group *group;
	bool registered, enabled;
};

static struct site_groups *groups;
static struct kernel_probe *probes; /* one for each group */
static void *batch;		    /* room for a pointer to each */
static u32 n_return_probes;

/* Handlers see the probed address, where the kernel has the one after its breakpoint. */
static int on_hit(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct site_group *group =
		container_of(kprobe, struct kernel_probe, room.kretprobe.kp)->group;
	unsigned long ip = instruction_pointer(regs);

	if (!hit_is_allowed())
		return 0;
	instruction_pointer_set(regs, (unsigned long)kprobe->addr);
	if (likely(!group_has_loops(group)))
		group_hit(group, regs);
	else if (!loops_take_pass(group, regs))
		group_call(group, regs, NULL);
	instruction_pointer_set(regs, ip);
	return 0;
}

/* NULL once the probe is on its way out: the kretprobe is the first member. */
static struct kernel_probe *probe_of(struct kretprobe_instance *instance)
{
	return container_of(get_kretprobe(instance), struct kernel_probe, room.kretprobe);
}

/* Returns 0 to have the return probed. */
static int on_call(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	unsigned long ip = instruction_pointer(regs);
	struct kernel_probe *probe;
	bool awaited;

	if (!hit_is_allowed())
		return 1;
	probe = probe_of(instance);
	if (!probe || (group_has_loops(probe->group) && loops_take_pass(probe->group, regs)) ||
	    !call_may_be_hooked())
		return 1;
	instruction_pointer_set(regs, (unsigned long)probe->room.kretprobe.kp.addr);
	awaited = group_call(probe->group, regs,
			     call_begin(&probe->room, call_of(instance), probe->group));
	instruction_pointer_set(regs, ip);
	return !awaited;
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	if (hit_is_allowed())
		group_return(call_of(instance)->group, regs, call_of(instance)->block);
	return 0;
}

static u32 room_for_calls(const struct site_group *group)
{
	s64 share = call_room_fitting(CALLS_MEMORY / n_return_probes, group->saved_size,
				      CALLS_PER_FUNCTION);
	const struct group_member *member;
	s64 room = 0;

	group_each(member, group)
		room = max(room, member->site->param[0] > 0 ? member->site->param[0] : share);
	return min_t(s64, room, MAX_REQUESTED_CALLS);
}

static int register_return(struct kernel_probe *probe)
{
	probe->room.kretprobe.entry_handler = on_call;
	probe->room.kretprobe.handler = on_return;
	return call_room_register(&probe->room, room_for_calls(probe->group),
				  probe->group->saved_size);
}

/* The kernel takes no offset below a symbol, where a module's first function can be. */
static int aim_at_module(struct kprobe *kprobe, const struct sonde_site *site,
			 const struct module *module)
{
	unsigned long base = module_symbol(module, site_text(site->symbol));

	if (!base || !within_module(base + site->offset, module))
		return -ENOENT;
	kprobe->addr = (kprobe_opcode_t *)(base + site->offset);
	return module_padding_close(module);
}

static int aim_at_kernel(struct kprobe *kprobe, const struct sonde_site *site)
{
	if (!site_text(site->symbol)[0]) {
		kprobe->addr = (kprobe_opcode_t *)site->offset;
		return 0;
	}
	kprobe->symbol_name = site_text(site->symbol);
	kprobe->offset = site->offset;
	return site->offset > UINT_MAX ? -EINVAL : 0;
}

/* Leaves the probe disabled, as it is not yet known where its name leads. */
static int register_probe(struct kernel_probe *probe, const struct module *module)
{
	const struct sonde_site *site = group_site(probe->group);
	struct kprobe *kprobe = &probe->room.kretprobe.kp;
	int error;

	memset(&probe->room.kretprobe, 0, sizeof(probe->room.kretprobe));
	error = module ? aim_at_module(kprobe, site, module) : aim_at_kernel(kprobe, site);
	if (error)
		return error;
	kprobe->flags = KPROBE_FLAG_DISABLED;
	if (probe->group->n_returns)
		return register_return(probe);
	kprobe->pre_handler = on_hit;
	return register_kprobe(kprobe);
}

static void unregister_probe(struct kernel_probe *probe)
{
	if (probe->group->n_returns)
		unregister_kretprobe(&probe->room.kretprobe);
	else
		unregister_kprobe(&probe->room.kretprobe.kp);
}

static int refuse(struct kernel_probe *probe, int error)
{
	const char *reason;

	switch (error) {
	case -EDEADLK:
		reason = "it is part of this script's own module";
		break;
	case -ENOENT:
		reason = group_site(probe->group)->symbol ? "there is no such symbol now" :
							    "the kernel has no code there";
		break;
	case -EINVAL:
		reason = "the kernel forbids it, as unsafe to probe";
		break;
	case -EILSEQ:
		reason = "no instruction starts there";
		break;
	case -EBUSY:
		reason = "the kernel patches that code itself";
		break;
	case -ENOMEM:
		reason = "not enough kernel memory";
		break;
	default:
		return group_refuse(groups, probe->group, "the kernel answers %pe", ERR_PTR(error));
	}
	return group_refuse(groups, probe->group, "%s", reason);
}

int kprobe_add(struct site_group *group, const struct module *module)
{
	struct kernel_probe *probe = &probes[group - groups->items];
	int error = register_probe(probe, module);

	if (error)
		return refuse(probe, error);
	if (within_module((unsigned long)probe->room.kretprobe.kp.addr, THIS_MODULE)) {
		unregister_probe(probe);
		return refuse(probe, -EDEADLK);
	}
	probe->registered = group->armed = true;
	return 0;
}

int kprobes_arm(void)
{
	int error = 0;

	for (u32 i = 0; i < groups->count && !error; i++) {
		struct kernel_probe *probe = &probes[i];

		if (!probe->registered || probe->enabled)
			continue;
		probe->enabled = true;
		error = enable_kprobe(&probe->room.kretprobe.kp);
		if (error)
			error = refuse(probe, error);
		cond_resched();
	}
	return error;
}

static bool is_armed_in(const struct kernel_probe *probe, const char *object)
{
	return probe->registered && (!object || group_is_in(probe->group, object));
}

/* A jump belongs to a probe of the kernel's own, which shares a list with all at that address. */
static bool jump_is_being_undone(struct kprobe *kprobe)
{
	struct kprobe *other;
	bool found = false;

	rcu_read_lock();
	list_for_each_entry_rcu(other, &kprobe->list, list)
		found |= kprobe_optimized(other) && kprobe_disabled(other);
	rcu_read_unlock();
	return found;
}

static bool may_be_a_jump_in_module(const struct kernel_probe *probe)
{
	const struct kprobe *kprobe = &probe->room.kretprobe.kp;
	unsigned long address = (unsigned long)kprobe->addr;

	return probe->registered && address >= MODULES_VADDR && address < MODULES_END &&
	       !list_empty(&kprobe->list);
}

/*
 * The kernel undoes a jump some time after its probe is turned off. If by then the probe has been
 * unregistered and its module has gone, the kernel is left with a stale entry, and warns of and
 * refuses every later probe at that address. So ours stay registered until the jumps are undone.
 */
static void undo_jumps_in_modules(void)
{
	unsigned long deadline;

	for (u32 i = 0; i < groups->count; i++)
		if (may_be_a_jump_in_module(&probes[i]))
			disable_kprobe(&probes[i].room.kretprobe.kp);
	deadline = jiffies + OPTIMIZER_PATIENCE;
	for (u32 i = 0; i < groups->count; i++)
		while (may_be_a_jump_in_module(&probes[i]) &&
		       jump_is_being_undone(&probes[i].room.kretprobe.kp) &&
		       time_before(jiffies, deadline))
			msleep(1);
}

/* A batch waits for one grace period, not one for each probe. */
void kprobes_disarm(const char *object)
{
	struct kprobe **kprobes = batch;
	struct kretprobe **kretprobes = batch + (groups->count - n_return_probes) * sizeof(void *);
	u32 n_kprobes = 0, n_kretprobes = 0;

	if (!object)
		undo_jumps_in_modules();
	for (u32 i = 0; i < groups->count; i++) {
		if (!is_armed_in(&probes[i], object))
			continue;
		if (probes[i].group->n_returns)
			kretprobes[n_kretprobes++] = &probes[i].room.kretprobe;
		else
			kprobes[n_kprobes++] = &probes[i].room.kretprobe.kp;
	}
	unregister_kprobes(kprobes, n_kprobes);
	unregister_kretprobes(kretprobes, n_kretprobes);
	for (u32 i = 0; i < groups->count; i++) {
		if (!is_armed_in(&probes[i], object))
			continue;
		call_room_count_misses(&probes[i].room);
		probes[i].registered = probes[i].enabled = probes[i].group->armed = false;
	}
}

int kprobes_init(struct site_groups *all)
{
	groups = all;
	batch = host_alloc(groups->count * sizeof(void *), false);
	if (!batch)
		return -ENOMEM;
	probes = host_alloc(groups->count * sizeof(*probes), true);
	if (!probes)
		return -ENOMEM;
	for (u32 i = 0; i < groups->count; i++) {
		probes[i].group = &groups->items[i];
		n_return_probes += !!groups->items[i].n_returns;
	}
	return 0;
}

void kprobes_deinit(void)
{
	for (u32 i = 0; probes && i < groups->count; i++)
		call_room_deinit(&probes[i].room);
	kvfree(probes);
	kvfree(batch);
}
