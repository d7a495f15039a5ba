/* SPDX-License-Identifier: GPL-2.0 */
/* IEEE 754 doubles, held in integers: a handler must leave the floating-point registers alone. */
#ifndef SONDE_CORE_TEXT_FLOAT_H
#define SONDE_CORE_TEXT_FLOAT_H

#include "runtime/core/base.h"

#define FP_SIGN (1ULL << 63)
#define FP_FRACTION_BITS 52
#define FP_INFINITY (0x7ffULL << FP_FRACTION_BITS)
#define FP_QUIET (1ULL << (FP_FRACTION_BITS - 1))
#define FP_NAN (FP_INFINITY | FP_QUIET)

/* A finite number: mantissa times two to the power of exponent. */
struct fp_parts {
	u64 sign; /* FP_SIGN or 0 */
	s32 exponent;
	u64 mantissa;
};

static inline bool fp_is_nan(u64 x)
{
	return (x & ~FP_SIGN) > FP_INFINITY;
}

static inline bool fp_is_infinite(u64 x)
{
	return (x & ~FP_SIGN) == FP_INFINITY;
}

/* The mantissa comes back with exactly 53 bits, unless it is 0. */
struct fp_parts sonde_fp_unpack(u64 x);

/*
 * Rounds to the nearest double, and a tie to the even one. A mantissa that is not exact must have
 * at least 55 bits, with the lowest set.
 */
u64 sonde_fp_pack(u64 sign, s32 exponent, u64 mantissa);

#endif
