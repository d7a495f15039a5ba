/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sample variance, (n * sum(x^2) - sum(x)^2) / (n * (n - 1)), from sums that are wide enough to
 * be exact. Wide numbers are arrays of words, the lowest first, in two's complement.
 */
#include "runtime/core/stats/stats.h"

#define SUM_WORDS 2
#define SQUARES_WORDS 3
#define WIDE_WORDS 4

_Static_assert(SUM_WORDS + SQUARES_WORDS == SONDE_VARIANCE_WORDS, "the sum, then the squares");

static ALWAYS_INLINE void add(u64 *to, const u64 *from, u32 n_words)
{
	u128 carry = 0;

	for (u32 i = 0; i < n_words; i++) {
		carry += (u128)to[i] + from[i];
		to[i] = (u64)carry;
		carry >>= 64;
	}
}

static void negate(u64 *number, u32 n_words)
{
	bool carry = true;

	for (u32 i = 0; i < n_words; i++) {
		number[i] = ~number[i] + carry;
		carry = carry && !number[i];
	}
}

/* product starts as zero, and has room for the words of both. */
static void multiply(u64 *product, const u64 *a, u32 a_words, const u64 *b, u32 b_words)
{
	for (u32 i = 0; i < a_words; i++) {
		u128 carry = 0;

		for (u32 j = 0; j < b_words; j++) {
			carry += (u128)a[i] * b[j] + product[i + j];
			product[i + j] = (u64)carry;
			carry >>= 64;
		}
		product[i + b_words] = (u64)carry;
	}
}

/* Divides *remainder * 2^64 + word. The kernel has no division of 128 bits. */
static u64 divide_word(u64 *remainder, u64 word, u64 divisor)
{
	if (!*remainder) {
		*remainder = word % divisor;
		return word / divisor;
	}
	for (u32 bit = 0; bit < 64; bit++) {
		*remainder = *remainder << 1 | word >> 63;
		word <<= 1;
		if (*remainder >= divisor) {
			*remainder -= divisor;
			word |= 1;
		}
	}
	return word;
}

/* divisor is below 2^63. */
static void divide(u64 *number, u64 divisor)
{
	u64 remainder = 0;

	for (u32 i = WIDE_WORDS; i--;)
		number[i] = divide_word(&remainder, number[i], divisor);
}

void sonde_variance_add(u64 *words, s64 value)
{
	u128 square = (u128)magnitude(value) * magnitude(value);
	const u64 sum[SUM_WORDS] = { (u64)value, value < 0 ? U64_MAX : 0 };
	const u64 squares[SQUARES_WORDS] = { (u64)square, (u64)(square >> 64), 0 };

	add(words, sum, SUM_WORDS);
	add(words + SUM_WORDS, squares, SQUARES_WORDS);
}

void sonde_variance_merge(u64 *to, const u64 *from)
{
	add(to, from, SUM_WORDS);
	add(to + SUM_WORDS, from + SUM_WORDS, SQUARES_WORDS);
}

s64 sonde_variance_get(const u64 *words, u64 count)
{
	u64 sum[SUM_WORDS] = { words[0], words[1] };
	u64 result[WIDE_WORDS] = { 0 }, square[WIDE_WORDS] = { 0 };

	if (count < 2)
		return 0;
	if ((s64)sum[1] < 0)
		negate(sum, SUM_WORDS);
	multiply(square, sum, SUM_WORDS, sum, SUM_WORDS);
	multiply(result, &count, 1, words + SUM_WORDS, SQUARES_WORDS);
	negate(square, WIDE_WORDS);
	add(result, square, WIDE_WORDS);
	divide(result, count);
	divide(result, count - 1);
	if (result[3] || result[2] || result[1] || result[0] > S64_MAX)
		return S64_MAX;
	return (s64)result[0];
}
