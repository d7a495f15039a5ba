// SPDX-License-Identifier: GPL-2.0
#include "runtime/core/run/error.h"
#include "runtime/core/globals/globals.h"
#include "runtime/core/globals/reserve.h"
#include "runtime/core/globals/shards.h"

/* The small shards of an array have at most this many steps' worth together, or an element each. */
#define LAST_STEPS 4

static u32 small_count(const struct sonde_run *run, const struct sonde_map *map)
{
	u32 n_cpus = load_relaxed(&run->n_ready);

	return map->step * LAST_STEPS / MAX(n_cpus, LAST_STEPS) ?: 1;
}

/* A table shrinks only when it is empty. This is a guess, unless the shard's lock is held. */
static bool is_large(const struct sonde_run *run, const struct sonde_map *shard)
{
	u32 small = small_count(run, shard);

	return load_relaxed(&shard->count) > small ||
	       load_relaxed(&shard->n_buckets) > MAX(small, SEGMENT_BUCKETS);
}

/* Needs the lock of the shard's CPU, which keeps out the handlers that use the total. */
static bool move_to_total(struct sonde_cpu *cpu, struct sonde_map *shard, u32 count)
{
	struct patience patience = { .ns = cpu->run->patience_ns };

	if (!lock_take(&shard->total->lock, cpu->cache.lock_id, &patience))
		return false;
	sonde_map_drain_oldest(&cpu->ctx, shard, count);
	lock_release(&shard->total->lock);
	/* No handler is to blame if the total is full. */
	if (cpu->ctx.error)
		sonde_handler_failed(cpu);
	return true;
}

void sonde_shard_make_room(struct sonde_cpu *cpu, struct sonde_map *shard)
{
	if (shard->count >= small_count(cpu->run, shard))
		move_to_total(cpu, shard, 1);
}

static bool is_sharded_array(const struct sonde_run *run, u32 index)
{
	return run->script->globals[index].sharded && run->script->globals[index].n_keys;
}

/* Returns a CPU, other than except, whose shard of a global is large; or NULL. */
static struct sonde_cpu *find_large(const struct sonde_run *run, u32 index,
				    const struct sonde_cpu *except)
{
	for (u32 i = 0; is_sharded_array(run, index) && i < run->n_cpus; i++) {
		const struct sonde_map *shard = sonde_global_shard(&run->cpus[i], index);

		if (shard && &run->cpus[i] != except && is_large(run, shard))
			return &run->cpus[i];
	}
	return NULL;
}

static bool has_large(const struct sonde_run *run, const struct sonde_cpu *except)
{
	for (u32 i = 0; i < run->script->n_globals; i++)
		if (find_large(run, i, except))
			return true;
	return false;
}

bool sonde_shards_could_make_room(const struct sonde_cpu *cpu)
{
	return cpu->ctx.shard != cpu->run->total && has_large(cpu->run, cpu);
}

/* One step. Returns false if there was nothing to do, or no lock to do it under. */
static bool shrink_a_shard(struct sonde_cpu *cpu, u32 index)
{
	struct patience patience = { .ns = cpu->run->patience_ns };
	struct sonde_cpu *owner = find_large(cpu->run, index, NULL);
	struct sonde_map *shard;
	bool moved;

	if (!owner || !lock_take(&owner->lock, cpu->cache.lock_id, &patience))
		return false;
	shard = sonde_global_shard(owner, index);
	moved = move_to_total(cpu, shard, shard->step);
	lock_release(&owner->lock);
	return moved;
}

/* A step takes a CPU as a hit does, and so has the same rules. */
static bool begin_step(struct sonde_cpu *cpu, const struct sonde_site *site)
{
	if (!sonde_run_is_live(cpu->run) || cpu->busy)
		return false;
	cpu->busy = true;
	interrupt_fence();
	cpu->ctx.site = site;
	return true;
}

static void end_step(struct sonde_cpu *cpu)
{
	if (cpu->ring.open)
		sonde_records_publish(cpu);
	interrupt_fence();
	cpu->busy = false;
}

static void await_totals(struct sonde_run *run, const struct sonde_handler *handler, bool awaited)
{
	for (u32 i = 0; i < handler->n_totals; i++) {
		struct sonde_map *total;

		if (!is_sharded_array(run, handler->totals[i]))
			continue;
		total = sonde_global_map(run, handler->totals[i]);
		if (load_relaxed(&total->awaited) != awaited)
			store_relaxed(&total->awaited, awaited);
	}
}

bool sonde_hit_is_ready(struct sonde_cpu *cpu, const struct sonde_site *site)
{
	const struct sonde_handler *handler = &cpu->run->handlers[site->handler];
	bool stepped = false;

	if (!handler->n_totals || !begin_step(cpu, site))
		return true;
	for (u32 i = 0; i < handler->n_totals && !stepped; i++)
		stepped = shrink_a_shard(cpu, handler->totals[i]);
	await_totals(cpu->run, handler, stepped);
	end_step(cpu);
	return !stepped;
}

bool sonde_cpu_tidy(struct sonde_cpu *cpu)
{
	struct sonde_run *run = cpu->run;
	bool stepped;

	if (!begin_step(cpu, NULL))
		return false;
	stepped = sonde_maps_sweep(cpu);
	for (u32 i = 0; !stepped && i < run->script->n_globals && memory_is_short(run); i++)
		stepped = shrink_a_shard(cpu, i);
	end_step(cpu);
	return stepped;
}

bool sonde_run_needs_maintenance(const struct sonde_run *run)
{
	return sonde_run_is_live(run) &&
	       (sonde_reserve_is_short(run) || load_relaxed(&run->n_littered) ||
		(memory_is_short(run) && has_large(run, NULL)));
}
