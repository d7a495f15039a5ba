// SPDX-License-Identifier: GPL-2.0
/* Sites on the tracepoints of the kernel, and of its modules as they come and go. */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "runtime/core/host.h"
#include "runtime/kernel/stacks/build_id.h"
#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/sources/event_fields.h"
#include "runtime/kernel/sources/kprobes/group_hit.h"

/* With the probe's own pointer, this many arguments are passed in registers. */
#define FEW_ARGUMENTS 5

#define LOAD_FIRST "to read its fields, load its module before the run"

struct trace_probe {
	struct site_group *group;
	struct tracepoint *tracepoint; /* while it is armed */
	void *function;		       /* that it calls; NULL if there is none for it */
	u32 n_arguments;
	struct cpu_event *fields; /* while it is armed, if a handler reads those */
};

/* The kernel or a module, while its tracepoints are being armed. */
struct trace_object {
	const char *name;
	struct build_id id;
	bool is_loading;
	int error;
};

static struct site_groups groups;
static struct trace_probe *probes; /* one for each group */
static bool following_modules;
static DEFINE_MUTEX(probes_lock);

static __always_inline void run_probe(const struct trace_probe *probe, u64 *arguments)
{
	if (hit_is_allowed())
		group_hit_with(probe->group, NULL, arguments);
}

/* Registers that the caller did not set hold junk, which no handler is given. */
static void on_few(void *probe, u64 a, u64 b, u64 c, u64 d, u64 e)
{
	u64 arguments[FEW_ARGUMENTS] = { a, b, c, d, e };

	run_probe(probe, arguments);
}

static __always_inline void take_arguments(const struct trace_probe *probe, va_list list,
					   u64 *arguments)
{
	for (u32 i = 0; i < probe->n_arguments; i++)
		arguments[i] = va_arg(list, u64);
}

static void on_many(const struct trace_probe *probe, ...)
{
	u64 arguments[SONDE_MAX_ARGUMENTS];
	va_list list;

	va_start(list, probe);
	take_arguments(probe, list, arguments);
	va_end(list);
	run_probe(probe, arguments);
}

static void on_fields(const struct trace_probe *probe, ...)
{
	u64 arguments[SONDE_MAX_ARGUMENTS];
	va_list list;

	va_start(list, probe);
	take_arguments(probe, list, arguments);
	va_end(list);
	event_fields_hit(probe->group, arguments);
}

void sonde_tracepoint_hit(void *probe, u64 *arguments)
{
	run_probe(probe, arguments);
}

void sonde_tracepoint_hit_with_fields(void *probe, u64 *arguments)
{
	event_fields_hit(((const struct trace_probe *)probe)->group, arguments);
}

s64 sonde_p_arg(struct sonde_ctx *c, s64 n)
{
	const union sonde_value value = { .l = n };

	if (likely(site_is(c->site, GIVEN_ARGUMENTS) && n >= 1 && n <= c->site->param[0]))
		return ((const s64 *)c->entry)[n - 1];
	sonde_fail(c, SONDE_ERROR_VALUE, "this probe has no argument %d", &value);
	return 0;
}

void sonde_p_tracepoint(struct sonde_ctx *c, char *out)
{
	sonde_string_copy(c, out, site_text(c->site->symbol));
}

static bool is_in(const struct trace_probe *probe, const char *object)
{
	return !strcmp(site_text(group_site(probe->group)->object), object);
}

/* A module whose init function fails is freed, even if a perf event holds on to it. */
static int open_fields(struct trace_probe *probe, const struct trace_object *object)
{
	struct cpu_event *event;

	if (object->is_loading)
		return group_refuse(&groups, probe->group, LOAD_FIRST);
	event = event_fields_open(probe->group);
	if (IS_ERR(event))
		return group_refuse(&groups, probe->group,
				    "the kernel does not hand over its fields: %pe", event);
	probe->fields = event;
	return 0;
}

static int arm_probe(struct trace_probe *probe, struct tracepoint *tracepoint,
		     const struct trace_object *object)
{
	int error;

	if (group_is_of_other_build(probe->group, &object->id))
		return group_refuse_build(&groups, probe->group);
	if (COMPAT_CHECKS_CALL_TYPES && !cpu_may_call(tracepoint->iterator, probe->function))
		return group_refuse(&groups, probe->group,
				    "this kernel checks its type, which no BTF or DWARF gives");
	if (group_field_reader(probe->group) && !probe->fields) {
		error = open_fields(probe, object);
		if (!probe->fields)
			return error;
	}
	error = tracepoint_probe_register(tracepoint, probe->function, probe);
	if (error)
		return group_refuse(&groups, probe->group, "the kernel answers %pe",
				    ERR_PTR(error));
	probe->tracepoint = tracepoint;
	return 0;
}

