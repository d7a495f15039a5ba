/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_KERNEL_LAST_FUNCTION_H
#define SONDE_KERNEL_LAST_FUNCTION_H

#include <linux/module.h>

/* Whether registering a kprobe this far into a module's function could crash the kernel. */
bool last_function_is_unsafe(const struct module *module, const char *name, unsigned long offset);

#endif
