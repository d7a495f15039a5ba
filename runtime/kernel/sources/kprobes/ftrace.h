/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sites at the start of a function are armed through ftrace, thousands at once. What ftrace cannot
 * take is left unarmed, for kprobes.
 */
#ifndef SONDE_KERNEL_SOURCES_KPROBES_FTRACE_H
#define SONDE_KERNEL_SOURCES_KPROBES_FTRACE_H

#include <linux/module.h>

#include "runtime/kernel/sources/kprobes/group.h"

#if defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS) && defined(CONFIG_KRETPROBE_ON_RETHOOK)
#define SONDE_USES_FTRACE

int tracers_init(struct site_groups *all);
void tracers_deinit(void);

/*
 * Marks the groups of an object that it will arm. A NULL module stands for the kernel, and id is
 * that of what is running.
 */
int tracer_add(const struct module *module, const struct build_id *id);
/* Comes after the kprobes, which would be slow to arm while all that they call is traced. */
int tracers_arm(void);
/* NULL stands for all objects. */
void tracers_disarm(const char *object);

#else

#define tracers_init(all) 0
#define tracers_deinit() ((void)0)
#define tracer_add(module, id) 0
#define tracers_arm() 0
#define tracers_disarm(object) ((void)0)

#endif
#endif
