/* SPDX-License-Identifier: GPL-2.0 */
/* The runtime's own use of the kernel's tracepoints, which modules can find only by name. */
#ifndef SONDE_KERNEL_HOOK_H
#define SONDE_KERNEL_HOOK_H

#include <linux/types.h>

struct hook {
	const char *name;
	void *function; /* gets NULL, then the tracepoint's arguments; must not sleep */
	struct tracepoint *tracepoint;
};

int hooks_attach(struct hook *hooks, size_t count);
/* Detaches those that are attached, and waits for their calls in progress. */
void hooks_detach(struct hook *hooks, size_t count);

#endif
