/* SPDX-License-Identifier: GPL-2.0 */
/* What tracefs lists as syscalls:sys_enter_NAME and syscalls:sys_exit_NAME. */
#ifndef SONDE_TRANSLATOR_SYSCALL_EVENTS_H
#define SONDE_TRANSLATOR_SYSCALL_EVENTS_H

#include "debuginfo/kernel/tracepoint.h"
#include "translator/providers/provider.h"

/* Whether a pattern asks for them. A wider glob is for the kernel's own tracepoints. */
bool means_syscall_events(const struct tracepoint_pattern *pattern);
int resolve_syscall_events(struct provider_env *env, const char *pattern, struct sites *sites,
			   struct failure *why);

#endif
