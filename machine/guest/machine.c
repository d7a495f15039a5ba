// SPDX-License-Identifier: GPL-2.0
/* A guest as the machine that is probed. It sees our files, and so runs our own agent. */
#include "machine/machine.h"

#include "lib/paths.h"
#include "machine/guest/guest.h"

static int check(struct arena *arena, const struct machine *machine, struct failure *why)
{
	return guest_check(arena, machine->cpu, why);
}

static int find_kernel(struct arena *arena, struct machine *machine, const char *name,
		       struct failure *why)
{
	return guest_kernel_find(arena, machine->cpu, name, &machine->kernel, why);
}

static pid_t start_agent(const struct machine *machine, const int fds[AGENT_FDS],
			 struct failure *why)
{
	autofree char *agent = xasprintf("%s/sonde-agent", helper_folder());

	return guest_start(&machine->kernel, (const char *[]){ agent, NULL }, fds, why);
}

static const struct machine_ops guest_ops = {
	.is_disposable = true,
	.reported_status = GUEST_FAILED,
	.check = check,
	.find_kernel = find_kernel,
	.start_agent = start_agent,
};

struct machine guest_machine(const struct cpu *cpu)
{
	return (struct machine){ .ops = &guest_ops, .cpu = cpu };
}
