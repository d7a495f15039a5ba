// SPDX-License-Identifier: GPL-2.0
#include <linux/hashtable.h>
#include <linux/rbtree_latch.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "runtime/core/search.h"
#include "runtime/kernel/stacks/images.h"
#include "runtime/kernel/stacks/mappings.h"
#include "runtime/kernel/sources/waiting.h"

/* Of those that no process has any more. */
#define MAX_KEPT (256 * 1024)

/* Processes that have one image at one address share this. */
struct placement {
	struct sonde_mapping mapping;
	u64 start, end;
	u32 n_users;
	bool seen;
	struct latch_tree_node node; /* in its layer, unless that is SONDE_MAX_LAYER */
	struct rcu_head rcu;
};

struct layout {
	struct hlist_node node;
	pid_t tgid;
	const struct mm_struct *mm;
	u64 serial;
	struct rcu_head rcu;
	u32 count;
	struct placement *placements[];
};

/* Handlers read under RCU. */
static DEFINE_RAW_SPINLOCK(mappings_lock);
static DEFINE_HASHTABLE(layouts, 10);
/* No two placements in a layer overlap. */
static struct latch_tree_root layers[SONDE_MAX_LAYER];
static u32 n_kept;

struct extent {
	u64 start, end;
};

static __always_inline struct placement *placement_of(struct latch_tree_node *node)
{
	return node ? container_of(node, struct placement, node) : NULL;
}

static __always_inline bool is_before(struct latch_tree_node *a, struct latch_tree_node *b)
{
	return placement_of(a)->start < placement_of(b)->start;
}

static __always_inline int compare_extent(void *key, struct latch_tree_node *node)
{
	const struct extent *extent = key;

	if (extent->end <= placement_of(node)->start)
		return -1;
	return extent->start >= placement_of(node)->end;
}

static const struct latch_tree_ops layer_ops = { .less = is_before, .comp = compare_extent };

static struct placement *overlap_in(u32 layer, u64 start, u64 end)
{
	struct extent extent = { start, end };

	return placement_of(latch_tree_find(&extent, &layers[layer], &layer_ops));
}

static struct layout *find_layout(pid_t tgid)
{
	struct layout *layout;

	hash_for_each_possible_rcu_notrace(layouts, layout, node, tgid)
		if (layout->tgid == tgid)
			break;
	return layout;
}

/* Returns the new placement, or an equal one that takes its place. */
static struct placement *adopt(struct placement *new)
{
	u32 free = SONDE_MAX_LAYER;

	for (u32 layer = 0; layer < SONDE_MAX_LAYER; layer++) {
		struct placement *old = overlap_in(layer, new->start, new->end);

		if (!old) {
			free = min(free, layer);
		} else if (old->mapping.image == new->mapping.image && old->start == new->start) {
			n_kept -= !old->n_users++;
			if (new->seen)
				WRITE_ONCE(old->seen, true);
			kfree_rcu(new, rcu);
			return old;
		}
	}
	new->mapping.layer = free;
	new->n_users = 1;
	if (free < SONDE_MAX_LAYER)
		latch_tree_insert(&new->node, &layers[free], &layer_ops);
	return new;
}

static void release(struct placement *placement)
{
	u32 layer = placement->mapping.layer;

	if (--placement->n_users)
		return;
	if (READ_ONCE(placement->seen)) {
		if (layer < SONDE_MAX_LAYER && n_kept < MAX_KEPT) {
			n_kept++;
			return;
		}
		images_lose();
	}
	if (layer < SONDE_MAX_LAYER)
		latch_tree_erase(&placement->node, &layers[layer], &layer_ops);
	kfree_rcu(placement, rcu);
}

static void drop_layout(struct layout *layout)
{
	hash_del_rcu(&layout->node);
	for (u32 i = 0; i < layout->count; i++)
		release(layout->placements[i]);
	kfree_rcu(layout, rcu);
}

