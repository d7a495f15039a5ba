/* SPDX-License-Identifier: GPL-2.0 */
#include "error.h"
#include "globals.h"
#include "stats.h"
#include "table.h"

static void *in_block(void *block, const struct sonde_global *global)
{
	return (char *)block + global->offset;
}

/* Where a global is, or its total. */
static void *home_of(const struct sonde_run *run, const struct sonde_global *global)
{
	return in_block(global->sharded ? run->total : run->globals, global);
}

void sonde_global_set(struct sonde_run *run, const struct sonde_global *global,
		      union sonde_value value)
{
	if (global->type == SONDE_LONG)
		*(s64 *)home_of(run, global) = value.l;
	else if (value.s)
		sonde_string_copy(&own_cpu(run)->ctx, home_of(run, global), value.s);
}

void sonde_globals_init(struct sonde_run *run)
{
	for (u32 i = 0; i < run->script->n_globals; i++) {
		const struct sonde_global *global = &run->script->globals[i];

		if (!global->n_keys && global->type != SONDE_STAT)
			sonde_global_set(run, global, global->initial);
	}
}

static u64 global_need(const struct sonde_run *run, const struct sonde_global *global)
{
	u32 n_caches = run->n_shards + 1;
	u32 copies = global->sharded ? n_caches : 1;

	if (global->n_keys)
		return sonde_map_need(run, global, copies);
	return global->type == SONDE_STAT ? sonde_stat_need(global->shape, copies, n_caches) : 0;
}

u64 sonde_globals_need(const struct sonde_run *run, u64 limit)
{
	u64 need = 0;

	for (u32 i = 0; i < run->script->n_globals && need < limit; i++)
		need += global_need(run, &run->script->globals[i]);
	return MIN(need, limit);
}

static bool create_map(struct sonde_run *run, u32 index, struct sonde_map **place)
{
	*place = sonde_map_create(run, index);
	return *place != NULL;
}

bool sonde_globals_create_maps(struct sonde_run *run)
{
	for (u32 i = 0; i < run->script->n_globals; i++) {
		const struct sonde_global *global = &run->script->globals[i];

		if (!global->n_keys)
			continue;
		if (!create_map(run, i, home_of(run, global)))
			return false;
		for (u32 cpu = 0; global->sharded && cpu < run->n_shards; cpu++)
			if (!create_map(run, i, in_block(run->cpus[cpu].shard, global)))
				return false;
	}
	return true;
}

static void drain_scalar(struct sonde_cpu *cpu, const struct sonde_global *global, void *total,
			 void *shard)
{
	if (global->type == SONDE_STAT) {
		sonde_stat_drain(&cpu->cache, total, shard, global->shape);
	} else {
		*(u64 *)total += *(u64 *)shard;
		*(u64 *)shard = 0;
	}
}

void sonde_global_drain(struct sonde_cpu *cpu, u32 index)
{
	struct sonde_run *run = cpu->run;
	const struct sonde_global *global = &run->script->globals[index];
	void *total = home_of(run, global);

	for (u32 i = 0; i < run->n_shards; i++) {
		void *shard = in_block(run->cpus[i].shard, global);

		if (global->n_keys)
			sonde_map_drain(&cpu->ctx, *(struct sonde_map **)total,
					*(struct sonde_map **)shard);
		else
			drain_scalar(cpu, global, total, shard);
	}
	/* The handler is not to blame, and may well be the one that makes room. */
	if (cpu->ctx.error)
		sonde_handler_failed(cpu);
}
