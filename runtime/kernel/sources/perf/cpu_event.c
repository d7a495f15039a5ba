// SPDX-License-Identifier: GPL-2.0
#include <linux/cpuhotplug.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "runtime/core/events/event.h"
#include "runtime/kernel/sources/perf/cpu_event.h"

struct cpu_event {
	struct perf_event_attr attrs[SONDE_MAX_PMUS];
	u32 n_attrs;
	bool confined;
	struct cpumask others; /* of another kind than the one that it is confined to */
	perf_overflow_handler_t handler;
	void *context;
	u64 created_ns;
	struct hlist_node hotplug;
	bool follows_cpus;
	/* An event is dead once its CPU has been offline. These CPUs need a new one. */
	struct cpumask arrived;
	struct work_struct renewal;
	struct perf_event *on_cpu[];
};

static DEFINE_MUTEX(hotplug_lock);
static int hotplug_state;
static u32 n_events;

/* A CPU reads its event with interrupts off, and the release has to interrupt it. */
static void close_on(struct cpu_event *event, unsigned int cpu)
{
	struct perf_event *perf = xchg(&event->on_cpu[cpu], NULL);

	if (perf)
		perf_event_release_kernel(perf);
}

/* The PMU of one kind of core answers ENOENT for a CPU of another. */
static int open_on(struct cpu_event *event, unsigned int cpu)
{
	struct perf_event *perf = ERR_PTR(-ENOENT);

	close_on(event, cpu);
	for (u32 i = 0; i < event->n_attrs && perf == ERR_PTR(-ENOENT); i++)
		perf = perf_event_create_kernel_counter(&event->attrs[i], cpu, NULL, event->handler,
							event->context);
	if (perf == ERR_PTR(-ENOENT) && event->confined) {
		cpumask_set_cpu(cpu, &event->others);
		return 0;
	}
	if (IS_ERR(perf))
		return cpu_online(cpu) ? PTR_ERR(perf) : 0;
	smp_store_release(&event->on_cpu[cpu], perf);
	return READ_ONCE(perf->state) == PERF_EVENT_STATE_ERROR ? -ENOSPC : 0;
}

static int open_on_all(struct cpu_event *event)
{
	bool opened = false;
	unsigned int cpu;
	int refusal = 0;

	for_each_online_cpu(cpu) {
		int error = open_on(event, cpu);

		if (error && (error == -ENOSPC || error == -ENOMEM || event->n_attrs == 1))
			return error;
		refusal = refusal ?: error;
		opened |= !!event->on_cpu[cpu];
	}
	if (!opened)
		return refusal ?: -ENOENT;
	return refusal ? SONDE_EVENT_REFUSED : 0;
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
	unsigned int cpu;
	int state;

	mutex_lock(&hotplug_lock);
	if (!n_events)
		hotplug_state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "sonde:online",
							on_cpu_online, NULL);
	state = hotplug_state;
	if (state >= 0) {
		n_events++;
		event->follows_cpus = true;
		cpuhp_state_add_instance_nocalls(state, &event->hotplug);
	}
	mutex_unlock(&hotplug_lock);
	if (state < 0)
		return state;
	/* One may have come since the events were opened. */
	for_each_online_cpu(cpu)
		if (!READ_ONCE(event->on_cpu[cpu]) && !cpumask_test_cpu(cpu, &event->others))
			on_cpu_online(cpu, &event->hotplug);
	return 0;
}

static void leave_cpus(struct cpu_event *event)
{
	if (!event->follows_cpus)
		return;
	event->follows_cpus = false;
	mutex_lock(&hotplug_lock);
	cpuhp_state_remove_instance_nocalls(hotplug_state, &event->hotplug);
	if (!--n_events)
		cpuhp_remove_multi_state(hotplug_state);
	mutex_unlock(&hotplug_lock);
	cancel_work_sync(&event->renewal);
}

struct cpu_event *cpu_event_create(const struct perf_event_attr *attrs, u32 n_attrs, bool confined,
				   perf_overflow_handler_t handler, void *context)
{
	struct cpu_event *event = kzalloc(struct_size(event, on_cpu, nr_cpu_ids), GFP_KERNEL);
	int error;

	if (!event)
		return ERR_PTR(-ENOMEM);
	memcpy(event->attrs, attrs, n_attrs * sizeof(*attrs));
	event->n_attrs = n_attrs;
	event->confined = confined;
	event->handler = handler;
	event->context = context;
	INIT_WORK(&event->renewal, renew);
	error = open_on_all(event);
	event->created_ns = ktime_get_ns();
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
	leave_cpus(event);
	for_each_possible_cpu(cpu)
		close_on(event, cpu);
	/* A software event may still be firing from a list that RCU protects. */
	synchronize_rcu_expedited();
	kfree(event);
}

bool cpu_event_read(const struct cpu_event *event, u64 *count)
{
	struct perf_event *perf = READ_ONCE(event->on_cpu[smp_processor_id()]);

	*count = 0;
	if (!perf)
		return cpumask_test_cpu(smp_processor_id(), &event->others);
	if (READ_ONCE(perf->state) != PERF_EVENT_STATE_ACTIVE)
		return false;
	perf->pmu->read(perf);
	*count = local64_read(&perf->count);
	return true;
}

/*
 * A pinned event that has lost its counter stops its clocks too, so ours tells how long it
 * was on.
 */
void cpu_event_times(struct cpu_event *event, u64 *enabled, u64 *running)
{
	u64 age = ktime_get_ns() - event->created_ns, one_enabled, one_running;
	unsigned int cpu;

	leave_cpus(event);
	*enabled = *running = 0;
	for_each_possible_cpu(cpu) {
		struct perf_event *perf = event->on_cpu[cpu];

		if (!perf)
			continue;
		perf_event_read_value(perf, &one_enabled, &one_running);
		*enabled += READ_ONCE(perf->state) == PERF_EVENT_STATE_ERROR ? age : one_enabled;
		*running += one_running;
	}
}
