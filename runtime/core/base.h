/* SPDX-License-Identifier: GPL-2.0 */
/* What core has in place of a C library. It may follow libc's headers, or come without any. */
#ifndef SONDE_CORE_BASE_H
#define SONDE_CORE_BASE_H

#include "runtime/abi/types.h"

#ifndef NULL
#define NULL ((void *)0)
#endif
#ifndef true
#define true 1
#define false 0
#endif
#ifndef offsetof
#define offsetof(type, member) __builtin_offsetof(type, member)
#endif
#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif
#ifndef ROUND_UP
#define ROUND_UP(n, unit) (((n) + (unit)-1) / (unit) * (unit))
#endif
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

typedef unsigned __int128 u128;

#define S64_MAX 0x7fffffffffffffffLL
#define S64_MIN (-S64_MAX - 1)
#define U64_MAX (~0ULL)

#define KIB 1024ULL
#define MIB (1024 * KIB)

#define CACHE_LINE 64
#define CACHE_ALIGNED __attribute__((__aligned__(CACHE_LINE)))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) sonde_unlikely(condition)

/* These shape the hot path: what it needs is inlined, and what it seldom needs costs it nothing. */
#define ALWAYS_INLINE inline __attribute__((__always_inline__))
#define OUT_OF_LINE __attribute__((__noinline__))

/* A C library's fortified versions would not survive these macros. */
#if __STDC_HOSTED__ && !defined(__KERNEL__)
#include <string.h>
#else
#define memcpy __builtin_memcpy
#define memmove __builtin_memmove
#define memset __builtin_memset
#endif

#define load_relaxed(p) __atomic_load_n(p, __ATOMIC_RELAXED)
#define load_acquire(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define store_relaxed(p, value) __atomic_store_n(p, value, __ATOMIC_RELAXED)
#define store_release(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)

/* Orders memory accesses as an interrupt on this CPU sees them. */
#define interrupt_fence() __asm__ volatile("" ::: "memory")

#ifdef __wasm__
#define ON_BPF

/* A loop's turn is dear there, and no read can fault. So strings are read by the word. */
static inline u64 word_at(const char *s)
{
	u64 word;

	memcpy(&word, s, sizeof(word));
	return word;
}

/* The lowest bit of this is the highest of the first NUL. */
static inline u64 end_in(u64 word)
{
	return (word - 0x0101010101010101ULL) & ~word & 0x8080808080808080ULL;
}

/* A mask of the bytes up to that NUL, which the word must have. */
static inline u64 up_to_end(u64 word)
{
	return end_in(word) ^ (end_in(word) - 1);
}
#endif

static inline u32 string_length(const char *s)
{
	u32 len = 0;

#ifdef ON_BPF
	while (!end_in(word_at(s + len)))
		len += sizeof(u64);
	/* The product adds up a bit of each byte. */
	return len + (u32)((up_to_end(word_at(s + len)) >> 8 & 0x0101010101010101ULL) *
				   0x0101010101010101ULL >>
			   56);
#else
	while (s[len])
		len++;
	return len;
#endif
}

static inline u64 magnitude(s64 value)
{
	return value < 0 ? -(u64)value : (u64)value;
}

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

/* Spreads each bit of value over the result. */
static inline u64 scramble(u64 value)
{
#ifdef ON_BPF
	/* BPF has no upper half of a product. */
	u64 product = (value ^ value >> 32) * GOLDEN_RATIO;

	product = (product ^ product >> 32) * GOLDEN_RATIO;
	return product ^ product >> 32;
#else
	u128 product = (u128)value * GOLDEN_RATIO;

	return (u64)product ^ (u64)(product >> 64);
#endif
}

/* The number of bits that value needs, which is not 0. */
static inline u32 bit_length(u64 value)
{
	return 64 - __builtin_clzll(value);
}

#endif
