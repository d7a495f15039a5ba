// SPDX-License-Identifier: GPL-2.0
#include <linux/cpuhotplug.h>
#include <linux/cpumask.h>

#include "runtime/kernel/hotplug.h"
#include "runtime/kernel/sources/source.h"

static int hotplug_state;

/* A script is no reason to keep a CPU offline, so it is the run that fails. */
static int prepare_cpu(unsigned int cpu)
{
	if (!sonde_run_add_cpu(armed_run, cpu))
		source_fail(NULL, "not enough kernel memory for CPU %u, which is coming online",
			    cpu);
	return 0;
}

static bool lacks_cpus(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (sonde_run_lacks_cpu(armed_run, cpu))
			return true;
	return false;
}

int hotplug_start(void)
{
	unsigned int cpu;

	if (!lacks_cpus())
		return 0;
	/* This also calls it for the CPUs that are online, of which one may be new. */
	hotplug_state = cpuhp_setup_state(CPUHP_BP_PREPARE_DYN, "sonde:prepare", prepare_cpu, NULL);
	if (hotplug_state > 0)
		return 0;
	/* The kernel has only twenty such states for all its modules. */
	for_each_possible_cpu(cpu)
		if (!sonde_run_add_cpu(armed_run, cpu))
			return -ENOMEM;
	return 0;
}

void hotplug_stop(void)
{
	if (hotplug_state > 0)
		cpuhp_remove_state_nocalls(hotplug_state);
}