static struct placement *create_placement(const struct sonde_mapping *mapping, bool seen)
{
	struct placement *placement = kzalloc(sizeof(*placement), GFP_KERNEL | __GFP_NOWARN);

	if (!placement) {
		images_lose();
		return NULL;
	}
	placement->mapping = *mapping;
	placement->start = mapping->bias + mapping->image->start;
	placement->end = mapping->bias + mapping->image->end;
	placement->seen = seen;
	return placement;
}

/* Leaves out an image that overlaps the one before, as further parts of that one's code do. */
static struct layout *create_layout(const struct process_mappings *process)
{
	struct layout *layout =
		kmalloc(struct_size(layout, placements, process->count), GFP_KERNEL | __GFP_NOWARN);
	u64 end = 0;

	if (!layout)
		return NULL;
	*layout = (struct layout){ .tgid = process->tgid,
				   .mm = process->mm,
				   .serial = process->serial };
	for (u32 i = 0; i < process->count; i++) {
		struct placement *new = create_placement(&process->mappings[i], process->keep);

		if (new &&end <= new->start &&new->start < new->end &&new->end <= TASK_SIZE_MAX) {
			layout->placements[layout->count++] = new;
			end = new->end;
		} else {
			kfree(new);
		}
	}
	return layout;
}

void mappings_set(const struct process_mappings *process)
{
	struct layout *new = create_layout(process), *old;

	if (!new) {
		images_lose();
		return;
	}
	raw_spin_lock(&mappings_lock);
	for (u32 i = 0; i < new->count; i++)
		new->placements[i] = adopt(new->placements[i]);
	old = find_layout(process->tgid);
	hash_add_rcu(layouts, &new->node, new->tgid);
	if (old)
		drop_layout(old->serial < new->serial ? old : new);
	raw_spin_unlock(&mappings_lock);
}

void mappings_forget(pid_t tgid)
{
	struct layout *layout;

	raw_spin_lock(&mappings_lock);
	layout = find_layout(tgid);
	if (layout)
		drop_layout(layout);
	raw_spin_unlock(&mappings_lock);
}

void mappings_destroy(void)
{
	struct placement *placement, *following;
	struct hlist_node *next;
	struct layout *layout;
	size_t bucket;

	hash_for_each_safe(layouts, bucket, next, layout, node)
		drop_layout(layout);
	for (u32 layer = 0; layer < SONDE_MAX_LAYER; layer++)
		rbtree_postorder_for_each_entry_safe(placement, following, &layers[layer].tree[0],
						     node.node[0])
			kfree(placement);
}

static struct placement *find_in_current(u64 address)
{
	const struct layout *layout = find_layout(stack_task()->tgid);
	u32 count = layout && layout->mm == current->mm ? layout->count : 0;
	u32 at = COUNT_PASSING(i, count, layout->placements[i]->end <= address);

	return at < count && layout->placements[at]->start <= address ? layout->placements[at] :
									NULL;
}

static struct placement *find_seen(u64 address, u32 layer)
{
	struct placement *placement = overlap_in(layer, address, address + 1);

	return placement && READ_ONCE(placement->seen) ? placement : NULL;
}

static bool hand_out(struct placement *placement, struct sonde_mapping *mapping)
{
	if (!placement)
		return false;
	if (!READ_ONCE(placement->seen))
		WRITE_ONCE(placement->seen, true);
	*mapping = placement->mapping;
	return true;
}

bool host_find_mapping(u64 address, struct sonde_mapping *mapping)
{
	bool found;

	rcu_read_lock_sched_notrace();
	found = hand_out(find_in_current(address), mapping);
	rcu_read_unlock_sched_notrace();
	return found;
}

bool host_recall_mapping(u64 address, u32 layer, struct sonde_mapping *mapping)
{
	bool found;

	rcu_read_lock_sched_notrace();
	found = hand_out(find_seen(address, layer), mapping);
	rcu_read_unlock_sched_notrace();
	return found;
}
