// SPDX-License-Identifier: GPL-2.0
/* Arithmetic on doubles, correctly rounded. */
#include "runtime/abi/primitives.h"
#include "runtime/core/text/float.h"

#define PRECISION (FP_FRACTION_BITS + 1)
#define SPARE_BITS (64 - PRECISION)
#define MIN_EXPONENT (-1074) /* of the last bit of the smallest number */
#define MAX_EXPONENT 971     /* of the last bit of the largest */

/* The numbers that fp_to_long() takes. */
enum rounding {
	NEAREST_EVEN,
	TOWARD_ZERO,
	DOWN,
	UP,
	NEAREST_AWAY,
	TO_ODD = 6,
};

static bool is_zero(u64 x)
{
	return !(x & ~FP_SIGN);
}

/* Shifts right, and sets the lowest bit if anything was lost. */
static u64 shift_sticky(u64 n, u32 bits)
{
	if (bits >= 64)
		return n != 0;
	return n >> bits | ((n & ((1ULL << bits) - 1)) != 0);
}

/* Divides a magnitude by two to the power of bits, which is at least 1. */
static u64 shift_rounding(u64 n, u32 bits, s64 mode, bool negative)
{
	const u64 half = 1ULL << 63;
	u64 whole = bits < 64 ? n >> bits : 0;
	u64 rest = bits < 64 ? n << (64 - bits) : shift_sticky(n, bits - 64);

	switch (mode) {
	case NEAREST_EVEN:
		return whole + (rest > half || (rest == half && (whole & 1)));
	case NEAREST_AWAY:
		return whole + (rest >= half);
	case DOWN:
		return whole + (rest && negative);
	case UP:
		return whole + (rest && !negative);
	case TO_ODD:
		return whole | (rest != 0);
	case TOWARD_ZERO:
	default:
		return whole;
	}
}

struct fp_parts sonde_fp_unpack(u64 x)
{
	struct fp_parts parts = { x & FP_SIGN, MIN_EXPONENT, x & ((1ULL << FP_FRACTION_BITS) - 1) };
	s32 biased = (s32)((x & ~FP_SIGN) >> FP_FRACTION_BITS);

	if (biased) {
		parts.mantissa |= 1ULL << FP_FRACTION_BITS;
		parts.exponent += biased - 1;
	} else if (parts.mantissa) {
		u32 shift = PRECISION - bit_length(parts.mantissa);

		parts.mantissa <<= shift;
		parts.exponent -= (s32)shift;
	}
	return parts;
}

u64 sonde_fp_pack(u64 sign, s32 exponent, u64 mantissa)
{
	s32 excess;

	if (!mantissa)
		return sign;
	excess = MAX((s32)bit_length(mantissa) - PRECISION, MIN_EXPONENT - exponent);
	exponent += excess;
	if (exponent > MAX_EXPONENT)
		return sign | FP_INFINITY;
	if (excess > 0)
		mantissa = shift_rounding(mantissa, excess, NEAREST_EVEN, sign);
	else
		mantissa <<= -excess;
	/* The leading bit, and any carry from rounding, add to the exponent's field. */
	return sign | (((u64)(exponent - MIN_EXPONENT) << FP_FRACTION_BITS) + mantissa);
}

static bool either_nan(u64 a, u64 b)
{
	return fp_is_nan(a) || fp_is_nan(b);
}

static u64 first_nan(u64 a, u64 b)
{
	return (fp_is_nan(a) ? a : b) | FP_QUIET;
}

/* a has the greater magnitude. */
static u64 add_finite(struct fp_parts a, struct fp_parts b)
{
	const s32 guard = SPARE_BITS - 1;
	u64 large = a.mantissa << guard;
	u64 small = shift_sticky(b.mantissa << guard, a.exponent - b.exponent);

	if (a.sign == b.sign)
		return sonde_fp_pack(a.sign, a.exponent - guard, large + small);
	return sonde_fp_pack(large == small ? 0 : a.sign, a.exponent - guard, large - small);
}

static u64 add(u64 a, u64 b)
{
	bool swap = (a & ~FP_SIGN) < (b & ~FP_SIGN);
	u64 large = swap ? b : a, small = swap ? a : b;

	if (fp_is_infinite(large))
		return (large ^ small) == FP_SIGN ? FP_NAN : large;
	return add_finite(sonde_fp_unpack(large), sonde_fp_unpack(small));
}

static u64 multiply(u64 a, u64 b)
{
	struct fp_parts x = sonde_fp_unpack(a), y = sonde_fp_unpack(b);
	unsigned __int128 product;

	if (fp_is_infinite(a) || fp_is_infinite(b))
		return is_zero(a) || is_zero(b) ? FP_NAN : (x.sign ^ y.sign) | FP_INFINITY;
	product = (unsigned __int128)(x.mantissa << SPARE_BITS) * (y.mantissa << SPARE_BITS);
	return sonde_fp_pack(x.sign ^ y.sign, x.exponent + y.exponent - 2 * SPARE_BITS + 64,
			     (u64)(product >> 64) | ((u64)product != 0));
}

/* Divides (*rest << bits) by a mantissa. Returns the low bits of the quotient. */
static u64 long_division(u64 *rest, u64 divisor, s32 bits)
{
	u64 quotient = 0;

	do {
		s32 step = MIN(bits, SPARE_BITS);

		*rest <<= step;
		quotient = (quotient << step) + *rest / divisor;
		*rest %= divisor;
		bits -= step;
	} while (bits);
	return quotient;
}

