// SPDX-License-Identifier: GPL-2.0
/* Sites in the kernel and in its modules, which are followed as they come and go. */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "runtime/core/host.h"
#include "runtime/kernel/build_id.h"
#include "runtime/kernel/group.h"
#include "runtime/kernel/loaded_module.h"
#include "runtime/kernel/module_padding.h"

/* Return probes share this much memory for their unfinished calls, unless a site asks for more. */
#define CALLS_MEMORY (64 << 20)
#define MIN_CALLS 16
#define MAX_CALLS 4096
#define MAX_REQUESTED_CALLS (1 << 20)

struct kernel_probe {
	struct kretprobe kretprobe; /* without return sites, only its kprobe is used */
	struct site_group *group;
	bool armed;
	/* A block of saved entries for each of the kretprobe's instances. */
	void *blocks;
	atomic_t n_blocks_taken;
};

static struct site_groups groups;
static struct kernel_probe *probes; /* one for each group */
static void *batch;		    /* room for a pointer to each */
static u32 n_return_probes;
static bool following_modules;
/* Held to arm and disarm. A module cannot go away meanwhile, as its notifier waits. */
static DEFINE_MUTEX(probes_lock);

/* Handlers see the probed address, where the kernel has the one after its breakpoint. */
static int on_hit(struct kprobe *kprobe, struct pt_regs *regs)
{
	unsigned long ip = instruction_pointer(regs);

	if (!hit_is_allowed())
		return 0;
	instruction_pointer_set(regs, (unsigned long)kprobe->addr);
	group_hit(container_of(kprobe, struct kernel_probe, kretprobe.kp)->group, regs);
	instruction_pointer_set(regs, ip);
	return 0;
}

/* NULL once the probe is on its way out: the kretprobe is the first member. */
static struct kernel_probe *probe_of(struct kretprobe_instance *instance)
{
	return container_of(get_kretprobe(instance), struct kernel_probe, kretprobe);
}

/*
 * An instance's own data is limited to a few strings' worth, so it holds only a pointer. That is
 * NULL when the instance is first used, and stays as it is when the instance is used again.
 */
static void *block_of(struct kernel_probe *probe, struct kretprobe_instance *instance)
{
	void **block = (void **)instance->data;

	if (unlikely(!*block) && probe->blocks) {
		size_t index = atomic_fetch_inc(&probe->n_blocks_taken);

		if (index < probe->kretprobe.maxactive)
			*block = probe->blocks + index * probe->group->saved_size;
	}
	return *block;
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
	if (!probe)
		return 1;
	instruction_pointer_set(regs, (unsigned long)probe->kretprobe.kp.addr);
	awaited = group_call(probe->group, regs, block_of(probe, instance));
	instruction_pointer_set(regs, ip);
	return !awaited;
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kernel_probe *probe;

	if (!hit_is_allowed())
		return 0;
	probe = probe_of(instance);
	if (probe)
		group_return(probe->group, regs, *(void **)instance->data);
	return 0;
}

/*
 * A call holds its instance for as long as it sleeps, so the kernel's default of a few for each CPU
 * would leave out just the slow calls. The answer must not change, as the blocks are made once.
 */
static int room_for_calls(const struct site_group *group)
{
	size_t each = sizeof(struct kretprobe_instance) + group->saved_size +
		      (1 + num_possible_cpus()) * sizeof(void *);
	const struct group_member *member;
	s64 share = CALLS_MEMORY / n_return_probes / each;
	s64 room = 0;

	share = max_t(s64, clamp_t(s64, share, MIN_CALLS, MAX_CALLS), 2 * num_possible_cpus());
	group_each(member, group)
		room = max(room, member->site->param[0] > 0 ? member->site->param[0] : share);
	return min_t(s64, room, MAX_REQUESTED_CALLS);
}

static int register_return(struct kernel_probe *probe)
{
	struct kretprobe *kretprobe = &probe->kretprobe;
	u64 saved_size = probe->group->saved_size;

	kretprobe->entry_handler = on_call;
	kretprobe->handler = on_return;
	kretprobe->data_size = sizeof(void *);
	kretprobe->maxactive = room_for_calls(probe->group);
	if (saved_size && !probe->blocks) {
		probe->blocks = host_alloc(kretprobe->maxactive * saved_size, false);
		if (!probe->blocks)
			return -ENOMEM;
	}
	atomic_set(&probe->n_blocks_taken, 0);
	return register_kretprobe(kretprobe);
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
	struct kprobe *kprobe = &probe->kretprobe.kp;
	int error;

	memset(&probe->kretprobe, 0, sizeof(probe->kretprobe));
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
		unregister_kretprobe(&probe->kretprobe);
	else
		unregister_kprobe(&probe->kretprobe.kp);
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
		return group_refuse(&groups, probe->group, "the kernel answers %pe",
				    ERR_PTR(error));
	}
	return group_refuse(&groups, probe->group, "%s", reason);
}

static int arm_probe(struct kernel_probe *probe, const struct module *module)
{
	struct kprobe *kprobe = &probe->kretprobe.kp;
	int error = register_probe(probe, module);

	if (error)
		return refuse(probe, error);
	if (within_module((unsigned long)kprobe->addr, THIS_MODULE))
		error = -EDEADLK;
	else
		error = enable_kprobe(kprobe);
	if (error) {
		unregister_probe(probe);
		return refuse(probe, error);
	}
	probe->armed = true;
	return 0;
}

