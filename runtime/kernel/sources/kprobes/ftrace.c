// SPDX-License-Identifier: GPL-2.0
#include <linux/ftrace.h>
#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/slab.h>

#include "runtime/core/calls/call_stack.h"
#include "runtime/core/host.h"
#include "runtime/kernel/sources/kprobes/call_room.h"
#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/sources/kprobes/ftrace.h"
#include "runtime/kernel/support/loaded_module.h"

#ifdef SONDE_USES_FTRACE

/* All functions share one room, in which more than this would only slow down the start. */
#define MAX_CALLS 16384

struct traced {
	unsigned long ip; /* of the call to ftrace; 0 if ftrace knows of none there */
	struct site_group *group;
	struct traced *next; /* in its bucket, in row order */
	bool is_nested;	     /* all its sites are */
};

/* Each object has its own, since a filter must not outlive the code that it names. */
struct tracer {
	struct ftrace_ops ops;
	struct traced **buckets;
	unsigned int bits;
	const char *object;
	struct list_head link;
	bool armed, abandoned, has_nested;
	u32 count;
	struct traced functions[];
};

static struct site_groups *groups;
static LIST_HEAD(tracers);

/*
 * The kernel exports no hook for a return but the kretprobe. One that is never enabled lends its
 * instances, and the function that hooks one to a call.
 */
static struct call_room room;
static bool has_room;

/* The group being hit. Whatever is traced meanwhile is skipped, or there would be no end. */
static DEFINE_PER_CPU(const struct site_group *, hitting);
static DEFINE_PER_CPU(unsigned long, n_nested);

static __always_inline struct traced **bucket_of(const struct tracer *tracer, unsigned long ip)
{
	return &tracer->buckets[hash_long(ip, tracer->bits)];
}

#define NO_BIT (-1)

/* ftrace's own guard keeps runs from hitting each other without end, but lets one level through. */
static noinline int guard_against_nesting(unsigned long ip)
{
	int bit = raw_cpu_read(hitting) ? NO_BIT : ftrace_test_recursion_trylock(ip, 0);

	if (bit < 0)
		raw_cpu_inc(n_nested);
	return bit;
}

/*
 * Leaves interrupts off. All handlers run that way, so a hit that finds them on is within none, and
 * gets NO_BIT.
 */
static __always_inline bool guard_enter(int *bit, unsigned long ip)
{
	if (!hit_is_allowed())
		return false;
	if (irqs_disabled()) {
		*bit = guard_against_nesting(ip);
		return *bit >= 0;
	}
	local_irq_disable();
	*bit = NO_BIT;
	return true;
}

static __always_inline void set_hitting(const struct site_group *group)
{
	barrier();
	raw_cpu_write(hitting, group);
	barrier();
}

static __always_inline void guard_leave(int bit)
{
	set_hitting(NULL);
	if (bit >= 0)
		ftrace_test_recursion_unlock(bit);
	else
		local_irq_enable();
}

/* Returns 0 to have the return probed. */
static int on_call(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct site_group *group = raw_cpu_read(hitting);

	return !group_run_call(group, regs, call_begin(&room, call_of(instance), group), false);
}

/* Handlers see the address of the call to ftrace, where that has the one after it. */
static void on_entry(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		     struct ftrace_regs *fregs)
{
	const struct tracer *tracer = container_of(ops, struct tracer, ops);
	struct pt_regs *regs = ftrace_get_regs(fregs);
	unsigned long next_ip;
	int bit;

	if (unlikely(!regs || READ_ONCE(tracer->abandoned)) || !guard_enter(&bit, ip))
		return;
	next_ip = instruction_pointer(regs);
	instruction_pointer_set(regs, ip);
	for (const struct traced *at = *bucket_of(tracer, ip); at; at = at->next) {
		if (at->ip != ip)
			continue;
		set_hitting(at->group);
		if (!at->group->n_returns)
			group_run(at->group, regs, NULL);
		else if (unlikely(bit != NO_BIT && !COMPAT_NMI_CAN_HOOK_RETURNS && in_nmi()))
			sonde_run_lose(armed_run, SONDE_LOST_CONTEXT, 1);
		else if (call_may_be_hooked())
			room.kretprobe.kp.pre_handler(&room.kretprobe.kp, regs);
	}
	instruction_pointer_set(regs, next_ip);
	guard_leave(bit);
}

static __always_inline bool is_all_nested(const struct tracer *tracer, unsigned long ip)
{
	for (const struct traced *at = *bucket_of(tracer, ip); at; at = at->next)
		if (at->ip == ip && !at->is_nested)
			return false;
	return true;
}

