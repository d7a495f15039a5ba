/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A place for each of some threads, found by a key that is not 0, without a lock and in any
 * context. Only the thread itself takes and leaves its place. What it keeps lies in an array of the
 * user's.
 */
#ifndef SONDE_CORE_ROSTER_H
#define SONDE_CORE_ROSTER_H

#include "runtime/abi/types.h"

#define ROSTER_SIZE 65536
#define ROSTER_NONE ROSTER_SIZE

/* A key lies in one of two rows, each a cache line. */
#define ROSTER_ROW 8

/* All zeroes is an empty one. */
struct roster {
	u64 keys[ROSTER_SIZE];
};

static inline u64 roster_hash(u64 key)
{
	return key * 0x9e3779b97f4a7c15ULL;
}

static inline u64 roster_key(const struct roster *roster, u32 place)
{
	return __atomic_load_n(&roster->keys[place], __ATOMIC_RELAXED);
}

static inline u32 roster_place(u64 hash, u32 attempt)
{
	u32 row = (u32)(hash >> (attempt < ROSTER_ROW ? 51 : 36)) % (ROSTER_SIZE / ROSTER_ROW);

	return row * ROSTER_ROW + attempt % ROSTER_ROW;
}

static inline u32 roster_find(const struct roster *roster, u64 key)
{
	u64 hash = roster_hash(key);

	for (u32 i = 0; i < 2 * ROSTER_ROW; i++)
		if (roster_key(roster, roster_place(hash, i)) == key)
			return roster_place(hash, i);
	return ROSTER_NONE;
}

static inline bool roster_try(struct roster *roster, u32 place, u64 key)
{
	u64 vacant = 0;

	return !roster_key(roster, place) &&
	       __atomic_compare_exchange_n(&roster->keys[place], &vacant, key, 0, __ATOMIC_ACQUIRE,
					   __ATOMIC_RELAXED);
}

/* For a key that is not there. */
static inline u32 roster_join(struct roster *roster, u64 key)
{
	u64 hash = roster_hash(key);

	for (u32 i = 0; i < 2 * ROSTER_ROW; i++)
		if (roster_try(roster, roster_place(hash, i), key))
			return roster_place(hash, i);
	return ROSTER_NONE;
}

static inline void roster_leave(struct roster *roster, u32 place)
{
	__atomic_store_n(&roster->keys[place], 0, __ATOMIC_RELEASE);
}

#endif
