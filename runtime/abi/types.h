/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The types that the rest of the ABI is made of. Nothing in this folder includes a header from
 * outside it, so that generated code compiles in milliseconds and for any runtime.
 */
#ifndef SONDE_ABI_TYPES_H
#define SONDE_ABI_TYPES_H

/* The kernel's own definitions, which C11 lets us repeat. */
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef signed char s8;
typedef short s16;
typedef int s32;
typedef long long s64;
#ifndef bool
typedef _Bool bool;
#endif

#define sonde_unlikely(condition) __builtin_expect(!!(condition), 0)

/* Times are in nanoseconds. */
#define SONDE_SECOND 1000000000LL

/* Changes whenever a saved module would misunderstand a newer console, or the reverse. */
#define SONDE_FORMAT_VERSION 1

/* A script's value. Strings end in a NUL and, with it, fit in MAXSTRINGLEN bytes. */
union sonde_value {
	s64 l;
	const char *s;
};

enum sonde_type {
	SONDE_LONG,
	SONDE_STRING,
	SONDE_STAT,
};

struct sonde_ctx;

#endif
