/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scale of percentiles: 32 buckets for each power of two. The middle of a bucket is within 1/64
 * of all that it counts, and from -64 to 63 each value has a bucket of its own. Recordings hold the
 * buckets' numbers.
 */
#ifndef SONDE_CORE_STATS_SCALE_H
#define SONDE_CORE_STATS_SCALE_H

#include "runtime/abi/stat.h"

#define BLOCK_BITS 5
#define BLOCK_BUCKETS (1U << BLOCK_BITS)
#define BLOCKS_PER_SIGN (64 - BLOCK_BITS)
#define SCALE_BLOCKS (2 * BLOCKS_PER_SIGN)
#define SCALE_BUCKETS (SCALE_BLOCKS * BLOCK_BUCKETS)
#define SCALE_ZERO (BLOCKS_PER_SIGN * BLOCK_BUCKETS)

/* Buckets ascend with their values. A negative value mirrors its complement. */
static inline u32 scale_bucket(s64 value)
{
	u64 bits = value < 0 ? ~(u64)value : (u64)value;
	u32 shift = 63 - __builtin_clzll(bits | BLOCK_BUCKETS) - BLOCK_BITS;
	u32 distance = shift * BLOCK_BUCKETS + (u32)(bits >> shift);

	return value < 0 ? SCALE_ZERO - 1 - distance : SCALE_ZERO + distance;
}

static inline s64 scale_middle(u32 bucket)
{
	bool negative = bucket < SCALE_ZERO;
	u32 distance = negative ? SCALE_ZERO - 1 - bucket : bucket - SCALE_ZERO;
	u32 shift = distance < BLOCK_BUCKETS ? 0 : distance / BLOCK_BUCKETS - 1;
	u64 bits = ((u64)(distance - shift * BLOCK_BUCKETS) << shift) + ((1ULL << shift) >> 1);

	return (s64)(negative ? ~bits : bits);
}

/* The position, from 1, of the sample with this rank: rank * count / scale, rounded up. */
static inline u64 rank_position(u64 rank, u64 count)
{
	return count / SONDE_RANK_SCALE * rank +
	       (count % SONDE_RANK_SCALE * rank + SONDE_RANK_SCALE - 1) / SONDE_RANK_SCALE;
}

#endif