/* The kernel itself is the object "". */
static bool is_in(const struct kernel_probe *probe, const char *object)
{
	return !strcmp(site_text(group_site(probe->group)->object), object);
}

/* An init function that has been freed waits for the next time that its module loads. */
static bool must_wait(const struct kernel_probe *probe, const struct module *module)
{
	return group_site(probe->group)->flags & SONDE_SITE_AT_LOAD && module &&
	       module->state != MODULE_STATE_COMING;
}

/*
 * NULL stands for the kernel. Backwards, since of two probes at one address the kernel runs the
 * later first.
 */
static int arm_object(const struct module *module, const struct build_id *id)
{
	const char *object = module ? module->name : "";
	/* A module goes live even if its loader is killed. */
	bool killable = !module || module->state != MODULE_STATE_COMING;
	int error = 0;

	for (u32 i = groups.count; i-- && !error;) {
		struct kernel_probe *probe = &probes[i];

		if (probe->armed || !is_in(probe, object) || must_wait(probe, module))
			continue;
		if (killable && fatal_signal_pending(current))
			return -EINTR;
		if (group_is_of_other_build(probe->group, id))
			error = group_refuse_build(&groups, probe->group);
		else
			error = arm_probe(probe, module);
		cond_resched();
	}
	return error;
}

static int arm_module(const struct module *module)
{
	struct build_id id;

	build_id_of_module(&id, module);
	return arm_object(module, &id);
}

static void count_misses(const struct kretprobe *kretprobe)
{
	sonde_run_lose(armed_run, SONDE_LOST_REENTRY, kretprobe->kp.nmissed);
	sonde_run_lose(armed_run, SONDE_LOST_KERNEL_RETURNS, (unsigned int)kretprobe->nmissed);
}

static bool is_armed_in(const struct kernel_probe *probe, const char *object)
{
	return probe->armed && (!object || is_in(probe, object));
}

/* NULL stands for all objects. A batch waits for one grace period, not one for each probe. */
static void disarm_object(const char *object)
{
	struct kprobe **kprobes = batch;
	struct kretprobe **kretprobes = batch + (groups.count - n_return_probes) * sizeof(void *);
	u32 n_kprobes = 0, n_kretprobes = 0;

	for (u32 i = 0; i < groups.count; i++) {
		if (!is_armed_in(&probes[i], object))
			continue;
		if (probes[i].group->n_returns)
			kretprobes[n_kretprobes++] = &probes[i].kretprobe;
		else
			kprobes[n_kprobes++] = &probes[i].kretprobe.kp;
	}
	unregister_kprobes(kprobes, n_kprobes);
	unregister_kretprobes(kretprobes, n_kretprobes);
	for (u32 i = 0; i < groups.count; i++) {
		if (!is_armed_in(&probes[i], object))
			continue;
		count_misses(&probes[i].kretprobe);
		probes[i].armed = false;
	}
}

/* A failure here ends the run, but is no reason to fail the module. */
static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;

	mutex_lock(&probes_lock);
	if (state == MODULE_STATE_COMING)
		arm_module(module);
	else if (state == MODULE_STATE_GOING)
		disarm_object(module->name);
	mutex_unlock(&probes_lock);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = {
	.notifier_call = on_module,
	.priority = -1, /* after kprobes has read what a new module forbids */
};

static int arm_module_if_loaded(const char *name)
{
	const struct module *module = loaded_module(name);

	return module ? arm_module(module) : 0;
}

static int arm_loaded_objects(void)
{
	const char *last = "";
	struct build_id id;
	int error;

	build_id_of_kernel(&id);
	error = arm_object(NULL, &id);
	for (u32 i = 0; i < groups.count && !error; i++) {
		const char *name = site_text(group_site(probes[i].group)->object);

		if (probes[i].armed || probes[i].group->refused || is_in(&probes[i], last))
			continue;
		error = arm_module_if_loaded(name);
		last = name;
	}
	return error;
}

static int create_probes(void)
{
	batch = host_alloc(groups.count * sizeof(void *), false);
	if (!batch)
		return -ENOMEM;
	probes = host_alloc(groups.count * sizeof(*probes), true);
	if (!probes)
		return -ENOMEM;
	for (u32 i = 0; i < groups.count; i++) {
		probes[i].group = &groups.items[i];
		n_return_probes += !!groups.items[i].n_returns;
	}
	return 0;
}

static int arm_kprobes(const struct sonde_site **sites, u32 count)
{
	int error = groups_init(&groups, sites, count, true);

	if (!error)
		error = create_probes();
	if (!error)
		error = register_module_notifier(&module_notifier);
	if (error)
		return error;
	following_modules = true;
	mutex_lock(&probes_lock);
	error = arm_loaded_objects();
	mutex_unlock(&probes_lock);
	return error;
}

static void disarm_kprobes(void)
{
	if (following_modules) {
		/* The kernel copes with a module that goes from here on, probes and all. */
		unregister_module_notifier(&module_notifier);
		disarm_object(NULL);
		for (u32 i = 0; i < groups.count; i++)
			kvfree(probes[i].blocks);
	}
	kvfree(probes);
	kvfree(batch);
	groups_deinit(&groups);
}

const struct event_source kprobe_source = {
	.id = SONDE_SOURCE_KPROBE,
	.arm = arm_kprobes,
	.disarm = disarm_kprobes,
};
