// SPDX-License-Identifier: GPL-2.0
/*
 * A thread of a program can be killed at any instruction of a handler. What that had done so far
 * stands. The arrays that it could have been changing are rebuilt, and its free blocks are left.
 */
#include "runtime/core/globals/globals.h"
#include "runtime/core/globals/table.h"

static bool is_held_by(const struct lock *lock, const struct sonde_cpu *cpu)
{
	u32 holder = load_acquire(&lock->held);

	return holder == cpu->cache.lock_id || (lock == &cpu->lock && holder == LOCK_OWN_CPU);
}

static void let_go(struct lock *lock, const struct sonde_cpu *cpu)
{
	if (load_relaxed(&lock->claimed) == cpu->cache.lock_id)
		store_release(&lock->claimed, 0);
	if (is_held_by(lock, cpu))
		lock_release(lock);
}

static void recover_pool(struct sonde_cpu *cpu)
{
	struct sonde_run *run = cpu->run;

	memset(cpu->cache.lists, 0, sizeof(cpu->cache.lists));
	if (is_held_by(&run->pool.lock, cpu))
		run->pool.left = 0;
	let_go(&run->pool.lock, cpu);
	for (u32 i = 0; is_held_by(&run->litter_lock, cpu) && i < run->script->n_globals; i++) {
		if (run->script->globals[i].n_keys)
			sonde_global_map(run, i)->litter = NULL;
		store_release(&run->n_littered, 0);
	}
	let_go(&run->litter_lock, cpu);
}

static void recover_array(struct sonde_cpu *cpu, u32 index)
{
	struct sonde_run *run = cpu->run;
	struct sonde_map *total = sonde_global_map(run, index);
	bool has_all_shards = run->script->globals[index].sharded;

	for (u32 i = 0; run->script->globals[index].sharded && i < run->n_cpus; i++) {
		struct sonde_map *shard = sonde_global_shard(&run->cpus[i], index);

		if (!is_held_by(&run->cpus[i].lock, cpu))
			has_all_shards = false;
		else if (shard)
			sonde_map_recover(cpu, shard);
	}
	if (has_all_shards || is_held_by(&total->lock, cpu) || is_held_by(&run->locks[index], cpu))
		sonde_map_recover(cpu, total);
	let_go(&total->lock, cpu);
}

void sonde_cpu_recover(struct sonde_cpu *cpu)
{
	struct sonde_run *run = cpu->run;

	if (!cpu->busy)
		return;
	sonde_run_lose(run, SONDE_LOST_CUT_HITS, 1);
	recover_pool(cpu);
	for (u32 i = 0; i < run->script->n_globals; i++) {
		if (run->script->globals[i].n_keys)
			recover_array(cpu, i);
		let_go(&run->locks[i], cpu);
	}
	for (u32 i = 0; i < run->n_cpus; i++)
		let_go(&run->cpus[i].lock, cpu);
	ring_abandon_batch(&cpu->ring);
	store_release(&cpu->ring.stamping, false);
	cpu->ctx.error = SONDE_OK;
	cpu->ctx.place = 0;
	cpu->calls.count = 0;
	cpu->ctx.locked = false;
	cpu->newest = NULL;
	cpu->ctx.shard = cpu->shard;
	cpu->busy = false;
}
