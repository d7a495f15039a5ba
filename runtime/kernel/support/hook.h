/* SPDX-License-Identifier: GPL-2.0 */
/* The runtime's own use of the kernel's tracepoints, which modules can find only by name. */
#ifndef SONDE_KERNEL_SUPPORT_HOOK_H
#define SONDE_KERNEL_SUPPORT_HOOK_H

#include <trace/events/sched.h>
#include <trace/events/syscalls.h>

struct hook {
	const char *name;
	void *function;
	struct tracepoint *tracepoint;
};

/*
 * The function gets NULL, then the tracepoint's arguments. It must not sleep, and since 6.13 must
 * not count on preemption being off. With kCFI a wrong type would be fatal, so that is checked
 * here.
 */
#define HOOK(event, function)                                                              \
	{                                                                                  \
#event, (void *)(function) +                                               \
				0 * sizeof(check_trace_callback_type_##event(function), 0) \
	}

int hooks_attach(struct hook *hooks, size_t count);
/* Detaches those that are attached, and waits for their calls in progress. */
void hooks_detach(struct hook *hooks, size_t count);

#endif
