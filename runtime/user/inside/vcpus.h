/* SPDX-License-Identifier: GPL-2.0 */
/* Running a handler on a virtual CPU. This is the hot path. */
#ifndef SONDE_USER_INSIDE_VCPUS_H
#define SONDE_USER_INSIDE_VCPUS_H

#include "runtime/core/globals/lock.h"
#include "runtime/user/inside/inside.h"

/* Returns false if the run is over first, or the process cannot map all that is in use. */
bool find_vcpu(struct thread *thread);
void try_to_keep_vcpu(struct thread *thread);

static ALWAYS_INLINE bool try_vcpu(struct thread *thread)
{
	if (thread->keeps_vcpu)
		store_relaxed(&thread->vcpu->taken, thread->tid);
	else if (!lock_word_try(&thread->vcpu->taken, thread->tid))
		return false;
	interrupt_fence();
	thread->has_vcpu = true;
	return true;
}

static ALWAYS_INLINE void leave_vcpu(struct thread *thread)
{
	thread->has_vcpu = false;
	store_release(&thread->vcpu->taken, 0);
}

static ALWAYS_INLINE bool can_go_on(const struct thread *thread)
{
	return !load_relaxed(&sonde_inside_gate.is_held) &&
	       load_acquire(&thread->memory->wanted) <= load_relaxed(&sonde_inside_process.mapped);
}

/* Returns whether an entry handler wants the return. */
static ALWAYS_INLINE bool vcpu_fire(struct thread *thread, const struct sonde_site *site,
				    void *entry, bool at_call)
{
	const struct sonde_hit hit = {
		.site = site,
		.regs = thread->registers,
		.entry = entry,
		.stack_end = (u64)thread - AREA_STACK_SIZE,
	};
	bool completed = false;

	if (!thread->keeps_vcpu && unlikely(!++thread->n_hits))
		try_to_keep_vcpu(thread);
	if (unlikely(!try_vcpu(thread) || !can_go_on(thread)) && !find_vcpu(thread))
		return false;
	if (at_call)
		completed = sonde_hit_entry(thread->vcpu->cpu, &hit);
	else
		sonde_hit(thread->vcpu->cpu, &hit);
	leave_vcpu(thread);
	return completed;
}

#endif
