// SPDX-License-Identifier: GPL-2.0
#include <linux/cpuhotplug.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "runtime/kernel/cpu_event.h"
#include "runtime/kernel/hit.h"

struct cpu_event {
	struct perf_event_attr attr;
	const struct sonde_site *site;
	struct hlist_node hotplug;
	/* An event is dead once its CPU has been offline. These CPUs need a new one. */
	struct cpumask arrived;
	struct work_struct renewal;
	struct perf_event *on_cpu[];
};

static DEFINE_MUTEX(hotplug_lock);
static int hotplug_state;
static u32 n_events;

static void on_overflow(struct perf_event *perf, struct perf_sample_data *sample,
			struct pt_regs *regs)
{
	const struct cpu_event *event = perf->overflow_handler_context;
	struct sonde_hit hit = { .site = event->site };
	unsigned long flags;

	if (!hit_is_allowed())
		return;
	flags = hit_begin(&hit, regs);
	sonde_hit(hit_cpu(), &hit);
	hit_end(flags);
}

static void close_on(struct cpu_event *event, unsigned int cpu)
{
	if (event->on_cpu[cpu])
		perf_event_release_kernel(event->on_cpu[cpu]);
	event->on_cpu[cpu] = NULL;
}

static int open_on(struct cpu_event *event, unsigned int cpu)
{
	struct perf_event *perf;

	close_on(event, cpu);
	perf = perf_event_create_kernel_counter(&event->attr, cpu, NULL, on_overflow, event);
	if (IS_ERR(perf))
		return cpu_online(cpu) ? PTR_ERR(perf) : 0;
	event->on_cpu[cpu] = perf;
	return 0;
}

static void renew(struct work_struct *work)
{
	struct cpu_event *event = container_of(work, struct cpu_event, renewal);
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (cpumask_test_and_clear_cpu(cpu, &event->arrived) && open_on(event, cpu))
			sonde_run_lose(armed_run, SONDE_LOST_SITES, 1);
}

/* Creating an event may take the lock that hotplug holds, so that is left for later. */
static int on_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	struct cpu_event *event = container_of(node, struct cpu_event, hotplug);

	cpumask_set_cpu(cpu, &event->arrived);
	schedule_work(&event->renewal);
	return 0;
}

static int follow_cpus(struct cpu_event *event)
{
	int state;

	mutex_lock(&hotplug_lock);
	if (!n_events)
		hotplug_state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "sonde:online",
							on_cpu_online, NULL);
	state = hotplug_state;
	if (state >= 0) {
		n_events++;
		cpuhp_state_add_instance_nocalls(state, &event->hotplug);
	}
	mutex_unlock(&hotplug_lock);
	return min(state, 0);
}

static void leave_cpus(struct cpu_event *event)
{
	mutex_lock(&hotplug_lock);
	cpuhp_state_remove_instance_nocalls(hotplug_state, &event->hotplug);
	if (!--n_events)
		cpuhp_remove_multi_state(hotplug_state);
	mutex_unlock(&hotplug_lock);
	cancel_work_sync(&event->renewal);
}

struct cpu_event *cpu_event_create(const struct perf_event_attr *attr,
				   const struct sonde_site *site)
{
	struct cpu_event *event = kzalloc(struct_size(event, on_cpu, nr_cpu_ids), GFP_KERNEL);
	unsigned int cpu;
	int error = 0;

	if (!event)
		return ERR_PTR(-ENOMEM);
	event->attr = *attr;
	event->site = site;
	INIT_WORK(&event->renewal, renew);
	for_each_online_cpu(cpu)
		error = error ?: open_on(event, cpu);
	error = error ?: follow_cpus(event);
	if (!error)
		return event;
	cpu_event_destroy(event);
	return ERR_PTR(error);
}

void cpu_event_destroy(struct cpu_event *event)
{
	unsigned int cpu;

	if (!event)
		return;
	if (!hlist_unhashed(&event->hotplug))
		leave_cpus(event);
	for_each_possible_cpu(cpu)
		close_on(event, cpu);
	/* A software event may still be firing from a list that RCU protects. */
	synchronize_rcu_expedited();
	kfree(event);
}
