/* SPDX-License-Identifier: GPL-2.0 */
/* Code on which the kernel would accept a probe, and then crash. */
#ifndef SONDE_DEBUGINFO_BARRED_NAMES_H
#define SONDE_DEBUGINFO_BARRED_NAMES_H

#include "debuginfo/symtab.h"

void bar_by_name(struct symtab *symtab);

#endif
