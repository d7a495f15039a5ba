/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a run, gives it its memory, and takes it apart. */
#include "runtime/core/globals/globals.h"
#include "runtime/core/calls/call_stack_state.h"
#include "runtime/core/output/record.h"
#include "runtime/core/globals/reserve.h"
#include "runtime/core/python/python.h"
#include "runtime/core/stacks/stack.h"

/* Unless the console chooses, a ring has its share of RINGS_SIZE, but at most RING_SIZE. */
#define RING_SIZE (2 * MIB)
#define RINGS_SIZE (32 * MIB)

/* Room for the runtime's own messages, however short the script's strings are. */
#define MIN_MESSAGE_SIZE 1024

struct allocation {
	struct allocation *next;
	u64 size;
} CACHE_ALIGNED;

void *sonde_run_alloc(struct sonde_run *run, u64 size, bool zeroed)
{
	u64 total = sizeof(struct allocation) + ROUND_UP(size, CACHE_LINE);
	struct allocation *allocation = host_alloc(total, zeroed);

	if (!allocation)
		return NULL;
	allocation->size = total;
	allocation->next = __atomic_exchange_n(&run->allocations, allocation, __ATOMIC_RELAXED);
	return allocation + 1;
}

static void apply_limits(struct sonde_run *run)
{
	bool timeless = run_flag(run, SONDE_SUPPRESS_TIME_LIMITS);
	u64 wait_us = (u64)(run_limit(run, SONDE_MAXTRYLOCK) * run_limit(run, SONDE_TRYLOCKDELAY));

	run->max_actions = timeless ? S64_MAX : run_limit(run, SONDE_MAXACTION);
	run->few_actions_left = run->max_actions - MANY_ACTIONS;
	run->stack_reserve = (unsigned long)run_limit(run, SONDE_MINSTACKSPACE);
	run->patience_ns = timeless ? U64_MAX : wait_us * 1000;
	run->message_size = (u32)MAX(run_limit(run, SONDE_MAXSTRINGLEN), MIN_MESSAGE_SIZE);
}

static bool create_ring(struct sonde_cpu *cpu, u64 size)
{
	cpu->ring.memory = sonde_run_alloc(cpu->run, size, false);
	if (cpu->ring.memory)
		cpu->ring.size = size;
	return cpu->ring.memory != NULL;
}

/* Only what it takes to obey messages, and to report that there is no memory for the rest. */
static bool create_cpus(struct sonde_run *run)
{
	u64 count = run->n_cpus + 1ULL;

	run->cpus = sonde_run_alloc(run, count * sizeof(*run->cpus), true);
	run->cursors = sonde_run_alloc(run, count * sizeof(*run->cursors), false);
	if (!run->cpus || !run->cursors)
		return false;
	for (u32 i = 0; i < count; i++) {
		struct sonde_cpu *cpu = &run->cpus[i];

		cpu->run = run;
		cpu->own = i == run->n_cpus;
		cpu->busy = !cpu->own;
		cpu->id = cpu->own ? 0 : i;
		cpu->cache.pool = &run->pool;
		cpu->cache.lock_id = LOCK_OWN_CPU + 1 + i;
		cpu->ctx.globals = run->globals;
		cpu->ctx.string_size = (u32)run_limit(run, SONDE_MAXSTRINGLEN);
	}
	return create_ring(own_cpu(run), sonde_ring_size(run, 0));
}

struct sonde_run *sonde_run_create(const struct sonde_script *script, u32 n_cpus)
{
	struct sonde_run *run = host_alloc(sizeof(*run), true);

	if (!run)
		return NULL;
	run->script = script;
	run->handlers = script->handlers;
	run->n_cpus = n_cpus;
	run->grows_in_hits = host_allocates_in_hits();
	sonde_pool_init(&run->pool);
	apply_limits(run);
	run->globals = sonde_run_alloc(run, script->globals_size, true);
	run->total = sonde_run_alloc(run, script->shard_size, true);
	if (!run->globals || !run->total || !create_cpus(run)) {
		sonde_run_destroy(run);
		return NULL;
	}
	sonde_globals_init(run);
	return run;
}

void sonde_run_destroy(struct sonde_run *run)
{
	sonde_run_free_pool(run);
	while (run->allocations) {
		struct allocation *allocation = run->allocations;

		run->allocations = allocation->next;
		host_free(allocation, allocation->size);
	}
	host_free(run, sizeof(*run));
}

