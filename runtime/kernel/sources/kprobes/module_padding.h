/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_KERNEL_SOURCES_KPROBES_MODULE_PADDING_H
#define SONDE_KERNEL_SOURCES_KPROBES_MODULE_PADDING_H

#include <linux/module.h>

/*
 * Makes it safe to register a kprobe in the last function of a module. The caller holds a lock that
 * its module notifier takes. Returns 0 or -ENOMEM.
 */
int module_padding_close(const struct module *module);

#endif
