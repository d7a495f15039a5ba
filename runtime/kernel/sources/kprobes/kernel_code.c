// SPDX-License-Identifier: GPL-2.0
/* Sites in the kernel and in its modules, which are followed as they come and go. */
#include <linux/module.h>
#include <linux/sched/signal.h>

#include "runtime/kernel/sources/kprobes/call_room.h"
#include "runtime/kernel/sources/kprobes/ftrace.h"
#include "runtime/kernel/sources/kprobes/kprobe.h"
#include "runtime/kernel/support/loaded_module.h"

static struct site_groups groups;
static const struct task_struct *runner;
static bool following_modules;
/* Held to arm and disarm. A module cannot go away meanwhile, as its notifier waits. */
static DEFINE_MUTEX(objects_lock);

/* An init function that has been freed waits for the next time that its module loads. */
static bool must_wait(const struct site_group *group, const struct module *module)
{
	return group_site(group)->flags & SONDE_SITE_AT_LOAD && module &&
	       module->state != MODULE_STATE_COMING;
}

/*
 * NULL stands for the kernel. Backwards, since of two kprobes at one address the kernel runs the
 * later first.
 */
static int add_object(const struct module *module, const struct build_id *id)
{
	const char *object = module ? module->name : "";
	int error = tracer_add(module, id);

	for (u32 i = groups.count; i-- && !error;) {
		struct site_group *group = &groups.items[i];

		if (group->armed || !group_is_in(group, object) || must_wait(group, module))
			continue;
		/* A module goes live even if its loader is killed. */
		if (current == runner && fatal_signal_pending(current))
			return -EINTR;
		if (group_is_of_other_build(group, id))
			error = group_refuse_build(&groups, group);
		else
			error = kprobe_add(group, module);
		cond_resched();
	}
	return error;
}

static int add_module(const struct module *module)
{
	struct build_id id;

	build_id_of_module(&id, module);
	return add_object(module, &id);
}

static int arm_added(void)
{
	return kprobes_arm() ?: tracers_arm();
}

/* NULL stands for all objects. */
static void disarm_object(const char *object)
{
	tracers_disarm(object);
	kprobes_disarm(object);
}

/*
 * A failure here ends the run, but is no reason to fail the module. One that was half loaded when
 * the run began is first seen as it goes live.
 */
static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;
	int error = 0;

	mutex_lock(&objects_lock);
	if (state != MODULE_STATE_GOING && following_modules)
		error = add_module(module) ?: arm_added();
	else if (state == MODULE_STATE_GOING)
		disarm_object(module->name);
	mutex_unlock(&objects_lock);
	if (error)
		source_fail(NULL, "cannot probe module %s: %pe", module->name, ERR_PTR(error));
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = {
	.notifier_call = on_module,
	.priority = -1, /* after kprobes has read what a new module forbids */
};

static int add_module_if_loaded(const char *name)
{
	const struct module *module = loaded_module(name);

	return module ? add_module(module) : 0;
}

static int add_loaded_objects(void)
{
	const char *last = "";
	struct build_id id;
	int error;

	build_id_of_kernel(&id);
	error = add_object(NULL, &id);
	for (u32 i = 0; i < groups.count && !error; i++) {
		const struct site_group *group = &groups.items[i];

		if (group->armed || group->refused || group_is_in(group, last))
			continue;
		last = site_text(group_site(group)->object);
		error = add_module_if_loaded(last);
	}
	return error;
}

static int arm_code(const struct sonde_site **sites, u32 count)
{
	int error = groups_init(&groups, sites, count, true);

	if (!error)
		error = kprobes_init(&groups);
	if (!error)
		error = tracers_init(&groups);
	if (!error)
		error = calls_follow_suspend();
	if (!error)
		error = register_module_notifier(&module_notifier);
	if (error)
		return error;
	mutex_lock(&objects_lock);
	runner = current;
	following_modules = true;
	error = add_loaded_objects() ?: arm_added();
	mutex_unlock(&objects_lock);
	return error;
}

/* The notifier goes last: another module could come to lie where a filter still points. */
static void disarm_code(void)
{
	if (following_modules) {
		mutex_lock(&objects_lock);
		following_modules = false;
		disarm_object(NULL);
		mutex_unlock(&objects_lock);
		unregister_module_notifier(&module_notifier);
	}
	tracers_deinit();
	kprobes_deinit();
	calls_leave_suspend();
	groups_deinit(&groups);
}

const struct event_source kernel_code_source = {
	.id = SONDE_SOURCE_KPROBE,
	.arm = arm_code,
	.disarm = disarm_code,
};
