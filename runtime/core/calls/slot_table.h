/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives threads numbered slots, found by a key that is not 0, without a lock and in any context.
 * Only the thread itself claims and releases its slot. The caller keeps the threads' data in an
 * array of its own, indexed by slot.
 */
#ifndef SONDE_CORE_CALLS_SLOT_TABLE_H
#define SONDE_CORE_CALLS_SLOT_TABLE_H

#include "runtime/abi/types.h"

#define N_SLOTS 65536
#define NO_SLOT N_SLOTS

/* A key lies in one of two rows, each a cache line. */
#define SLOTS_PER_ROW 8

/* All zeroes is an empty one. */
struct slot_table {
	u64 keys[N_SLOTS];
};

static inline u64 slot_hash(u64 key)
{
	return key * 0x9e3779b97f4a7c15ULL;
}

static inline u64 slot_key(const struct slot_table *table, u32 slot)
{
	return __atomic_load_n(&table->keys[slot], __ATOMIC_RELAXED);
}

static inline u32 slot_candidate(u64 hash, u32 attempt)
{
	u32 row = (u32)(hash >> (attempt < SLOTS_PER_ROW ? 51 : 36)) % (N_SLOTS / SLOTS_PER_ROW);

	return row * SLOTS_PER_ROW + attempt % SLOTS_PER_ROW;
}

static inline u32 slot_find(const struct slot_table *table, u64 key)
{
	u64 hash = slot_hash(key);

	for (u32 attempt = 0; attempt < 2 * SLOTS_PER_ROW; attempt += SLOTS_PER_ROW) {
		const u64 *row = &table->keys[slot_candidate(hash, attempt)];

#pragma GCC unroll 8
		for (u32 i = 0; i < SLOTS_PER_ROW; i++)
			if (__atomic_load_n(&row[i], __ATOMIC_RELAXED) == key)
				return (u32)(row - table->keys) + i;
	}
	return NO_SLOT;
}

static inline bool slot_try(struct slot_table *table, u32 slot, u64 key)
{
	u64 vacant = 0;

	return !slot_key(table, slot) &&
	       __atomic_compare_exchange_n(&table->keys[slot], &vacant, key, 0, __ATOMIC_ACQUIRE,
					   __ATOMIC_RELAXED);
}

/* For a key that is not there. */
static inline u32 slot_claim(struct slot_table *table, u64 key)
{
	u64 hash = slot_hash(key);

	for (u32 i = 0; i < 2 * SLOTS_PER_ROW; i++)
		if (slot_try(table, slot_candidate(hash, i), key))
			return slot_candidate(hash, i);
	return NO_SLOT;
}

static inline void slot_release(struct slot_table *table, u32 slot)
{
	__atomic_store_n(&table->keys[slot], 0, __ATOMIC_RELEASE);
}

#endif
