/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The places in Python code that a run has met, in any process. Handlers add to the table without a
 * lock, and nothing is ever taken out. Texts and places are entries, each of which is kept once.
 */
#ifndef SONDE_CORE_PYTHON_PLACES_H
#define SONDE_CORE_PYTHON_PLACES_H

#include "runtime/core/python/python.h"

#define PYTHON_N_SLOTS (1U << 16)
#define PYTHON_POOL_WORDS (1U << 17)
#define PYTHON_N_MEMOS 8192
#define PYTHON_N_HINTS 1024

/* Stands for each frame whose name could not be read or kept. */
#define PYTHON_NAMELESS (PYTHON_ADDRESSES + PYTHON_N_SLOTS)

struct python_places {
	u64 n_words;		     /* of the pool that are taken */
	u32 slots[PYTHON_N_SLOTS];   /* where in the pool an entry's contents start, or 0 */
	u64 memos[PYTHON_N_MEMOS];   /* a slot, below the hash of an instruction at that place */
	u64 threads[PYTHON_N_HINTS]; /* by thread id: where its state was last found */
	u64 pool[PYTHON_POOL_WORDS];
};

/* The text is padded with NULs. Returns its entry, or 0 if there is no room. */
u32 python_keep_text(struct python_places *places, const u64 *words, u32 n_words);
/* Returns its address, or 0 if there is no room. The line is 0 if unknown. */
u64 python_keep_place(struct python_places *places, u32 name, u32 file, u32 line);

/* These spare a frame the search for its line. The first gives 0 if it does not know the hash. */
u64 python_recall_place(struct python_places *places, u64 hash);
void python_remember_place(struct python_places *places, u64 hash, u64 address);

#endif
