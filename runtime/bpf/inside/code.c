// SPDX-License-Identifier: GPL-2.0
/* What a script's code calls in place of the macros and inline functions that C has. */
#include "runtime/bpf/inside/hit.h"

void sonde_code_blame(struct sonde_ctx *c, u32 place)
{
	sonde_blame(c, place);
}

static OUT_OF_LINE void fail_at(struct sonde_ctx *c, enum sonde_error error, u32 place)
{
	sonde_raise(c, error);
	sonde_blame(c, place);
}

void sonde_code_fail(struct sonde_ctx *c, enum sonde_error error, u32 place)
{
	fail_at(c, error, place);
}

void sonde_code_stat_add(struct sonde_stat *stat, s64 value)
{
	sonde_stat_add(stat, value);
}

void sonde_code_hist_log_add(u64 *buckets, s64 value)
{
	sonde_hist_log_add(buckets, value);
}

/* Both words of the lock at once: nobody holds it, and nobody is next. */
static ALWAYS_INLINE bool try_lock(struct lock *lock, u32 holder)
{
	u64 vacant = 0;

	return __atomic_compare_exchange_n((u64 *)lock, &vacant, holder, false, __ATOMIC_ACQUIRE,
					   __ATOMIC_RELAXED);
}

/* Lets go of those that it has got, and starts again. */
static OUT_OF_LINE void lock_slowly(struct sonde_cpu *cpu, struct lock *own, struct lock *first)
{
	if (own)
		lock_release(own);
	if (first)
		lock_release(first);
	sonde_lock(&cpu->ctx);
}

void sonde_code_lock_few(struct sonde_ctx *c, bool own_cpu, s32 first, s32 second)
{
	struct sonde_cpu *cpu = cpu_of(c);
	struct lock *own = own_cpu ? &cpu->lock : NULL, *locks = THE_RUN->locks;

	if (c->locked)
		return;
	if (own_cpu && unlikely(!try_lock(own, LOCK_OWN_CPU)))
		lock_slowly(cpu, NULL, NULL);
	else if (first >= 0 && unlikely(!try_lock(&locks[first], cpu->cache.lock_id)))
		lock_slowly(cpu, own, NULL);
	else if (second >= 0 && unlikely(!try_lock(&locks[second], cpu->cache.lock_id)))
		lock_slowly(cpu, own, &locks[first]);
	else
		c->locked = true;
}
