// SPDX-License-Identifier: GPL-2.0
#include "runtime/core/globals/globals.h"
#include "runtime/core/calls/call_stack_state.h"
#include "runtime/core/globals/reserve.h"
#include "runtime/core/globals/shards.h"
#include "runtime/core/globals/table.h"

#define CHUNK_SIZE (512 * KIB)
/* A chunk holds at least this many of any block, so that little is left over at its end. */
#define BLOCKS_PER_CHUNK 16

/* Each CPU after the second adds this to the limit, for the free blocks that it keeps. */
#define LIMIT_PER_CPU (32 * KIB)
#define RESERVE_PER_CPU (256 * KIB)
/* What CPUs have cut and not used yet must be a small part of the limit. */
#define CUTS_PER_CPU 256
#define MAX_IDLE_BLOCKS (256 * MIB)

/* A script may have this much, however little the machine has left. */
#define SMALL_RESERVE (8 * MIB)

#define RESCUE_SIZE (32 * KIB)
#define SHORT_STRING 16

/* What a hit waits for each new byte, once a half or an eighth of the reserve is left. */
#define LOW_WAIT_NS 50
#define VERY_LOW_WAIT_NS 500
#define MAX_WAIT_NS 5000000
#define LEAST_CUT (2 * KIB)

static u64 minus(u64 a, u64 b)
{
	return a > b ? a - b : 0;
}

/* With what is left over at the ends of chunks. */
static u64 with_waste(const struct reserve *reserve, u64 size)
{
	return size ? size + size / BLOCKS_PER_CHUNK + reserve->largest_block : 0;
}

/* The reserve for hits that add a few elements each. */
static u64 steady_reserve(const struct sonde_run *run)
{
	const struct reserve *reserve = &run->reserve;
	u64 size = reserve->steady + minus(load_relaxed(&run->n_ready), 2) * RESERVE_PER_CPU;
	u64 room = minus(reserve->most, load_relaxed(&run->pool.in_use));

	room = MIN(room, sonde_pool_room(&run->pool));
	return MIN(size, room);
}

static u64 burst_reserve(const struct sonde_run *run)
{
	u64 room = minus(run->reserve.most, load_relaxed(&run->pool.cut));
	u64 size = load_relaxed(&run->reserve.burst);

	return MIN(size, room);
}

static u64 spare(const struct sonde_run *run)
{
	return load_relaxed(&run->pool.spare);
}

static bool lacks(const struct sonde_run *run, u64 size)
{
	return spare(run) < with_waste(&run->reserve, size);
}

bool sonde_reserve_is_short(const struct sonde_run *run)
{
	return !run->grows_in_hits &&
	       (lacks(run, steady_reserve(run)) || lacks(run, burst_reserve(run)));
}

static bool add_chunk(struct sonde_run *run, u64 size)
{
	char *memory = host_alloc(size, false);
	struct chunk *chunk = memory ? sonde_run_alloc(run, sizeof(*chunk), false) : NULL;

	if (!chunk) {
		if (memory)
			host_free(memory, size);
		return false;
	}
	*chunk = (struct chunk){ .memory = memory, .size = size };
	sonde_pool_add_chunk(&run->pool, chunk);
	return true;
}

static bool top_up_steady(struct sonde_run *run)
{
	struct reserve *reserve = &run->reserve;
	u64 held = load_relaxed(&run->pool.cut) + spare(run);
	bool is_small = held < MIN(reserve->steady, SMALL_RESERVE);
	bool added = (is_small || host_spare_memory() >= reserve->chunk_size) &&
		     add_chunk(run, reserve->chunk_size);

	if (load_relaxed(&reserve->refused) == added)
		store_relaxed(&reserve->refused, !added);
	return added;
}

/* What may never be used gets half of what the machine can spare, and is not asked for again. */
static bool top_up_burst(struct sonde_run *run)
{
	if (host_spare_memory() > spare(run) && add_chunk(run, run->reserve.chunk_size))
		return true;
	store_relaxed(&run->reserve.burst, 0);
	return false;
}

