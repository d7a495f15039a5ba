/* SPDX-License-Identifier: GPL-2.0 */
/* What the agent's side of the BPF runtime needs of each CPU. */
#ifndef SONDE_BPF_CPU_CPU_H
#define SONDE_BPF_CPU_CPU_H

#include "runtime/abi/types.h"

u64 cpu_cycles(void);
/* The first address that no program can have. */
u64 cpu_user_end(void);

#endif
