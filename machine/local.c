// SPDX-License-Identifier: GPL-2.0
/* The machine that Sonde runs on, where the agent is a child process. */
#include "lib/paths.h"
#include "lib/subprocess.h"
#include "machine/guest/guest.h"
#include "machine/linux/loadable.h"
#include "machine/machine.h"

/* A script can be built, though not run, for any kernel that a guest could boot. */
static int find_kernel(struct arena *arena, struct machine *machine, const char *name,
		       struct failure *why)
{
	if (!kernel_find(arena, machine->cpu, name, &machine->kernel, why))
		return 0;
	return guest_kernel_find(arena, machine->cpu, name, &machine->kernel, why);
}

static pid_t start_agent(const struct machine *machine __maybe_unused, const int fds[AGENT_FDS],
			 struct failure *why)
{
	autofree char *agent = xasprintf("%s/sonde-agent", helper_folder());
	struct command command = {
		.argv = (const char *[]){ agent, NULL },
		.fds = { fds[0], fds[1], fds[2], fds[3] },
		.n_fds = AGENT_FDS,
		.outlives_us = true,
	};

	return subprocess_start(&command, why);
}

static const struct machine_ops local_ops = {
	.is_local = true,
	.check_modules = modules_loadable,
	.check_bpf = bpf_loadable,
	.find_kernel = find_kernel,
	.start_agent = start_agent,
};

struct machine local_machine(void)
{
	return (struct machine){ .ops = &local_ops, .cpu = cpu_native() };
}
