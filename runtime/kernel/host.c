// SPDX-License-Identifier: GPL-2.0
/* Memory and clocks, for core and for scripts. */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/clock.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/timex.h>
#include <linux/vmalloc.h>

#include "runtime/core/core.h"
#include "runtime/core/host.h"
#include "runtime/kernel/hit.h"
#include "runtime/kernel/cpu/code.h"

/* What is left to others when a script has taken all that it may. */
#define MAX_MARGIN_PAGES (SZ_64M >> PAGE_SHIFT)
#define MARGIN_SHARE 16
#define MAX_FROM_MARGIN SZ_8M

void *host_alloc(u64 size, bool zeroed)
{
	/* A script that asks for too much fails by itself: no process is killed to make room. */
	gfp_t flags = GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL | (zeroed ? __GFP_ZERO : 0);
	void *memory = NULL;

	if (size >> PAGE_SHIFT > si_mem_available() ||
	    (size > MAX_FROM_MARGIN && size > host_spare_memory()))
		return NULL;
	/* Only a power of two is sure to be aligned to its size. */
	if (size <= 2 * PAGE_SIZE)
		return kmalloc(roundup_pow_of_two(max_t(u64, size, SMP_CACHE_BYTES)), flags);
	/* This spares the TLB, but would round any other size up, and is not worth a wait. */
	if (is_power_of_2(size) && size <= KMALLOC_MAX_SIZE)
		memory = kmalloc(size, (flags & ~__GFP_RECLAIM) | __GFP_NOMEMALLOC);
	return memory ?: __vmalloc(size, flags);
}

void host_free(void *memory, u64 size)
{
	kvfree(memory);
}

bool host_allocates_in_hits(void)
{
	return false;
}

u64 host_spare_memory(void)
{
	long margin = min_t(long, totalram_pages() / MARGIN_SHARE, MAX_MARGIN_PAGES);

	return (u64)max(si_mem_available() - margin, 0L) << PAGE_SHIFT;
}

bool host_cpu_is_online(u32 cpu)
{
	return cpu_online(cpu);
}

unsigned long host_stack_end(void)
{
	return (unsigned long)task_stack_page(current);
}

u64 host_now_ns(void)
{
	return ktime_get_mono_fast_ns();
}

void host_relax(void)
{
	cpu_relax();
}

s64 sonde_p_cpu(struct sonde_ctx *c)
{
	return raw_smp_processor_id();
}

s64 sonde_p_realtime_ns(struct sonde_ctx *c)
{
	return ktime_get_real_fast_ns();
}

s64 sonde_p_monotonic_ns(struct sonde_ctx *c)
{
	return ktime_get_mono_fast_ns();
}

s64 sonde_p_cycles(struct sonde_ctx *c)
{
	return get_cycles();
}

s64 sonde_p_jiffies(struct sonde_ctx *c)
{
	return jiffies;
}

s64 sonde_p_hz(struct sonde_ctx *c)
{
	return HZ;
}

s64 sonde_p_local_clock_ns(struct sonde_ctx *c)
{
	return local_clock();
}

s64 sonde_p_cpu_clock_ns(struct sonde_ctx *c, s64 cpu)
{
	const union sonde_value value = { .l = cpu };

	if (likely((u64)cpu < nr_cpu_ids && cpu_possible(cpu)))
		return cpu_clock(cpu);
	sonde_fail(c, SONDE_ERROR_VALUE, "there is no CPU %d", &value);
	return 0;
}

s64 sonde_p_utime(struct sonde_ctx *c)
{
	return hit_task(c)->utime;
}

s64 sonde_p_stime(struct sonde_ctx *c)
{
	return hit_task(c)->stime;
}

s64 sonde_p_page_size(struct sonde_ctx *c)
{
	return PAGE_SIZE;
}

s64 sonde_p_module(struct sonde_ctx *c)
{
	return (unsigned long)THIS_MODULE;
}
