/* SPDX-License-Identifier: GPL-2.0 */
/* Code on which the kernel would accept a probe, and then crash. */
#ifndef SONDE_DEBUGINFO_KERNEL_BANNED_NAMES_H
#define SONDE_DEBUGINFO_KERNEL_BANNED_NAMES_H

#include "debuginfo/symtab.h"
#include "machine/cpu/cpu.h"

void ban_by_name(struct symtab *symtab, const struct cpu *cpu);
void ban_thunks(struct symtab *symtab, const struct cpu *cpu);

/* NOKPROBE_SYMBOL() leaves a variable that is named after its function. Returns whether any did. */
bool ban_blacklisted(struct symtab *symtab);

#endif
