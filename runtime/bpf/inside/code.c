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

static OUT_OF_LINE void lock_slowly(struct sonde_ctx *c)
{
	sonde_lock(c);
}

void sonde_code_lock_own(struct sonde_ctx *c)
{
	if (c->locked)
		return;
	if (likely(lock_try(&cpu_of(c)->lock, LOCK_OWN_CPU)))
		c->locked = true;
	else
		lock_slowly(c);
}
