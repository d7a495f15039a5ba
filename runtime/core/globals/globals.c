/* SPDX-License-Identifier: GPL-2.0 */
#include "runtime/core/run/error.h"
#include "runtime/core/globals/globals.h"
#include "runtime/core/stats/stats.h"
#include "runtime/core/globals/table.h"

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

u64 sonde_global_need(const struct sonde_global *global, u32 n_cpus, u32 string_size)
{
	if (global->n_keys)
		return sonde_map_need(global, n_cpus, string_size);
	if (global->type != SONDE_STAT)
		return 0;
	return sonde_stat_need(global->shape, global->sharded ? n_cpus + 1 : 1, n_cpus + 1);
}

u64 sonde_globals_need(const struct sonde_run *run, u32 n_cpus, u64 limit)
{
	u32 string_size = (u32)run_limit(run, SONDE_MAXSTRINGLEN);
	u64 need = 0;

	for (u32 i = 0; i < run->script->n_globals && need < limit; i++)
		need += sonde_global_need(&run->script->globals[i], n_cpus, string_size);
	return MIN(need, limit);
}

/* No block of a statistic or of an open call is as large as a segment. */
u32 sonde_globals_largest_block(const struct sonde_run *run)
{
	u32 string_size = (u32)run_limit(run, SONDE_MAXSTRINGLEN);
	u32 largest = sizeof(struct segment);

	for (u32 i = 0; i < run->script->n_globals; i++) {
		const struct sonde_global *global = &run->script->globals[i];
		u32 size = global->n_keys ? sonde_map_largest_block(global, string_size) : 0;

		largest = MAX(largest, size);
	}
	return largest;
}

struct sonde_map *sonde_global_map(const struct sonde_run *run, u32 index)
{
	return *(struct sonde_map **)home_of(run, &run->script->globals[index]);
}

struct sonde_map *sonde_global_shard(const struct sonde_cpu *cpu, u32 index)
{
	void *block = load_acquire(&cpu->shard);

	return block ? *(struct sonde_map **)in_block(block, &cpu->run->script->globals[index]) :
		       NULL;
}

static bool create_map(struct sonde_run *run, u32 index, struct sonde_map *total,
		       struct sonde_map **place)
{
	*place = sonde_map_create(run, index, total);
	return *place != NULL;
}

bool sonde_globals_create_maps(struct sonde_run *run)
{
	for (u32 i = 0; i < run->script->n_globals; i++) {
		const struct sonde_global *global = &run->script->globals[i];

		if (global->n_keys && !create_map(run, i, NULL, home_of(run, global)))
			return false;
	}
	return true;
}

bool sonde_globals_create_shards(struct sonde_run *run, void *block)
{
	for (u32 i = 0; i < run->script->n_globals; i++) {
		const struct sonde_global *global = &run->script->globals[i];

		if (global->n_keys && global->sharded &&
		    !create_map(run, i, sonde_global_map(run, i), in_block(block, global)))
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

	for (u32 i = 0; i < run->n_cpus; i++) {
		void *block = load_acquire(&run->cpus[i].shard);

		if (block && global->n_keys)
			sonde_map_drain(&cpu->ctx, *(struct sonde_map **)in_block(block, global));
		else if (block)
			drain_scalar(cpu, global, total, in_block(block, global));
	}
	/* The handler is not to blame, and may well be the one that makes room. */
	if (cpu->ctx.error)
		sonde_handler_failed(cpu);
}
