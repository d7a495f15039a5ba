/* SPDX-License-Identifier: GPL-2.0 */
/* Code on which the kernel would accept a probe, and then crash. */
#ifndef SONDE_DEBUGINFO_BARRED_NAMES_H
#define SONDE_DEBUGINFO_BARRED_NAMES_H

#include "debuginfo/symtab.h"

void bar_by_name(struct symtab *symtab);
void bar_thunks(struct symtab *symtab);

/* NOKPROBE_SYMBOL() leaves a variable that is named after its function. Returns whether any did. */
bool bar_blacklisted(struct symtab *symtab);

#endif
