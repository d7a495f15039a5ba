// SPDX-License-Identifier: GPL-2.0
/*
 * Notes: numbers that a script keeps for each process, under keys, with no lock. That takes a
 * promise which an array does not ask for: one thread at a time changes the note of one key. A
 * program keeps it for the addresses of its memory, since it must know who owns each.
 *
 * The notes of all processes lie in a trie of hashes. A note takes the first vacant slot on its
 * key's path, and never moves. Nodes are never freed, so nothing is left to mend if a thread dies
 * here.
 */
#include "runtime/core/globals/lock.h"
#include "runtime/core/run/run.h"
#include "runtime/user/inside/inside.h"

#define ROOT_BITS 17
#define CHILD_BITS 3
#define N_SLOTS 6
/*
 * Keys that differ in only so many bits start at one node, or at neighbouring ones. So notes of
 * addresses are as kind to the caches as the program's own use of them is.
 */
#define NODE_KEY_BITS 7
#define STRETCH_KEY_BITS (NODE_KEY_BITS + ROOT_BITS)
/* Beside an owner's id: the slot has no key yet. */
#define BEING_FILLED (1U << 31)

struct note_node {
	struct note_node *children;
	u32 owners[N_SLOTS]; /* 0 if vacant */
	u64 keys[N_SLOTS];
	s64 values[N_SLOTS];
};

struct slot {
	struct note_node *node; /* or NULL */
	u32 index;
};

/* The programs choose the keys, and must not be able to make them collide. */
static ALWAYS_INLINE u64 seed_of(struct sonde_ctx *c, u32 owner)
{
	return cpu_of(c)->run->settings.seed + owner * GOLDEN_RATIO;
}

static ALWAYS_INLINE u64 root_index(u64 seed, u64 key)
{
	return (scramble(seed ^ key >> STRETCH_KEY_BITS) + (key >> NODE_KEY_BITS)) %
	       (1U << ROOT_BITS);
}

static ALWAYS_INLINE u64 child_index(u64 *hash, u64 key)
{
	*hash = scramble(*hash ^ key) * GOLDEN_RATIO;
	return *hash >> (64 - CHILD_BITS);
}

static ALWAYS_INLINE struct slot find(struct sonde_ctx *c, const struct thread *thread, u64 key)
{
	struct note_node *node = load_acquire(&thread->shared->notes);
	const u32 owner = thread->pid;
	u64 hash = seed_of(c, owner);

	for (u64 index = root_index(hash, key); node; index = child_index(&hash, key)) {
		node += index;
		for (u32 i = 0; i < N_SLOTS; i++)
			if (load_relaxed(&node->keys[i]) == key &&
			    load_acquire(&node->owners[i]) == owner &&
			    load_relaxed(&node->keys[i]) == key)
				return (struct slot){ node, i };
		node = load_acquire(&node->children);
	}
	return (struct slot){};
}

/* Returns NULL without memory. If two threads come at once, the nodes of one go unused. */
static OUT_OF_LINE struct note_node *add_nodes(struct sonde_ctx *c, struct note_node **link,
					       u32 bits)
{
	const u64 size = sizeof(struct note_node) << bits;
	const u64 used =
		__atomic_add_fetch(&this_thread()->shared->notes_size, size, __ATOMIC_RELAXED);
	struct note_node *nodes, *none = NULL;

	nodes = used / KIB <= (u64)run_limit(cpu_of(c)->run, SONDE_STP_MAXMEMORY) ?
			host_alloc(size, true) :
			NULL;
	if (nodes)
		__atomic_compare_exchange_n(link, &none, nodes, false, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED);
	return load_acquire(link);
}

static bool fill_slot(struct note_node *node, u32 owner, u64 key, s64 value)
{
	for (u32 i = 0; i < N_SLOTS; i++) {
		if (load_relaxed(&node->owners[i]) ||
		    !lock_word_try(&node->owners[i], owner | BEING_FILLED))
			continue;
		store_relaxed(&node->keys[i], key);
		store_relaxed(&node->values[i], value);
		store_release(&node->owners[i], owner);
		return true;
	}
	return false;
}

static void add(struct sonde_ctx *c, const struct thread *thread, u64 key, s64 value)
{
	struct note_node **link = &thread->shared->notes, *nodes;
	u64 hash = seed_of(c, thread->pid), index = root_index(hash, key);

	for (u32 bits = ROOT_BITS; (nodes = load_acquire(link) ?: add_nodes(c, link, bits));
	     bits = CHILD_BITS) {
		if (fill_slot(&nodes[index], thread->pid, key, value))
			return;
		link = &nodes[index].children;
		index = child_index(&hash, key);
	}
	sonde_fail(c, SONDE_ERROR_VALUE, "there is no memory for more notes; raise -DSTP_MAXMEMORY",
		   NULL);
}

static ALWAYS_INLINE bool is_in_process(struct sonde_ctx *c, const struct thread *thread)
{
	if (unlikely(!thread->pid))
		sonde_fail(c, SONDE_ERROR_FAULT, "this probe is not for a probed process", NULL);
	return thread->pid;
}

s64 sonde_p_note(struct sonde_ctx *c, s64 key)
{
	const struct thread *thread = this_thread();
	const struct slot slot = is_in_process(c, thread) ? find(c, thread, key) : (struct slot){};

	return slot.node ? load_relaxed(&slot.node->values[slot.index]) : 0;
}

s64 sonde_p_swap_note(struct sonde_ctx *c, s64 key, s64 value)
{
	const struct thread *thread = this_thread();
	struct slot slot;
	s64 old;

	if (!is_in_process(c, thread))
		return 0;
	slot = find(c, thread, key);
	if (!slot.node) {
		if (value)
			add(c, thread, key, value);
		return 0;
	}
	old = load_relaxed(&slot.node->values[slot.index]);
	if (value)
		store_relaxed(&slot.node->values[slot.index], value);
	else
		store_release(&slot.node->owners[slot.index], 0);
	return old;
}

static void drop(struct note_node *nodes, u32 bits, u32 owner)
{
	for (struct note_node *node = nodes; nodes && node < nodes + (1U << bits); node++) {
		for (u32 i = 0; i < N_SLOTS; i++)
			if ((load_relaxed(&node->owners[i]) & ~BEING_FILLED) == owner)
				store_release(&node->owners[i], 0);
		drop(load_acquire(&node->children), CHILD_BITS, owner);
	}
}

void sonde_p_drop_notes(struct sonde_ctx *c)
{
	const struct thread *thread = this_thread();

	if (is_in_process(c, thread))
		drop(load_acquire(&thread->shared->notes), ROOT_BITS, thread->pid);
}

s64 sonde_p_serial(struct sonde_ctx *c __attribute__((__unused__)))
{
	return (s64)__atomic_add_fetch(&this_thread()->shared->serial, 1, __ATOMIC_RELAXED);
}
