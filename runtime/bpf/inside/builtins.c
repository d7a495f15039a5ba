// SPDX-License-Identifier: GPL-2.0
/*
 * What a compiler expects of a C library, and the arithmetic that BPF lacks. This file is compiled
 * so that none of it becomes a call to itself.
 */
#include "runtime/abi/types.h"
#include "runtime/bpf/inside/branch.h"

typedef u64 __attribute__((__may_alias__, __aligned__(1))) word;
typedef __SIZE_TYPE__ size_t;
typedef unsigned __int128 u128;

void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
/* NOLINTNEXTLINE(bugprone-reserved-identifier): the compiler's name */
u128 __multi3(u128 a, u128 b);
s64 signed_quotient(s64 a, s64 b);
s64 signed_remainder(s64 a, s64 b);
u64 leading_zeroes(u64 value);
u64 trailing_zeroes(u64 value);
u64 count_ones(u64 value);

void *memcpy(void *to, const void *from, size_t size)
{
	const char *source = from;
	char *target = to;

	for (; size >= sizeof(word); size -= sizeof(word)) {
		*(word *)target = *(const word *)source;
		target += sizeof(word);
		source += sizeof(word);
	}
	while (size--)
		*target++ = *source++;
	return to;
}

void *memmove(void *to, const void *from, size_t size)
{
	if ((size_t)to - (size_t)from >= size)
		return memcpy(to, from, size);
	while (size--)
		((char *)to)[size] = ((const char *)from)[size];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	char *target = to;

	for (; size >= sizeof(word); size -= sizeof(word), target += sizeof(word))
		*(word *)target = (u8)byte * 0x0101010101010101ULL;
	while (size--)
		*target++ = (char)byte;
	return to;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the compiler's name */
u128 __multi3(u128 a, u128 b)
{
	u64 a0 = (u32)a, a1 = (u64)a >> 32, b0 = (u32)b, b1 = (u64)b >> 32;
	u64 middle = a1 * b0 + (a0 * b0 >> 32), other = a0 * b1 + (u32)middle;
	u64 high = a1 * b1 + (middle >> 32) + (other >> 32);
	u64 low = (u64)a * (u64)b;

	high += (u64)(a >> 64) * (u64)b + (u64)a * (u64)(b >> 64);
	return (u128)high << 64 | low;
}

/* The sign is 0 or all ones. */
static u64 with_sign(u64 value, s64 sign)
{
	return (value ^ (u64)sign) - (u64)sign;
}

s64 signed_quotient(s64 a, s64 b)
{
	return (s64)with_sign(with_sign(a, a >> 63) / with_sign(b, b >> 63), (a ^ b) >> 63);
}

s64 signed_remainder(s64 a, s64 b)
{
	return (s64)with_sign(with_sign(a, a >> 63) % with_sign(b, b >> 63), a >> 63);
}

#define TWICE(...) __VA_ARGS__, __VA_ARGS__
#define TIMES_8(n) TWICE(TWICE(TWICE(n)))
#define TIMES_32(n) TWICE(TWICE(TIMES_8(n)))

u64 leading_zeroes(u64 value)
{
	static const u8 in_byte[256] = {
		64,
		63,
		TWICE(62),
		TWICE(TWICE(61)),
		TIMES_8(60),
		TWICE(TIMES_8(59)),
		TIMES_32(58),
		TWICE(TIMES_32(57)),
		TWICE(TWICE(TIMES_32(56))),
	};
	u64 shift = 0;

#pragma clang loop unroll(full)
	for (u64 step = 32; step >= 8; step /= 2) {
		if (value >> step) {
			keep_branch();
			value >>= step;
			shift += step;
		}
	}
	return in_byte[value] - shift;
}

u64 trailing_zeroes(u64 value)
{
	return 64 - leading_zeroes(~value & (value - 1));
}

u64 count_ones(u64 value)
{
	u64 count = 0;

	for (; value; value >>= 1)
		count += value & 1;
	return count;
}
