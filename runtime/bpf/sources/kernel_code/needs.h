/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the registers that a handler may read, in the script's code. */
#ifndef SONDE_BPF_SOURCES_KERNEL_CODE_NEEDS_H
#define SONDE_BPF_SOURCES_KERNEL_CODE_NEEDS_H

#include "runtime/abi/types.h"

/* A set of enum register_need. It is empty for SONDE_NO_HANDLER. */
u32 handler_needs(u32 handler);

struct site_group;
u32 group_needs(const struct site_group *group);

#endif
