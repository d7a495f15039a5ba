// SPDX-License-Identifier: GPL-2.0
/*
 * A thread runs handlers on a virtual CPU, and waits there for others' locks. The shared memory
 * grows meanwhile: none of a new part is used until each thread that holds a virtual CPU is known
 * to have mapped it.
 */
#include <linux/futex.h>

#include "runtime/user/inside/vcpus.h"

#define SPINS_PER_YIELD 128
#define DRAIN_NS 100000
#define LEAST_GROWTH (256 * KIB)
#define GROWTH_PATIENCE_NS (10 * SONDE_SECOND)

bool tracer_is_gone(void)
{
	const u32 *tracer = load_relaxed(&sonde_inside_gate.tracer);

	return !tracer || load_relaxed(tracer) & FUTEX_OWNER_DIED;
}

bool keep_pace(struct thread *thread)
{
	u64 wanted = load_acquire(&thread->memory->wanted);

	if (unlikely(load_relaxed(&sonde_inside_process.mapped) < wanted) &&
	    ask_tracer(thread, REQUEST_MAP_SHARED, 0, 0, 0))
		return false;
	if (thread->has_vcpu && unlikely(thread->vcpu->mapped != wanted))
		store_release(&thread->vcpu->mapped, wanted);
	return true;
}

/* The holder of a lock may have been preempted, or be waiting for us to map more. */
void host_relax(void)
{
	struct thread *thread = this_thread();

	if (++thread->spins % SPINS_PER_YIELD) {
		cpu_pause();
		return;
	}
	if (thread->while_waiting)
		thread->while_waiting();
	if (!thread->remote)
		keep_pace(thread);
	if (thread->remote || may(MAY_YIELD))
		sonde_inside_syscall(__NR_sched_yield, 0, 0, 0, 0, 0);
}

OUT_OF_LINE bool find_vcpu(struct thread *thread)
{
	struct inside_run *shared = thread->shared;

	if (thread->has_vcpu)
		leave_vcpu(thread);
	while (sonde_run_is_live(shared->run) && !tracer_is_gone()) {
		if (!keep_pace(thread)) {
			sonde_run_lose(shared->run, SONDE_LOST_STRAYS, 1);
			return false;
		}
		if (!load_relaxed(&thread->vcpu->taken) && can_go_on(thread) && try_vcpu(thread)) {
			if (can_go_on(thread))
				return true;
			leave_vcpu(thread);
		}
		if (!thread->keeps_vcpu &&
		    ++thread->vcpu == shared->vcpus + count_lent_vcpus(shared))
			thread->vcpu = shared->vcpus;
		host_relax();
	}
	return false;
}

OUT_OF_LINE void try_to_keep_vcpu(struct thread *thread)
{
	struct inside_run *shared = thread->shared;

	for (u32 i = count_lent_vcpus(shared); i < shared->n_vcpus && !thread->keeps_vcpu; i++) {
		struct vcpu *vcpu = &shared->vcpus[i];

		if (load_relaxed(&vcpu->keeper) || !lock_word_try(&vcpu->keeper, thread->tid))
			continue;
		thread->vcpu = vcpu;
		thread->keeps_vcpu = true;
	}
}

/*
 * A thread takes the virtual CPU that it keeps with no barrier, so its store may lag behind its
 * look at the size. A system call could force the store out, but a hit may be allowed none. The
 * lag is of nanoseconds.
 */
static void let_stores_drain(void)
{
	const u64 start = host_now_ns();

	while (host_now_ns() - start < DRAIN_NS)
		cpu_pause();
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the exchange writes it */
static void raise_to(u64 *word, u64 least)
{
	u64 now = load_relaxed(word);

	while (now < least && !__atomic_compare_exchange_n(word, &now, least, false,
							   __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
		;
}

static bool grant(struct thread *thread, u64 end)
{
	struct shared_memory *memory = thread->memory;
	const struct inside_run *shared = thread->shared;
	const u64 wanted = MIN(ROUND_UP(end + end / 8, LEAST_GROWTH), memory->size);
	struct patience patience = { .ns = GROWTH_PATIENCE_NS };

	raise_to(&memory->wanted, wanted);
	if (!thread->remote && !keep_pace(thread))
		return false;
	if (shared)
		let_stores_drain();
	for (u32 i = 0; shared && i < shared->n_vcpus; i++) {
		const struct vcpu *vcpu = &shared->vcpus[i];

		while (load_acquire(&vcpu->taken) && load_acquire(&vcpu->mapped) < wanted) {
			if (sonde_out_of_patience(&patience))
				return false;
			host_relax();
		}
	}
	raise_to(&memory->granted, wanted);
	return true;
}

/* Fresh pages are zeroed anyway, and cost nothing until a script fills them. */
void *host_alloc(u64 size, bool zeroed)
{
	struct thread *thread = this_thread();
	struct shared_memory *memory = thread->memory;
	u64 start = load_relaxed(&memory->used);

	(void)zeroed;
	do {
		if (size > memory->size - start)
			return NULL;
	} while (!__atomic_compare_exchange_n(&memory->used, &start,
					      start + ROUND_UP(size, CACHE_LINE), false,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	/* Another thread may have had it granted, while this one's process is behind. */
	if (start + size > load_acquire(&memory->granted) ? !grant(thread, start + size) :
							    !thread->remote && !keep_pace(thread))
		return NULL;
	return (char *)memory + start;
}

/* The agent has one run, and ends with it. */
void host_free(void *memory, u64 size)
{
	(void)memory;
	(void)size;
}

bool host_allocates_in_hits(void)
{
	return true;
}

u64 host_spare_memory(void)
{
	return U64_MAX;
}
