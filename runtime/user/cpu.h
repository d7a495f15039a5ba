/* SPDX-License-Identifier: GPL-2.0 */
/* What the agent needs of each CPU to host a script. */
#ifndef SONDE_USER_CPU_H
#define SONDE_USER_CPU_H

#include "runtime/user/inside/inside.h"

/* Whether it asks for a symbol's address, or the image's, plus the addend. */
bool cpu_is_address_relocation(u32 type);

#endif
