// SPDX-License-Identifier: GPL-2.0
/*
 * A placement is on the chain of the region that it starts in, and stays there. No hit can wait for
 * another, so each claims a layer and then looks whether it was the only one to do so.
 */
#include "runtime/bpf/inside/stacks/placements.h"

#include "runtime/bpf/inside/hit.h"
#include "runtime/core/stacks/stack.h"

#define REGION_BITS 28
#define MAX_IMAGE_SIZE (16ULL << REGION_BITS)
#define TRIES 3

enum placement_state {
	CLAIMED,
	SETTLED,
	WITHDRAWN,
};

static u32 *chain_of(u64 region)
{
	return &PLACEMENTS->chains[region % N_PLACEMENT_CHAINS];
}

static struct placement *numbered(u32 number)
{
	return number ? &PLACEMENTS->placements[number - 1] : NULL;
}

#define chain_each(at, region)                                                          \
	for (const struct placement *at = numbered(load_acquire(chain_of(region))); at; \
	     at = numbered(at->next))

/* Of those that may reach an address. */
static u64 first_region(u64 address)
{
	u64 largest = load_relaxed(&PLACEMENTS->largest);

	return (address - MIN(address, largest)) >> REGION_BITS;
}

static const struct placement *find_equal(const struct placement *wanted)
{
	chain_each(at,
		   wanted->start >> REGION_BITS) if (at->start == wanted->start &&
						     at->file == wanted->file &&
						     at->end == wanted->end &&
						     at->was_unread == wanted->was_unread &&
						     load_relaxed(&at->state) == SETTLED) return at;
	return NULL;
}

static bool conflict(const struct placement *a, const struct placement *b)
{
	return a->start < b->end && b->start < a->end &&
	       (a->file != b->file || a->origin != b->origin);
}

static u64 layers_taken(const struct placement *wanted)
{
	u64 taken = 0;

	for (u64 i = first_region(wanted->start); i <= wanted->end >> REGION_BITS; i++)
		chain_each(at, i) if (conflict(at, wanted) && load_relaxed(&at->state) != WITHDRAWN)
			taken |= 1ULL << at->layer;
	return taken;
}

static void note_size(u64 size)
{
	u64 largest = load_relaxed(&PLACEMENTS->largest);

	while (largest < size &&
	       !__atomic_compare_exchange_n(&PLACEMENTS->largest, &largest, size, false,
					    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
		;
}

static struct placement *claim(const struct placement *wanted)
{
	u32 *chain = chain_of(wanted->start >> REGION_BITS), number;
	struct placement *new;

	if (load_relaxed(&PLACEMENTS->count) > N_PLACEMENTS)
		return NULL;
	number = __atomic_add_fetch(&PLACEMENTS->count, 1, __ATOMIC_RELAXED);
	if (number == N_PLACEMENTS + 1)
		sonde_run_lose(THE_RUN, SONDE_LOST_IMAGES, 1);
	if (number > N_PLACEMENTS)
		return NULL;
	new = numbered(number);
	*new = *wanted;
	new->state = CLAIMED;
	new->layer = (u8)__builtin_ctzll(~layers_taken(new) | 1ULL << SONDE_MAX_LAYER);
	note_size(new->end - new->start);
	while (!__atomic_compare_exchange_n(chain, &new->next, number, false, __ATOMIC_SEQ_CST,
					    __ATOMIC_RELAXED))
		;
	return new;
}

static OUT_OF_LINE u32 add(const struct placement *wanted)
{
	struct placement *new;

	if (wanted->end - wanted->start > MAX_IMAGE_SIZE)
		return SONDE_MAX_LAYER;
	for (u32 i = 0; i < TRIES && (new = claim(wanted)); i++) {
		if (new->layer == SONDE_MAX_LAYER) {
			sonde_run_lose(THE_RUN, SONDE_LOST_IMAGES, 1);
		} else if (layers_taken(new) >> new->layer & 1) {
			store_relaxed(&new->state, WITHDRAWN);
			continue;
		}
		store_relaxed(&new->state, SETTLED);
		return new->layer;
	}
	return SONDE_MAX_LAYER;
}

u32 place(const struct placement *wanted)
{
	const struct placement *equal = find_equal(wanted);

	return equal ? equal->layer : add(wanted);
}

const struct placement *placement_at(u64 address, u32 layer)
{
	for (u64 i = first_region(address); i <= address >> REGION_BITS; i++)
		chain_each(at, i) if (at->layer == layer &&
				      address - at->start < at->end - at->start &&
				      load_relaxed(&at->state) == SETTLED) return at;
	return NULL;
}