static u64 divide(u64 a, u64 b)
{
	struct fp_parts x = sonde_fp_unpack(a), y = sonde_fp_unpack(b);
	u64 sign = x.sign ^ y.sign, quotient;
	const s32 bits = PRECISION + 2;

	if (fp_is_infinite(a))
		return fp_is_infinite(b) ? FP_NAN : sign | FP_INFINITY;
	if (fp_is_infinite(b))
		return sign;
	if (!y.mantissa)
		return x.mantissa ? sign | FP_INFINITY : FP_NAN;
	quotient = long_division(&x.mantissa, y.mantissa, bits);
	return sonde_fp_pack(sign, x.exponent - y.exponent - bits, quotient | (x.mantissa != 0));
}

/* What is left of a after taking the nearest multiple of b, which may be negative. */
static u64 remainder_of(u64 a, u64 b)
{
	struct fp_parts x = sonde_fp_unpack(a), y = sonde_fp_unpack(b);
	u64 quotient;

	if (fp_is_infinite(a) || !y.mantissa)
		return FP_NAN;
	if (fp_is_infinite(b) || x.exponent < y.exponent - 1)
		return a;
	if (x.exponent < y.exponent) {
		y.mantissa <<= 1;
		y.exponent--;
	}
	quotient = long_division(&x.mantissa, y.mantissa, x.exponent - y.exponent);
	if (2 * x.mantissa + (quotient & 1) > y.mantissa)
		return sonde_fp_pack(x.sign ^ FP_SIGN, y.exponent, y.mantissa - x.mantissa);
	return sonde_fp_pack(x.sign, y.exponent, x.mantissa);
}

/* Finds the root a bit at a time, from two bits of the mantissa each. */
static u64 square_root(struct fp_parts x)
{
	const s32 bits = PRECISION + 3;
	s32 shift = SPARE_BITS - 1 + (x.exponent & 1);
	u64 radicand = x.mantissa << shift, root = 0, rest = 0;

	for (s32 i = 0; i < bits; i++) {
		u64 trial = 4 * root + 1;

		rest = rest << 2 | radicand >> 62;
		radicand <<= 2;
		root <<= 1;
		if (rest >= trial) {
			rest -= trial;
			root++;
		}
	}
	return sonde_fp_pack(0, (x.exponent - shift) / 2 + 32 - bits, root | (rest != 0));
}

/* Orders as the numbers do, and is the same for both zeroes. */
static s64 rank(u64 x)
{
	return x & FP_SIGN ? -(s64)(x & ~FP_SIGN) : (s64)x;
}

s64 sonde_p_fp_add(struct sonde_ctx *c, s64 a, s64 b)
{
	(void)c;
	return either_nan(a, b) ? first_nan(a, b) : add(a, b);
}

s64 sonde_p_fp_sub(struct sonde_ctx *c, s64 a, s64 b)
{
	(void)c;
	return either_nan(a, b) ? first_nan(a, b) : add(a, b ^ FP_SIGN);
}

s64 sonde_p_fp_mul(struct sonde_ctx *c, s64 a, s64 b)
{
	(void)c;
	return either_nan(a, b) ? first_nan(a, b) : multiply(a, b);
}

s64 sonde_p_fp_div(struct sonde_ctx *c, s64 a, s64 b)
{
	(void)c;
	return either_nan(a, b) ? first_nan(a, b) : divide(a, b);
}

s64 sonde_p_fp_rem(struct sonde_ctx *c, s64 a, s64 b)
{
	(void)c;
	return either_nan(a, b) ? first_nan(a, b) : remainder_of(a, b);
}

s64 sonde_p_fp_sqrt(struct sonde_ctx *c, s64 x)
{
	(void)c;
	if (fp_is_nan(x))
		return x | FP_QUIET;
	if (is_zero(x) || x == FP_INFINITY)
		return x;
	return x < 0 ? FP_NAN : square_root(sonde_fp_unpack(x));
}

s64 sonde_p_fp_le(struct sonde_ctx *c, s64 a, s64 b)
{
	(void)c;
	return !either_nan(a, b) && rank(a) <= rank(b);
}

s64 sonde_p_long_to_fp(struct sonde_ctx *c, s64 n)
{
	(void)c;
	return sonde_fp_pack(n & FP_SIGN, 0, magnitude(n));
}

s64 sonde_p_fp_to_long(struct sonde_ctx *c, s64 x, s64 mode)
{
	struct fp_parts parts = sonde_fp_unpack(x);
	u64 n;

	(void)c;
	if (fp_is_nan(x))
		return 0;
	if (parts.exponent >= SPARE_BITS)
		return parts.sign ? S64_MIN : S64_MAX;
	if (parts.exponent >= 0)
		n = parts.mantissa << parts.exponent;
	else
		n = shift_rounding(parts.mantissa, -parts.exponent, mode, parts.sign);
	return parts.sign ? -n : n;
}

s64 sonde_p_fp32_to_fp64(struct sonde_ctx *c, s64 x)
{
	const s32 fraction_bits = 23, min_exponent = -149;
	u64 sign = (u64)x << 32 & FP_SIGN, fraction = x & ((1 << fraction_bits) - 1);
	s32 biased = (s32)(x >> fraction_bits & 0xff);

	(void)c;
	if (biased == 0xff)
		return sign | FP_INFINITY | (fraction ? FP_QUIET : 0) |
		       fraction << (FP_FRACTION_BITS - fraction_bits);
	if (!biased)
		return sonde_fp_pack(sign, min_exponent, fraction);
	return sonde_fp_pack(sign, min_exponent + biased - 1, fraction | 1U << fraction_bits);
}
