// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "runtime/kernel/support/hook.h"

static void match_name(struct tracepoint *tracepoint, void *data)
{
	struct hook *hook = data;

	if (!strcmp(tracepoint->name, hook->name))
		hook->tracepoint = tracepoint;
}

int hooks_attach(struct hook *hooks, size_t count)
{
	for (struct hook *hook = hooks; hook != hooks + count; hook++) {
		int error;

		for_each_kernel_tracepoint(match_name, hook);
		if (!hook->tracepoint)
			return -ENOENT;
		error = tracepoint_probe_register(hook->tracepoint, hook->function, NULL);
		if (error) {
			hook->tracepoint = NULL;
			return error;
		}
	}
	return 0;
}

void hooks_detach(struct hook *hooks, size_t count)
{
	if (!hooks->tracepoint)
		return;
	for (struct hook *hook = hooks; hook != hooks + count && hook->tracepoint; hook++) {
		tracepoint_probe_unregister(hook->tracepoint, hook->function, NULL);
		hook->tracepoint = NULL;
	}
	tracepoint_synchronize_unregister();
}
