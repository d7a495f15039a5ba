/* SPDX-License-Identifier: GPL-2.0 */
/* The language's arithmetic, which wraps around, for generated code and constant folding alike. */
#ifndef SONDE_ABI_ARITH_H
#define SONDE_ABI_ARITH_H

#include "types.h"

#define sonde_add(a, b) ((s64)((u64)(a) + (u64)(b)))
#define sonde_sub(a, b) ((s64)((u64)(a) - (u64)(b)))
#define sonde_mul(a, b) ((s64)((u64)(a) * (u64)(b)))
#define sonde_shl(a, b) ((s64)((u64)(a) << ((b)&63)))
#define sonde_shr(a, b) ((s64)(a) >> ((b)&63))
#define sonde_ushr(a, b) ((s64)((u64)(a) >> ((b)&63)))

/* b is not 0. The CPU would trap on the least number divided by -1. */
static inline s64 sonde_div(s64 a, s64 b)
{
	return b == -1 ? sonde_sub(0, a) : a / b;
}

static inline s64 sonde_mod(s64 a, s64 b)
{
	return b == -1 ? 0 : a % b;
}

#endif
