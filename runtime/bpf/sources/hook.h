/* SPDX-License-Identifier: GPL-2.0 */
/* Runs an entry of the library at a tracepoint that the runtime knows by name. */
#ifndef SONDE_BPF_SOURCES_HOOK_H
#define SONDE_BPF_SOURCES_HOOK_H

#include "runtime/bpf/sources/source.h"

/* It has the new task as its argument, which has yet to run. Nothing can be preempted there. */
#define TRACEPOINT_OF_FORK "sched_wakeup_new"

struct hook {
	const char *tracepoint;
	u32 n_words; /* of its arguments. Of those of system calls and exec, only the last is there
		      */
	const char *function;
	const void *key;
	const bool *handlers;
};

/* Both return -1 after source_fail(). The first returns a program that the agent can run. */
int hook_load(const struct hook *hook);
int hook_attach(const struct hook *hook);

/* For an entry that has no key, and runs no handler. */
static inline int hook_tracepoint(const char *name, const char *function, u32 n_words)
{
	return hook_attach(&(struct hook){ name, n_words, .function = function });
}

#endif
