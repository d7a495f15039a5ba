// SPDX-License-Identifier: GPL-2.0
/* A precise sample has the ip and cs of its instruction, but the sp and ss of the interrupt. */
#include "runtime/bpf/inside/perf/interrupted.h"

#define ENTRY_AREA 0xfffffe0000000000
#define ENTRY_AREA_SIZE (1ULL << 39)

/* It is still on the program's stack or on the CPU's entry stack, or amid the saved registers. */
bool interrupted_in_transit(const struct registers *sampled)
{
	u64 sp = sampled->sp;

	return !(sampled->ss & 3) &&
	       (sp < (u64)CONSTANT("user_end") || sp - ENTRY_AREA < ENTRY_AREA_SIZE ||
		sp - bpf_user_registers() - 1 < sizeof(*sampled));
}