static bool prepare_context(struct sonde_cpu *cpu, void *shard)
{
	struct sonde_run *run = cpu->run;

	cpu->ctx.shard = shard;
	cpu->random = run->settings.seed + ((u64)(cpu - run->cpus) << 48);
	cpu->ctx.frames = sonde_run_alloc(run, run->script->frames_size, false);
	cpu->message = sonde_run_alloc(run, run->message_size, false);
	cpu->text.strings = sonde_run_alloc(run, (u64)TEXT_STRINGS * cpu->ctx.string_size, true);
	cpu->stack = sonde_run_alloc(
		run, sonde_stack_memory((u32)run_limit(run, SONDE_MAXBACKTRACE)), false);
	if (run->script->uses & SONDE_USES_CALLS) {
		cpu->told = sonde_run_alloc(run, N_TOLD * sizeof(*cpu->told), true);
		if (!cpu->told)
			return false;
	}
	return shard && cpu->ctx.frames && cpu->stack && cpu->message && cpu->text.strings;
}

static u32 count_online(const struct sonde_run *run)
{
	u32 count = 0;

	for (u32 i = 0; i < run->n_cpus; i++)
		count += host_cpu_is_online(i);
	return count;
}

static u64 ring_size(const struct sonde_cpu *cpu, u32 n_online)
{
	const struct sonde_run *run = cpu->run;
	u64 share = RINGS_SIZE >> (bit_length(2ULL * n_online - 1) - 1);

	if (run->settings.ring_size && !cpu->is_spare)
		return sonde_ring_size(run, run->settings.ring_size);
	if (run_flag(run, SONDE_SILENT_HITS) && !run_limit(run, SONDE_MAXERRORS))
		return cpu->sends_records ? sonde_ring_size(run, 0) :
					    sonde_ring_size_for_errors(run);
	return sonde_ring_size(run, cpu->is_spare ? 0 : MIN(RING_SIZE, share));
}

static bool prepare_cpu(struct sonde_cpu *cpu, u32 n_online)
{
	struct sonde_run *run = cpu->run;
	void *shard = sonde_run_alloc(run, run->script->shard_size, true);

	cpu->load.meters =
		sonde_run_alloc(run, run->script->n_handlers * sizeof(struct meter), true);
	if (!cpu->load.meters || !prepare_context(cpu, shard) ||
	    !sonde_globals_create_shards(run, shard) || !create_ring(cpu, ring_size(cpu, n_online)))
		return false;
	store_release(&cpu->shard, shard);
	cpu->busy = false;
	return true;
}

bool sonde_run_add_cpu(struct sonde_run *run, u32 cpu)
{
	if (!sonde_run_lacks_cpu(run, cpu))
		return true;
	if (!prepare_cpu(&run->cpus[cpu], run->n_ready + 1))
		return false;
	store_relaxed(&run->n_ready, run->n_ready + 1);
	return true;
}

bool sonde_run_lacks_cpu(const struct sonde_run *run, u32 cpu)
{
	return run->has_live_sites && !run->cpus[cpu].shard;
}

static bool prepare_online_cpus(struct sonde_run *run)
{
	u32 n_online = count_online(run);

	for (u32 i = 0; run->has_live_sites && i < run->n_cpus; i++) {
		if (!host_cpu_is_online(i))
			continue;
		if (!prepare_cpu(&run->cpus[i], n_online))
			return false;
		run->n_ready++;
	}
	return true;
}

/* A script may keep a path once for each context that it ran in. */
static bool prepare_paths(struct sonde_run *run)
{
	struct call_stacks *call_stacks = run->call_stacks;

	call_stacks->max_paths = (u32)(run_limit(run, SONDE_MAXMAPENTRIES) / 4) + 1;
	call_stacks->paths_mask =
		(1U << bit_length(3ULL * call_stacks->max_paths / 2 + run->n_cpus)) - 1;
	call_stacks->paths =
		sonde_run_alloc(run, (call_stacks->paths_mask + 1ULL) * sizeof(u64), true);
	return call_stacks->paths;
}

static bool prepare_call_stacks(struct sonde_run *run)
{
	if (!(run->script->uses & SONDE_USES_CALLS))
		return true;
	run->call_stacks = sonde_run_alloc(run, sizeof(*run->call_stacks), true);
	return run->call_stacks &&
	       (!(run->script->uses & SONDE_USES_PRUNING) || prepare_paths(run));
}

static bool has_live_sites(const struct sonde_run *run)
{
	for (u32 i = 0; i < run->n_sites; i++)
		if (!site_is(&run->sites[i], ALONE) && !site_is(&run->sites[i], AN_ADDRESS))
			return true;
	/* A host may tell of the target's images through a CPU. */
	return run->settings.target && run->script->uses & SONDE_USES_PROCESSES;
}

bool sonde_run_prepare(struct sonde_run *run)
{
	run->has_live_sites = has_live_sites(run);
	run->locks = sonde_run_alloc(run, run->script->n_globals * sizeof(*run->locks), true);
	own_cpu(run)->shard = run->total;
	if (!run->locks || !prepare_context(own_cpu(run), run->total) ||
	    !prepare_call_stacks(run) || !python_prepare(run))
		return false;
	sonde_reserve_set_limits(run);
	return sonde_globals_create_maps(run) && prepare_online_cpus(run) &&
	       sonde_reserve_prepare(run);
}