/* What a handler calls is no call of the thread's, so it is not missed either. */
static __always_inline bool is_in_handler(void)
{
	return irqs_disabled() && (raw_cpu_read(hitting) || sonde_cpu_site(hit_cpu()));
}

/* Nested sites may cover all of the kernel, and nearly all that comes by is not for them. */
static void on_entry_with_nested(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
				 struct ftrace_regs *fregs)
{
	const struct tracer *tracer = container_of(ops, struct tracer, ops);

	if (unlikely(READ_ONCE(tracer->abandoned)))
		return;
	if (!is_all_nested(tracer, ip) ||
	    (sonde_calls_admit_nested(armed_run, (unsigned long)current) && !is_in_handler()))
		on_entry(ip, parent_ip, ops, fregs);
}

static COMPAT_RETHOOK_HANDLER(on_return, node, regs)
{
	const struct call *call = call_of(container_of(node, struct kretprobe_instance, node));
	int bit;

	if (!guard_enter(&bit, instruction_pointer(regs)))
		return;
	set_hitting(call->group);
	group_run_return(call->group, regs, call->block, false);
	guard_leave(bit);
}

/* A site that asks for room of its own needs a kretprobe of its own. */
static bool suits_ftrace(const struct site_group *group)
{
	const struct group_member *member;

	group_each(member, group)
		if (!(member->site->flags & SONDE_SITE_FUNCTION) || member->site->param[0])
			return false;
	return true;
}

static bool all_sites_have(const struct site_group *group, u32 flags)
{
	const struct group_member *member;

	group_each(member, group)
		if ((member->site->flags & flags) != flags)
			return false;
	return true;
}

int tracers_init(struct site_groups *all)
{
	u32 block_size = 0;
	u64 wanted = 0;
	int error;

	groups = all;
	for (u32 i = 0; i < groups->count; i++) {
		const struct site_group *group = &groups->items[i];

		if (group->n_returns && suits_ftrace(group)) {
			wanted += CALLS_PER_FUNCTION;
			block_size = max(block_size, group->saved_size);
		}
	}
	if (!wanted)
		return 0;
	room.kretprobe.kp.addr = (kprobe_opcode_t *)sprint_symbol;
	room.kretprobe.kp.flags = KPROBE_FLAG_DISABLED;
	room.kretprobe.entry_handler = on_call;
	wanted = call_room_fitting(CALLS_MEMORY, block_size, min_t(u64, wanted, MAX_CALLS));
	error = call_room_register(&room, wanted, block_size);
	if (error)
		return error;
	has_room = true;
	/*
	 * The kernel's handler would clear the CPU's current kprobe, which we may have
	 * interrupted.
	 */
	rcu_assign_pointer(room.kretprobe.rh->handler, on_return);
	return 0;
}

void tracers_deinit(void)
{
	unsigned int cpu;

	if (has_room) {
		unregister_kretprobe(&room.kretprobe);
		call_room_count_misses(&room);
	}
	call_room_deinit(&room);
	for_each_possible_cpu(cpu)
		sonde_run_lose(armed_run, SONDE_LOST_REENTRY, per_cpu(n_nested, cpu));
}

static bool is_candidate(const struct site_group *group, const char *object,
			 const struct build_id *id)
{
	return !group->armed && group_is_in(group, object) && suits_ftrace(group) && id->text[0] &&
	       !group_is_of_other_build(group, id);
}

/* Returns 0 if the function does not start with room for a call to ftrace. */
static unsigned long find_call(const struct sonde_site *site, const struct module *module)
{
	unsigned long start;

	if (!module) /* The symbol is SONDE_KERNEL_ANCHOR. */
		return cpu_ftrace_call((unsigned long)sprint_symbol + site->param[1]);
	start = module_symbol(module, site_text(site->symbol));
	if (!start || module == THIS_MODULE || !within_module_core(start + site->offset, module))
		return 0;
	return cpu_ftrace_call(start + site->offset);
}

/* An address within each call keeps ftrace from searching on. ips is room for them. */
static int set_filter(struct tracer *tracer, unsigned long *ips, u32 first, u32 end)
{
	u32 count = 0;

	for (u32 i = first; i < end; i++)
		if (tracer->functions[i].ip)
			ips[count++] = tracer->functions[i].ip + 1;
	cond_resched();
	/* An empty filter would match every function. */
	return count ? ftrace_set_filter_ips(&tracer->ops, ips, count, 0, 1) : -ENOENT;
}

/* One address that ftrace does not know fails a whole filter, so that is halved to find it. */
static void drop_unknown(struct tracer *tracer, unsigned long *ips, u32 first, u32 end)
{
	u32 middle = first + (end - first) / 2;

	if (end - first == 1) {
		tracer->functions[first].ip = 0;
		return;
	}
	if (set_filter(tracer, ips, first, middle))
		drop_unknown(tracer, ips, first, middle);
	if (set_filter(tracer, ips, middle, end))
		drop_unknown(tracer, ips, middle, end);
}

