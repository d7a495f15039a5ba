/* SPDX-License-Identifier: GPL-2.0 */
/* What a CPU has yet to tell the console. Each keeps its own account, so that no hit takes a lock.
 */
#include "runtime/core/run/run.h"

/* Whether what is sent next is sure to arrive. */
static bool has_room(const struct sonde_cpu *cpu)
{
	return cpu->own || ring_room(&cpu->ring) >= cpu->ring.size / 8;
}

s64 sonde_p_is_news(struct sonde_ctx *c, s64 subject, s64 number, const char *text)
{
	struct sonde_cpu *cpu = cpu_of(c);
	u64 hash = scramble((u64)subject), *told = &cpu->told[(hash >> 32) % N_TOLD];

	for (hash += (u64)number; *text; text++)
		hash = hash * 131 + (u8)*text;
	hash = hash << 1 | 1;
	if (likely(*told == hash))
		return 0;
	*told = has_room(cpu) ? hash : 0;
	return 1;
}

static u64 take_dropped(struct sonde_cpu *cpu)
{
	u64 before = cpu->told_dropped;

	cpu->told_dropped = load_relaxed(&cpu->losses[SONDE_LOST_RECORDS]);
	return cpu->told_dropped - before;
}

s64 sonde_p_take_dropped(struct sonde_ctx *c)
{
	struct sonde_cpu *cpu = cpu_of(c);
	u64 count = 0;

	for (u32 i = 0; unlikely(cpu->own) && i < cpu->run->n_cpus; i++)
		count += take_dropped(&cpu->run->cpus[i]);
	if (unlikely(cpu->told_dropped != load_relaxed(&cpu->losses[SONDE_LOST_RECORDS])) &&
	    has_room(cpu))
		count += take_dropped(cpu);
	return (s64)count;
}