bool sonde_run_top_up(struct sonde_run *run)
{
	if (run->grows_in_hits)
		return false;
	if (lacks(run, steady_reserve(run)))
		return top_up_steady(run);
	return lacks(run, burst_reserve(run)) && top_up_burst(run);
}

bool sonde_run_fix_pool(struct sonde_run *run, void *memory, u64 size)
{
	struct chunk *chunk = sonde_run_alloc(run, sizeof(*chunk), false);
	struct pool *pool = &run->pool;

	if (!chunk)
		return false;
	*chunk = (struct chunk){ .memory = memory, .size = size };
	sonde_pool_add_chunk(pool, chunk);
	/* Each cut may leave the rest of a cache line. */
	pool->most_cut = MIN(pool->most_cut, size - size / (LEAST_CUT / CACHE_LINE));
	pool->limit = MIN(pool->limit, pool->most_cut);
	pool->is_fixed = true;
	run->reserve.steady = run->reserve.burst = 0;
	run->grows_in_hits = false;
	return true;
}

static u64 free_chunk(struct chunk *chunk)
{
	char *memory = __atomic_exchange_n(&chunk->memory, NULL, __ATOMIC_RELAXED);

	if (!memory)
		return 0;
	host_free(memory, chunk->size);
	return chunk->size;
}

u64 sonde_run_shrink(struct sonde_run *run)
{
	struct chunk *chunk;
	u64 freed = 0;

	store_relaxed(&run->reserve.burst, 0);
	while (!lacks(run, steady_reserve(run) + run->reserve.chunk_size) &&
	       (chunk = sonde_pool_take_chunk(&run->pool))) {
		__atomic_fetch_sub(&run->pool.spare, chunk->size, __ATOMIC_RELAXED);
		freed += free_chunk(chunk);
	}
	return freed;
}

u64 sonde_run_free_pool(struct sonde_run *run)
{
	struct chunk *chunk = &run->pool.head;
	u64 freed = 0;

	while ((chunk = load_acquire(&chunk->next)))
		freed += free_chunk(chunk);
	return freed;
}

bool sonde_run_give_up(struct sonde_run *run, u64 least)
{
	/* A host ends open calls outside any hit, even once the run has stopped. */
	if (run->call_stacks || load_relaxed(&run->pool.cut) < least)
		return false;
	store_relaxed(&run->gave_up, true);
	run_stop(run);
	return true;
}

bool sonde_run_has_pool(const struct sonde_run *run)
{
	return run->has_live_sites && run->reserve.most;
}

static u64 calls_need(const struct sonde_run *run, u32 n_cpus)
{
	if (!run->call_stacks)
		return 0;
	return sonde_pool_need(sizeof(struct open_call), MAX_OPEN_CALLS, n_cpus + 1);
}

static u64 burst_need(const struct sonde_run *run)
{
	u32 string_size = (u32)run_limit(run, SONDE_MAXSTRINGLEN);
	u64 need = 0;

	for (u32 i = 0; i < run->script->n_globals && need < run->pool.limit; i++) {
		const struct sonde_global *global = &run->script->globals[i];

		if (global->bursts)
			need += sonde_global_need(global, run->n_ready, string_size);
		else if (run->n_ready == 1)
			need += sonde_global_need(global, 0, SHORT_STRING);
	}
	return run->n_ready == 1 ? need + calls_need(run, 1) : need;
}

static u32 possible_cpus(const struct sonde_run *run)
{
	return run->has_live_sites ? run->n_cpus : 0;
}

void sonde_reserve_set_limits(struct sonde_run *run)
{
	u32 n_cpus = possible_cpus(run);
	struct pool *pool = &run->pool;

	pool->patience_ns = run->patience_ns;
	pool->limit = (u64)run_limit(run, SONDE_STP_MAXMEMORY) * KIB +
		      minus(n_cpus, 2) * LIMIT_PER_CPU + calls_need(run, n_cpus);
	pool->cut_size = MIN(pool->limit / (n_cpus + 1) / CUTS_PER_CPU, POOL_MAX_CUT);
	pool->most_cut = pool->limit + MIN(pool->limit, MAX_IDLE_BLOCKS);
}