static int fill_filter(struct tracer *tracer)
{
	unsigned long *ips = host_alloc(tracer->count * sizeof(*ips), false);
	int error = ips ? set_filter(tracer, ips, 0, tracer->count) : -ENOMEM;

	if (error == -EINVAL || error == -ENODEV) {
		drop_unknown(tracer, ips, 0, tracer->count);
		error = set_filter(tracer, ips, 0, tracer->count);
	}
	kvfree(ips);
	return error;
}

static void fill_buckets(struct tracer *tracer)
{
	for (u32 i = tracer->count; i--;) {
		struct traced *function = &tracer->functions[i];
		struct traced **bucket = bucket_of(tracer, function->ip);

		if (function->ip) {
			function->next = *bucket;
			*bucket = function;
		}
	}
}

static void mark_armed(const struct tracer *tracer, bool armed)
{
	for (u32 i = 0; i < tracer->count; i++)
		if (tracer->functions[i].ip)
			tracer->functions[i].group->armed = armed;
}

static void tracer_destroy(struct tracer *tracer)
{
	ftrace_free_filter(&tracer->ops);
	kvfree(tracer->buckets);
	kvfree(tracer);
}

/* Returns -ENOENT if ftrace has none of the functions. */
static int tracer_prepare(struct tracer *tracer)
{
	int error = fill_filter(tracer);

	if (error)
		return error;
	tracer->bits = order_base_2(tracer->count) + 1;
	tracer->buckets = host_alloc(sizeof(*tracer->buckets) << tracer->bits, true);
	if (!tracer->buckets)
		return -ENOMEM;
	fill_buckets(tracer);
	tracer->ops.func = tracer->has_nested ? on_entry_with_nested : on_entry;
	/* A permanent one cannot be silenced by the sysctl. */
	tracer->ops.flags |= FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_PERMANENT;
	return 0;
}

int tracer_add(const struct module *module, const struct build_id *id)
{
	const char *object = module ? module->name : "";
	struct tracer *tracer;
	u32 count = 0;
	int error;

	for (u32 i = 0; i < groups->count; i++)
		count += is_candidate(&groups->items[i], object, id);
	if (!count)
		return 0;
	tracer = host_alloc(struct_size(tracer, functions, count), true);
	if (!tracer)
		return -ENOMEM;
	for (u32 i = 0; i < groups->count; i++) {
		struct traced function = { .group = &groups->items[i] };

		if (!is_candidate(function.group, object, id))
			continue;
		function.ip = find_call(group_site(function.group), module);
		function.is_nested = all_sites_have(function.group, SONDE_SITE_NESTED);
		tracer->has_nested |= function.is_nested;
		/* A nested glob takes only what ftrace has: the whole machine would pay for
		 * kprobes. */
		function.group->armed =
			all_sites_have(function.group, SONDE_SITE_NESTED | SONDE_SITE_OPTIONAL);
		if (function.ip)
			tracer->functions[tracer->count++] = function;
		tracer->object = site_text(group_site(function.group)->object);
		cond_resched();
	}
	error = tracer_prepare(tracer);
	if (error) {
		tracer_destroy(tracer);
		return error == -ENOENT ? 0 : error;
	}
	mark_armed(tracer, true);
	list_add(&tracer->link, &tracers);
	return 0;
}

int tracers_arm(void)
{
	struct tracer *tracer;

	list_for_each_entry(tracer, &tracers, link) {
		int error = tracer->armed ? 0 : register_ftrace_function(&tracer->ops);

		if (error == -EBUSY)
			source_fail(
				group_site(tracer->functions->group),
				"ftrace is off; turn it on with `sysctl kernel.ftrace_enabled=1`");
		if (error)
			return error;
		tracer->armed = true;
	}
	return 0;
}

/* Once ftrace has shut itself down it changes no code, and so goes on calling ours for ever. */
static void tracer_abandon(struct tracer *tracer)
{
	WRITE_ONCE(tracer->abandoned, true);
	__module_get(THIS_MODULE);
	synchronize_rcu_tasks();
}

void tracers_disarm(const char *object)
{
	struct tracer *tracer, *next;

	list_for_each_entry_safe(tracer, next, &tracers, link) {
		if (object && strcmp(tracer->object, object))
			continue;
		list_del(&tracer->link);
		if (tracer->armed && unregister_ftrace_function(&tracer->ops)) {
			tracer_abandon(tracer);
			continue;
		}
		mark_armed(tracer, false);
		tracer_destroy(tracer);
	}
}

#endif
