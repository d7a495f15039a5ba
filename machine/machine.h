/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is probed: a CPU, a kernel, and a way to start an agent there. Each kind of machine is one
 * file with one set of operations.
 */
#ifndef SONDE_MACHINE_MACHINE_H
#define SONDE_MACHINE_MACHINE_H

#include <sys/types.h>

#include "machine/cpu/cpu.h"
#include "machine/linux/kernel.h"

/* An agent's stdin, stdout and stderr, and its two-way stream to the console. */
#define AGENT_FDS 4

struct machine {
	const struct machine_ops *ops;
	const struct cpu *cpu;
	const char *name;     /* of a remote one */
	struct kernel kernel; /* once machine_find_kernel() has been called */
};

struct machine_ops {
	bool is_local;	    /* it is the one that Sonde runs on */
	bool is_remote;	    /* lib/probed.h leads to its files and its processes */
	bool is_disposable; /* it is thrown away after the run */
	/* The status with which start_agent()'s child ends once it has said why it failed, or 0. */
	int reported_status;

	/* The checks are NULL if nothing can be known before the agent runs. */
	int (*check)(struct arena *arena, const struct machine *machine, struct failure *why);
	int (*check_modules)(bool is_signed, struct failure *why);
	int (*check_bpf)(struct failure *why);
	int (*find_kernel)(struct arena *arena, struct machine *machine, const char *name,
			   struct failure *why);
	pid_t (*start_agent)(const struct machine *machine, const int fds[AGENT_FDS],
			     struct failure *why);
	/* Where no child stands in for the agent. Returns its status, or -1 if that is out of
	 * reach. */
	int (*wait_for_agent)(struct failure *why);
};

/* The machine that Sonde runs on. */
struct machine local_machine(void);
/* A virtual machine that boots when the agent is started. */
struct machine guest_machine(const struct cpu *cpu);

/* Checks, without starting anything, that what it takes to start an agent there is here. */
static inline int machine_check(struct arena *arena, const struct machine *machine,
				struct failure *why)
{
	return machine->ops->check ? machine->ops->check(arena, machine, why) : 0;
}

/* Checks that the agent would be allowed to load a module. */
static inline int machine_check_modules(const struct machine *machine, bool is_signed,
					struct failure *why)
{
	return machine->ops->check_modules ? machine->ops->check_modules(is_signed, why) : 0;
}

/* The same for BPF. */
static inline int machine_check_bpf(const struct machine *machine, struct failure *why)
{
	return machine->ops->check_bpf ? machine->ops->check_bpf(why) : 0;
}

/* Fills in its kernel. The name is that of -r or --vm, or NULL for the machine's own. */
static inline int machine_find_kernel(struct arena *arena, struct machine *machine,
				      const char *name, struct failure *why)
{
	return machine->ops->find_kernel(arena, machine, name, why);
}

/*
 * Returns a child to wait for, which is the agent or stands in for it: the child passes on SIGINT
 * and SIGTERM, and ends with the agent's status. A descriptor of -1 stands for none. Returns 0 on a
 * machine that has wait_for_agent().
 */
static inline pid_t machine_start_agent(const struct machine *machine, const int fds[AGENT_FDS],
					struct failure *why)
{
	return machine->ops->start_agent(machine, fds, why);
}

#endif