static bool prepare_rescue(struct sonde_run *run)
{
	struct pool *pool = &run->pool;

	pool->rescue_size = MIN(RESCUE_SIZE, run->reserve.most);
	pool->rescue = sonde_run_alloc(run, pool->rescue_size, false);
	return pool->rescue;
}

bool sonde_reserve_prepare(struct sonde_run *run)
{
	u32 n_cpus = possible_cpus(run);
	struct reserve *reserve = &run->reserve;
	const struct pool *pool = &run->pool;
	u64 need = sonde_globals_need(run, n_cpus, pool->limit) + calls_need(run, n_cpus);
	u64 least;

	reserve->most = MIN(need, pool->limit);
	if (!need)
		return true;
	reserve->largest_block = sonde_pool_block_size(sonde_globals_largest_block(run));
	reserve->chunk_size = MAX(CHUNK_SIZE, BLOCKS_PER_CHUNK * reserve->largest_block);
	reserve->steady = MAX((u64)run_limit(run, SONDE_STP_RESERVE) * KIB, reserve->chunk_size);
	reserve->chunk_size =
		MIN(reserve->chunk_size, ROUND_UP(with_waste(reserve, reserve->most), CACHE_LINE));
	reserve->burst = burst_need(run);
	if (run->has_live_sites && !prepare_rescue(run))
		return false;
	/* A handler of the run's own thread gets its memory as it goes. */
	if (!run->has_live_sites || run->grows_in_hits)
		return true;
	least = MIN(reserve->steady, reserve->most);
	if (least > SMALL_RESERVE && least > host_spare_memory())
		return false;
	while (sonde_run_top_up(run))
		;
	return spare(run) >= least;
}

/* What to wait for each byte, for a top-up or for other CPUs' shards to be added up. */
static u64 wait_per_byte(struct sonde_cpu *cpu)
{
	struct sonde_run *run = cpu->run;
	u64 room = sonde_pool_room(&run->pool);

	if (room < run->pool.limit / 16 && sonde_shards_could_make_room(cpu))
		return room < run->pool.limit / 64 ? VERY_LOW_WAIT_NS : LOW_WAIT_NS;
	if (run->grows_in_hits || load_relaxed(&run->reserve.refused) ||
	    spare(run) >= steady_reserve(run) / 2)
		return 0;
	return spare(run) < steady_reserve(run) / 8 ? VERY_LOW_WAIT_NS : LOW_WAIT_NS;
}

/* The wait is short, since whoever is to help may first need this CPU, or a lock that it holds. */
static void slow_down(struct sonde_cpu *cpu, u32 size)
{
	u64 ns = wait_per_byte(cpu) * MAX(size, MAX(cpu->run->pool.cut_size, LEAST_CUT));
	struct patience patience = { .ns = MIN(ns, MAX_WAIT_NS) };

	while (ns && !sonde_out_of_patience(&patience))
		host_relax();
}

static enum sonde_error shortage(const struct sonde_run *run, u32 size)
{
	if (sonde_pool_room(&run->pool) < sonde_pool_block_size(size))
		return SONDE_ERROR_MEMORY;
	return load_relaxed(&run->reserve.refused) ? SONDE_ERROR_MACHINE_MEMORY :
						     SONDE_ERROR_RESERVE;
}

void *sonde_alloc_slowly(struct sonde_cpu *cpu, u32 size)
{
	struct sonde_run *run = cpu->run;
	bool may_sleep = cpu->own || run->grows_in_hits;
	bool more = true;

	if (!cpu->own)
		slow_down(cpu, size);
	while (more) {
		void *block;

		more = sonde_maps_sweep(cpu);
		block = sonde_pool_alloc(&cpu->cache, size);
		if (!block) {
			sonde_pool_cut(&cpu->cache, size);
			block = sonde_pool_alloc(&cpu->cache, size);
		}
		if (block)
			return block;
		if (!more && may_sleep && shortage(run, size) != SONDE_ERROR_MEMORY)
			more = top_up_steady(run);
	}
	cpu->shortage = shortage(run, size);
	return NULL;
}
