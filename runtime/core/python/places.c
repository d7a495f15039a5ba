// SPDX-License-Identifier: GPL-2.0
#include "runtime/core/python/places.h"

#include "runtime/core/run/run.h"

#define MAX_PROBES 64
#define NO_SLOT PYTHON_N_SLOTS

/* An entry is a head and its contents. A text's head is the number of its words. */
#define PLACE_WORDS 2
#define PLACE_HEAD (1ULL << 32 | PLACE_WORDS)

bool python_prepare(struct sonde_run *run)
{
	if (!(run->script->uses & SONDE_USES_WALKS))
		return true;
	run->python_places = sonde_run_alloc(run, sizeof(*run->python_places), true);
	return run->python_places;
}

static bool entry_is(const u64 *contents, u64 head, const u64 *words)
{
	if (contents[-1] != head)
		return false;
	for (u32 i = 0; i < (u32)head; i++)
		if (contents[i] != words[i])
			return false;
	return true;
}

static u32 add_entry(struct python_places *places, u64 head, const u64 *words)
{
	u64 start = __atomic_fetch_add(&places->n_words, 1 + (u32)head, __ATOMIC_RELAXED) + 1;

	if (start + (u32)head > PYTHON_POOL_WORDS)
		return 0;
	places->pool[start - 1] = head;
	memcpy(places->pool + start, words, (u32)head * sizeof(u64));
	return (u32)start;
}

static OUT_OF_LINE u32 find_or_add(struct python_places *places, u64 head, const u64 *words)
{
	u64 hash = head;
	u32 own = 0;

	for (u32 i = 0; i < (u32)head; i++)
		hash = scramble(hash ^ words[i]);
	for (u32 i = 0; i < MAX_PROBES; i++) {
		u32 slot = (hash + i) % PYTHON_N_SLOTS, entry = load_acquire(&places->slots[slot]);

		if (!entry) {
			own = own ?: add_entry(places, head, words);
			if (!own)
				break;
			if (__atomic_compare_exchange_n(&places->slots[slot], &entry, own, false,
							__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
				return slot;
		}
		if (entry_is(places->pool + entry, head, words))
			return slot;
	}
	return NO_SLOT;
}

u32 python_keep_text(struct python_places *places, const u64 *words, u32 n_words)
{
	u32 slot = find_or_add(places, n_words, words);

	return slot == NO_SLOT ? 0 : load_relaxed(&places->slots[slot]);
}

u64 python_keep_place(struct python_places *places, u32 name, u32 file, u32 line)
{
	const u64 words[PLACE_WORDS] = { (u64)file << 32 | name, line };
	u32 slot = name && file ? find_or_add(places, PLACE_HEAD, words) : NO_SLOT;

	return slot == NO_SLOT ? 0 : PYTHON_ADDRESSES + slot;
}

u64 python_recall_place(struct python_places *places, u64 hash)
{
	u64 memo = load_acquire(&places->memos[hash % PYTHON_N_MEMOS]);

	return memo && (memo ^ hash) < PYTHON_N_SLOTS ? PYTHON_ADDRESSES + memo % PYTHON_N_SLOTS :
							0;
}

void python_remember_place(struct python_places *places, u64 hash, u64 address)
{
	store_release(&places->memos[hash % PYTHON_N_MEMOS],
		      hash - hash % PYTHON_N_SLOTS + (address - PYTHON_ADDRESSES));
}

void python_locate(struct sonde_ctx *c, u64 address, struct sonde_spot *spot)
{
	const struct python_places *places = cpu_of(c)->run->python_places;
	u64 slot = address - PYTHON_ADDRESSES;
	u32 entry = places && slot < PYTHON_N_SLOTS ? load_acquire(&places->slots[slot]) : 0;

	if (address == PYTHON_NAMELESS) {
		spot->symbol = "[python]";
	} else if (entry && places->pool[entry - 1] == PLACE_HEAD) {
		spot->symbol = (const char *)(places->pool + (u32)places->pool[entry]);
		spot->object = (const char *)(places->pool + (places->pool[entry] >> 32));
		spot->line = (u32)places->pool[entry + 1];
	}
	spot->is_python = spot->symbol;
}
