/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_CLI_COMMANDS_HEAP_H
#define SONDE_CLI_COMMANDS_HEAP_H

#include "cli/commands/plan.h"

/* Chooses between the allocators of the target and those of the kernel. */
int plan_heap(struct plan *plan, struct failure *why);

#endif
