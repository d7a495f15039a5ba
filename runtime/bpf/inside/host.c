// SPDX-License-Identifier: GPL-2.0
/* Clocks, and what else core asks of its host. The agent has allocated all that there will be. */
#include "runtime/bpf/inside/hit.h"

void *host_alloc(u64 size UNUSED, bool zeroed UNUSED)
{
	return NULL;
}

u64 host_spare_memory(void)
{
	return 0;
}

/* The agent looks for records by itself. */
void host_wake_reader(void)
{
}

bool host_adds_up_shards(void)
{
	return CONSTANT("adds_up_shards");
}

unsigned long host_stack_end(void)
{
	return 0;
}

void host_relax(void)
{
}

u64 host_now_ns(void)
{
	return bpf_monotonic_ns();
}

s64 sonde_p_cpu(struct sonde_ctx *c)
{
	return context_of(c)->processor;
}

s64 sonde_p_monotonic_ns(struct sonde_ctx *c UNUSED)
{
	return (s64)bpf_monotonic_ns();
}

s64 sonde_p_realtime_ns(struct sonde_ctx *c UNUSED)
{
	return (s64)bpf_tai_ns() - CONSTANT("tai_offset");
}

/* BPF cannot read the counter, so the agent has measured how it goes with the clock. */
s64 sonde_p_cycles(struct sonde_ctx *c UNUSED)
{
	u64 ns = bpf_monotonic_ns() - CONSTANT("cycles_since"), rate = CONSTANT("cycles_per_ms");

	return CONSTANT("cycles_then") + (s64)(ns / 1000000 * rate + ns % 1000000 * rate / 1000000);
}

s64 sonde_p_jiffies(struct sonde_ctx *c UNUSED)
{
	return (s64)bpf_jiffies();
}

s64 sonde_p_hz(struct sonde_ctx *c UNUSED)
{
	return CONSTANT("hz");
}

s64 sonde_p_local_clock_ns(struct sonde_ctx *c UNUSED)
{
	return (s64)bpf_monotonic_ns();
}

bool is_processor(struct sonde_ctx *c, s64 cpu)
{
	if ((u64)cpu < (u64)CONSTANT("possible_cpus"))
		return true;
	sonde_fail(c, SONDE_ERROR_VALUE, "there is no CPU %d", &(union sonde_value){ .l = cpu });
	return false;
}

s64 sonde_p_cpu_clock_ns(struct sonde_ctx *c, s64 cpu)
{
	return is_processor(c, cpu) ? (s64)bpf_monotonic_ns() : 0;
}

s64 sonde_p_page_size(struct sonde_ctx *c UNUSED)
{
	return CONSTANT("page_size");
}
