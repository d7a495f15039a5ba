// SPDX-License-Identifier: GPL-2.0
#include <linux/cpumask.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "runtime/core/host.h"
#include "runtime/kernel/memory/anchor.h"
#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/hit.h"
#include "runtime/kernel/hotplug.h"
#include "runtime/kernel/sources/uprobes/probed_file.h"
#include "runtime/kernel/sources/kprobes/loops.h"
#include "runtime/kernel/tasks/pids.h"
#include "runtime/kernel/sources/source.h"
#include "runtime/kernel/stacks/mapping_scan.h"
#include "runtime/kernel/tasks/threads.h"
#include "runtime/kernel/maintenance.h"
#include "runtime/kernel/sources/uprobes/uprobe.h"
#include "runtime/kernel/memory/vmas.h"

/*
 * In the order of arming. Counters come before all that read them, and timers last, so that their
 * first period is a whole one.
 */
static const struct event_source *const sources[] = {
	&counter_source,    &uprobe_source,	&process_source, &kernel_code_source,
	&tracepoint_source, &watchpoint_source, &syscall_source, &netfilter_source,
	&procfs_source,	    &perf_source,	&waiting_source, &timer_source,
};

struct sonde_run *armed_run;
DEFINE_PER_CPU(struct sonde_cpu *, hit_cpus);

/* NULL for a source that has nothing to disarm. */
static const struct sonde_site **sites_of[ARRAY_SIZE(sources)];

/* Kept for the runner, since only that thread may report. */
static DEFINE_MUTEX(failure_lock);
static const struct sonde_site *failure_site;
static char failure[512];

void source_fail(const struct sonde_site *site, const char *format, ...)
{
	static const struct sonde_header stop = { .size = sizeof(stop),
						  .type = SONDE_MESSAGE_STOP };
	va_list args;

	mutex_lock(&failure_lock);
	if (!failure[0]) {
		failure_site = site;
		va_start(args, format);
		vsnprintf(failure, sizeof(failure), format, args);
		va_end(args);
	}
	mutex_unlock(&failure_lock);
	sonde_run_control(armed_run, &stop, sizeof(stop));
}

void host_hit(const struct sonde_site *site, void *data)
{
	bool ready;

	do {
		unsigned long flags;

		local_irq_save(flags);
		ready = sonde_hit_is_ready(hit_cpu(), site);
		if (ready)
			hit_site(site, NULL, data);
		local_irq_restore(flags);
		cond_resched();
	} while (!ready);
}

void source_call_in_worker(work_func_t function)
{
	struct work_struct work;

	INIT_WORK_ONSTACK(&work, function);
	queue_work(system_dfl_wq, &work);
	flush_work(&work);
	destroy_work_on_stack(&work);
}

static int arm_source(size_t index)
{
	enum sonde_source id = sources[index]->id;
	const struct sonde_site *rows, **sites;
	u32 n_rows, count = 0;

	rows = sonde_run_sites(armed_run, &n_rows);
	for (u32 i = 0; i < n_rows; i++)
		count += rows[i].source == id;
	if (!count)
		return 0;
	sites = host_alloc(count * sizeof(*sites), false);
	if (!sites)
		return -ENOMEM;
	sites_of[index] = sites;
	for (u32 i = 0; i < n_rows; i++)
		if (rows[i].source == id)
			*sites++ = &rows[i];
	return sources[index]->arm(sites_of[index], count);
}

bool host_arm(struct sonde_run *run)
{
	u32 namespaces = sonde_run_namespaces(run);
	unsigned int cpu;
	int error;

	armed_run = run;
	vmas_start();
	for_each_possible_cpu(cpu)
		per_cpu(hit_cpus, cpu) = sonde_run_cpu(run, cpu);
	error = namespaces ? pids_target_namespaces(namespaces) : 0;
	if (!error)
		error = hotplug_start();
	if (!error)
		error = maintenance_init();
	if (!error)
		error = anchors_init();
	if (!error)
		error = mapping_scan_start();
	if (!error)
		error = threads_start();
	for (size_t i = 0; i < ARRAY_SIZE(sources) && !error; i++)
		error = arm_source(i);
	if (!error)
		error = uprobes_follow_files();
	if (!error)
		return true;
	if (error == -ENOMEM)
		source_fail(NULL, "not enough kernel memory to arm the probes");
	else if (error != -SOURCE_REPORTED)
		source_fail(NULL, "cannot arm the probes: %pe", ERR_PTR(error));
	host_disarm(run);
	return false;
}

void host_start(struct sonde_run *run)
{
	maintenance_start();
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (sites_of[i] && sources[i]->start)
			sources[i]->start();
}

void host_disarm(struct sonde_run *run)
{
	for (size_t i = ARRAY_SIZE(sources); i--;) {
		if (!sites_of[i])
			continue;
		sources[i]->disarm();
		kvfree(sites_of[i]);
		sites_of[i] = NULL;
	}
	loops_deinit();
	threads_stop();
	vmas_stop();
	probed_files_close();
	mapping_scan_stop();
	maintenance_deinit();
	hotplug_stop();
	if (failure[0])
		sonde_run_report(run, SONDE_ERROR_ARMING, failure_site, failure);
}
