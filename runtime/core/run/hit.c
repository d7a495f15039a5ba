/* SPDX-License-Identifier: GPL-2.0 */
/* One hit, from the event to the release of its locks. This is the hot path. */
#include "runtime/core/run/error.h"
#include "runtime/core/globals/globals.h"

/* The locks of a handler, in the order in which they are taken. */
static u32 count_cpu_locks(const struct sonde_cpu *cpu)
{
	if (cpu->handler->cpu_locks == SONDE_LOCK_ALL_CPUS)
		return cpu->run->n_cpus;
	return cpu->handler->cpu_locks == SONDE_LOCK_OWN_CPU;
}

static u32 count_locks(const struct sonde_cpu *cpu)
{
	return cpu->own ? 0 : count_cpu_locks(cpu) + cpu->handler->n_locks;
}

static struct lock *nth_lock(struct sonde_cpu *cpu, u32 n)
{
	u32 n_cpu_locks = count_cpu_locks(cpu);

	if (n >= n_cpu_locks)
		return &cpu->run->locks[cpu->handler->locks[n - n_cpu_locks]];
	if (cpu->handler->cpu_locks == SONDE_LOCK_OWN_CPU)
		return &cpu->lock;
	return &cpu->run->cpus[n].lock;
}

static void release_locks(struct sonde_cpu *cpu, u32 count)
{
	while (count--)
		lock_release(nth_lock(cpu, count));
}

static OUT_OF_LINE void lock_all(struct sonde_cpu *cpu)
{
	const struct sonde_handler *handler = cpu->handler;
	struct patience patience = { .ns = cpu->run->patience_ns };
	u32 count = count_locks(cpu);

	for (u32 i = 0; i < count; i++) {
		if (!lock_take(nth_lock(cpu, i), cpu->cache.lock_id, &patience)) {
			release_locks(cpu, i);
			sonde_raise(&cpu->ctx, SONDE_ERROR_SKIPPED);
			return;
		}
	}
	cpu->ctx.locked = true;
	if (host_adds_up_shards() && (cpu->own || handler->cpu_locks == SONDE_LOCK_ALL_CPUS)) {
		cpu->ctx.shard = cpu->run->total;
		for (u32 i = 0; i < handler->n_totals; i++)
			sonde_global_drain(cpu, handler->totals[i]);
	}
}

static OUT_OF_LINE void unlock_all(struct sonde_cpu *cpu)
{
	release_locks(cpu, count_locks(cpu));
	cpu->ctx.shard = cpu->shard;
}

static ALWAYS_INLINE bool needs_only_own_lock(const struct sonde_handler *handler)
{
	return handler->cpu_locks == SONDE_LOCK_OWN_CPU && !handler->n_locks;
}

void sonde_lock(struct sonde_ctx *c)
{
	struct sonde_cpu *cpu = cpu_of(c);

	if (unlikely(c->locked))
		return;
	if (likely(needs_only_own_lock(cpu->handler) && lock_try(&cpu->lock, LOCK_OWN_CPU)))
		c->locked = true;
	else
		lock_all(cpu);
}

static ALWAYS_INLINE void unlock(struct sonde_cpu *cpu)
{
	if (!cpu->ctx.locked)
		return;
	cpu->ctx.locked = false;
	cpu->newest = NULL;
	if (likely(needs_only_own_lock(cpu->handler)))
		lock_release(&cpu->lock);
	else
		unlock_all(cpu);
}

/* Records are stamped under the handler's locks, so they come in the order of its effects. */
static ALWAYS_INLINE bool end_handler(struct sonde_cpu *cpu)
{
	bool completed = true;

	if (unlikely(cpu->ctx.error)) {
		sonde_handler_failed(cpu);
		completed = false;
	}
	if (unlikely(cpu->ring.open))
		sonde_records_publish(cpu);
	unlock(cpu);
	return completed;
}

bool sonde_handler_end(struct sonde_cpu *cpu)
{
	return end_handler(cpu);
}

static ALWAYS_INLINE bool run_handler(struct sonde_cpu *cpu)
{
	cpu->ctx.depth = 0;
	text_reset(&cpu->text);
	cpu->handler->run(&cpu->ctx);
	return end_handler(cpu);
}