static void arm_if_wanted(struct tracepoint *tracepoint, void *data)
{
	struct trace_object *object = data;

	for (u32 i = 0; i < groups.count && !object->error; i++) {
		struct trace_probe *probe = &probes[i];

		if (!probe->tracepoint &&
		    !strcmp(site_text(group_site(probe->group)->symbol), tracepoint->name) &&
		    is_in(probe, object->name))
			object->error = arm_probe(probe, tracepoint, object);
	}
}

static int refuse_missing(const struct trace_object *object)
{
	int error = object->error;

	for (u32 i = 0; i < groups.count && !error; i++)
		if (!probes[i].tracepoint && is_in(&probes[i], object->name))
			error = group_refuse(&groups, probes[i].group,
					     "there is no such tracepoint now");
	return error;
}

static int arm_kernel(void)
{
	struct trace_object kernel = { .name = "" };

	build_id_of_kernel(&kernel.id);
	for_each_kernel_tracepoint(arm_if_wanted, &kernel);
	return refuse_missing(&kernel);
}

static void arm_module(const struct module *module)
{
	struct trace_object object = { .name = module->name,
				       .is_loading = module->state != MODULE_STATE_LIVE };

	build_id_of_module(&object.id, module);
	for (u32 i = 0; i < module->num_tracepoints; i++)
		arm_if_wanted(tracepoint_ptr_deref(&module->tracepoints_ptrs[i]), &object);
	refuse_missing(&object);
}

static void disarm_object(const char *object)
{
	for (struct trace_probe *probe = probes; probe != probes + groups.count; probe++) {
		if (!probe->tracepoint || !is_in(probe, object))
			continue;
		tracepoint_probe_unregister(probe->tracepoint, probe->function, probe);
		probe->tracepoint = NULL;
	}
}

/* Also called for each loaded module, as the notifier is registered and unregistered. */
static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = ((struct tp_module *)data)->mod;

	mutex_lock(&probes_lock);
	if (state == MODULE_STATE_COMING)
		arm_module(module);
	else if (state == MODULE_STATE_GOING)
		disarm_object(module->name);
	mutex_unlock(&probes_lock);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = on_module };

static int create_probe(struct trace_probe *probe, struct site_group *group)
{
	const struct sonde_site *reader = group_field_reader(group);
	u64 callback = (reader ?: group_site(group))->param[1] - 1;
	const struct group_member *member;

	probe->group = group;
	group_each(member, group) {
		u64 count = member->site->param[0];

		if (count > SONDE_MAX_ARGUMENTS)
			return -EINVAL;
		probe->n_arguments = max_t(u32, probe->n_arguments, count);
	}
	if (!COMPAT_CHECKS_CALL_TYPES && reader)
		probe->function = on_fields;
	else if (!COMPAT_CHECKS_CALL_TYPES)
		probe->function = probe->n_arguments <= FEW_ARGUMENTS ? (void *)on_few : on_many;
	else if (callback < sonde_script.n_callbacks)
		probe->function = sonde_script.callbacks[callback];
	return 0;
}

static int refuse_absent_fields(void)
{
	int error = 0;

	mutex_lock(&probes_lock);
	for (u32 i = 0; i < groups.count && !error; i++)
		if (!probes[i].fields && group_field_reader(probes[i].group))
			error = group_refuse(&groups, probes[i].group, LOAD_FIRST);
	mutex_unlock(&probes_lock);
	return error;
}

static int arm_tracepoints(const struct sonde_site **sites, u32 count)
{
	int error = groups_init(&groups, sites, count, false);

	if (error)
		return error;
	probes = host_alloc(groups.count * sizeof(*probes), true);
	if (!probes)
		return -ENOMEM;
	for (u32 i = 0; i < groups.count && !error; i++)
		error = create_probe(&probes[i], &groups.items[i]);
	if (!error)
		error = arm_kernel();
	if (!error)
		error = register_tracepoint_module_notifier(&module_notifier);
	following_modules = !error;
	return error ?: refuse_absent_fields();
}

static void disarm_tracepoints(void)
{
	if (following_modules)
		unregister_tracepoint_module_notifier(&module_notifier);
	if (probes) {
		disarm_object("");
		for (u32 i = 0; i < groups.count; i++)
			cpu_event_destroy(probes[i].fields);
		tracepoint_synchronize_unregister();
	}
	event_fields_deinit();
	kvfree(probes);
	groups_deinit(&groups);
}

const struct event_source tracepoint_source = {
	.id = SONDE_SOURCE_TRACEPOINT,
	.arm = arm_tracepoints,
	.disarm = disarm_tracepoints,
};
