/* SPDX-License-Identifier: GPL-2.0 */
/* One kprobe for a group of sites. It fits anywhere, but takes milliseconds to arm. */
#ifndef SONDE_KERNEL_SOURCES_KPROBES_KPROBE_H
#define SONDE_KERNEL_SOURCES_KPROBES_KPROBE_H

#include <linux/module.h>

#include "runtime/kernel/sources/kprobes/group.h"

int kprobes_init(struct site_groups *all);
void kprobes_deinit(void);

/* A NULL module stands for the kernel. Returns what group_refuse() does if it cannot be armed. */
int kprobe_add(struct site_group *group, const struct module *module);
/* Enables all that were added. Between two, the kernel would stop to optimise the first. */
int kprobes_arm(void);
/* NULL stands for all objects. */
void kprobes_disarm(const char *object);

#endif
