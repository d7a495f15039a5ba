/* SPDX-License-Identifier: GPL-2.0 */
/* Hashes and compares the keys of maps. A table uses the lower half of a hash. */
#ifndef SONDE_CORE_GLOBALS_KEYS_H
#define SONDE_CORE_GLOBALS_KEYS_H

#include "runtime/core/base.h"

#ifdef ON_BPF

static inline u64 hash_number(u64 hash, s64 key)
{
	hash ^= (u64)key;
	return (hash ^ hash >> 32) * GOLDEN_RATIO >> 32;
}

static ALWAYS_INLINE u64 hash_string(u64 hash, const char *key)
{
	for (; !end_in(word_at(key)); key += sizeof(u64))
		hash = scramble(hash ^ word_at(key));
	return hash_number(hash, (s64)(word_at(key) & up_to_end(word_at(key))));
}

static ALWAYS_INLINE bool same_string(const char *a, const char *b)
{
	for (; !end_in(word_at(a)); a += sizeof(u64), b += sizeof(u64))
		if (word_at(a) != word_at(b))
			return false;
	return !((word_at(a) ^ word_at(b)) & up_to_end(word_at(a)));
}

#else

static inline u64 hash_number(u64 hash, s64 key)
{
	return scramble(hash ^ (u64)key);
}

static ALWAYS_INLINE u64 hash_string(u64 hash, const char *key)
{
	for (const u8 *p = (const u8 *)key; *p; p++)
		hash = (hash ^ *p) * GOLDEN_RATIO;
	return scramble(hash);
}

static ALWAYS_INLINE bool same_string(const char *a, const char *b)
{
	for (u64 i = 0; a[i] == b[i]; i++)
		if (!a[i])
			return true;
	return false;
}

#endif

#endif