static OUT_OF_LINE bool run_timed(struct sonde_cpu *cpu, struct meter *meter)
{
	struct stopwatch watch;
	bool timed = sonde_overload_start(cpu, meter, &watch);
	bool completed = run_handler(cpu);

	if (timed)
		sonde_overload_stop(cpu, meter, &watch);
	return completed;
}

static ALWAYS_INLINE bool is_free(struct sonde_cpu *cpu)
{
	if (likely(!cpu->busy))
		return true;
	sonde_lose(&cpu->ctx, SONDE_LOST_REENTRY);
	return false;
}

static ALWAYS_INLINE bool has_stack(struct sonde_run *run, unsigned long floor)
{
	if (likely((unsigned long)__builtin_frame_address(0) >= floor))
		return true;
	sonde_run_lose(run, SONDE_LOST_STACK, 1);
	return false;
}

static ALWAYS_INLINE bool run_hit(struct sonde_cpu *cpu, const struct sonde_hit *hit, bool at_entry)
{
	u32 handler = at_entry ? hit->site->entry_handler : hit->site->handler;
	struct sonde_run *run = cpu->run;
	struct sonde_ctx *c = &cpu->ctx;
	unsigned long stack_floor = hit->stack_end + run->stack_reserve;
	struct meter *meter;
	bool completed;

	if (unlikely(load_acquire(&run->state) != RUN_LIVE))
		return false;
	if (!is_free(cpu) || !has_stack(run, stack_floor))
		return false;
	cpu->busy = true;
	interrupt_fence();

	c->site = hit->site;
	c->regs = hit->regs;
	c->entry = hit->entry;
	c->stack_floor = stack_floor;
	if (at_entry)
		cpu->skips_return = false;
	c->actions = run->max_actions;
	cpu->handler = &run->handlers[handler];
	meter = &cpu->load.meters[handler];
	if (unlikely(--meter->countdown < 0))
		completed = run_timed(cpu, meter);
	else
		completed = run_handler(cpu);
	if (unlikely(c->actions < cpu->run->few_actions_left))
		sonde_overload_watch(cpu);
	if (at_entry && cpu->skips_return)
		completed = false;

	interrupt_fence();
	cpu->busy = false;
	return completed;
}

void sonde_hit_site(struct sonde_cpu *cpu, const struct sonde_site *site, void *regs, void *entry,
		    unsigned long stack_end)
{
	run_hit(cpu, &(struct sonde_hit){ site, regs, entry, stack_end }, false);
}

bool sonde_hit_site_entry(struct sonde_cpu *cpu, const struct sonde_site *site, void *regs,
			  void *entry, unsigned long stack_end)
{
	return site->entry_handler == SONDE_NO_HANDLER ||
	       run_hit(cpu, &(struct sonde_hit){ site, regs, entry, stack_end }, true);
}

bool sonde_hit_could_run(struct sonde_cpu *cpu, unsigned long stack_end)
{
	return is_free(cpu) && has_stack(cpu->run, stack_end + cpu->run->stack_reserve);
}

const struct sonde_site *sonde_cpu_site(const struct sonde_cpu *cpu)
{
	return cpu && cpu->busy ? cpu->ctx.site : NULL;
}

bool sonde_hit_withdraw(struct sonde_ctx *c)
{
	struct sonde_cpu *cpu = cpu_of(c);

	if (c->error || c->locked || !sonde_run_is_live(cpu->run) ||
	    cpu->run->script->uses & (SONDE_GURU | SONDE_USES_CALLS))
		return false;
	ring_abandon_batch(&cpu->ring);
	sonde_raise(c, SONDE_ERROR_ABORT);
	return true;
}

void sonde_p_skip_return(struct sonde_ctx *c)
{
	cpu_of(c)->skips_return = true;
}

void sonde_hit_own(struct sonde_run *run, const struct sonde_site *site)
{
	struct sonde_cpu *cpu = own_cpu(run);
	struct sonde_ctx *c = &cpu->ctx;
	unsigned long stack_end = host_stack_end();

	c->site = site;
	c->stack_floor = stack_end + run->stack_reserve;
	c->actions = run_flag(run, SONDE_SUPPRESS_TIME_LIMITS) ?
			     S64_MAX :
			     run_limit(run, SONDE_MAXACTION_INTERRUPTIBLE);
	cpu->handler = &run->handlers[site->handler];
	run_handler(cpu);
}
