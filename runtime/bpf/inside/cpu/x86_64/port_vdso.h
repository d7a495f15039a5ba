/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_BPF_INSIDE_PORT_VDSO_H
#define SONDE_BPF_INSIDE_PORT_VDSO_H

#include "runtime/bpf/inside/kernel.h"

/* A number that tells the vdsos of different ABIs apart; 0 unless one starts at the address. */
static inline u64 vdso_variant_at(u64 mm, u64 address)
{
	if (address != FIELD(mm, mm_struct, context.vdso))
		return 0;
	return FIELD(mm, mm_struct, context.vdso_image);
}

#endif
