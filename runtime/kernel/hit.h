/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The way from an event into core. Handlers run with interrupts off: an interrupt's hit can then
 * neither be skipped for the one that it interrupted, nor wait for a lock which that one holds.
 */
#ifndef SONDE_KERNEL_HIT_H
#define SONDE_KERNEL_HIT_H

#include <linux/irqflags.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>

#include "runtime/core/core.h"
#include "runtime/kernel/sources/source.h"
#include "runtime/kernel/cpu/code.h"

DECLARE_PER_CPU(struct sonde_cpu *, hit_cpus);

/* Interrupts must be off. */
static __always_inline struct sonde_cpu *hit_cpu(void)
{
	return __this_cpu_read(hit_cpus);
}

/*
 * Kernel probes can fire where RCU is not watching, and nothing would keep what a handler uses from
 * being freed. Of the code that can be probed only the idle loop does that, which is quick to tell.
 */
static __always_inline bool hit_is_allowed(void)
{
	if (likely(current->pid && !is_idle_task(current)) || rcu_is_watching())
		return true;
	sonde_run_lose(armed_run, SONDE_LOST_CONTEXT, 1);
	return false;
}

/* The task that a hit is about. One that begins is not running yet, or may be asleep. */
static __always_inline struct task_struct *hit_task(const struct sonde_ctx *c)
{
	return unlikely(site_is(c->site, GIVEN_TASK)) ? c->entry : current;
}

/* Returns what hit_end() needs. Between the two, set the site and call core. */
static __always_inline unsigned long hit_begin(struct sonde_hit *hit, struct pt_regs *regs)
{
	unsigned long flags;

	local_irq_save(flags);
	hit->regs = regs;
	hit->entry = NULL;
	hit->stack_end = cpu_stack_end();
	return flags;
}

static __always_inline void hit_end(unsigned long flags)
{
	local_irq_restore(flags);
}

static __always_inline void hit_site(const struct sonde_site *site, struct pt_regs *regs,
				     void *data)
{
	struct sonde_hit hit = { .site = site };
	unsigned long flags = hit_begin(&hit, regs);

	hit.entry = data;
	sonde_hit(hit_cpu(), &hit);
	hit_end(flags);
}

#endif
