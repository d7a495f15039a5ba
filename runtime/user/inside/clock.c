// SPDX-License-Identifier: GPL-2.0
/*
 * Two exact readings of the clock would be nearly half the cost of timing a call. So a thread that
 * reads it all the time asks the kernel only once in each short stretch, and counts cycles from
 * there. It does so only while that foretells the kernel's next answer, which rules out a clock
 * that was just set, a reading that was interrupted, and a thread that seldom asks.
 */
#include <linux/time_types.h>

#include "runtime/user/inside/inside.h"
#include "runtime/user/inside/sample.h"

#define STRETCH_CYCLES 65536ULL
#define MAX_GAP_CYCLES (16 * STRETCH_CYCLES)
#define TOLERANCE_NS 50ULL
#define SCALE_SHIFT 32

u64 clock_read(int id)
{
	struct __kernel_timespec time = {};

	this_thread()->clock(id, &time);
	return time.tv_sec * SONDE_SECOND + time.tv_nsec;
}

static ALWAYS_INLINE u64 foretell(const struct quick_clock *clock, u64 cycles)
{
	return clock->start_ns + (cycles * clock->scale >> SCALE_SHIFT);
}

static void start_stretch(struct quick_clock *clock, u64 ns, u64 cycles)
{
	u64 gap = cycles - clock->start_cycles;

	clock->trusted = gap < MAX_GAP_CYCLES &&
			 foretell(clock, gap) - ns + TOLERANCE_NS <= 2 * TOLERANCE_NS;
	clock->scale = ((ns - clock->start_ns) << SCALE_SHIFT) / gap;
	clock->start_ns = ns;
	clock->start_cycles = cycles;
}

static OUT_OF_LINE u64 ask_kernel(struct thread *thread, int id)
{
	struct quick_clock *clock = &thread->quick_clocks[id];
	u64 ns = clock_read(id), cycles;

	if (thread->moment)
		return ns - (host_now_ns() - thread->moment->time);
	/* The agent's threads share their struct. */
	if (!thread->agent.cycles_tell_time || !thread->pid)
		return ns;
	cycles = cpu_cycles();
	if (cycles - clock->start_cycles >= STRETCH_CYCLES)
		start_stretch(clock, ns, cycles);
	/* Only a clock that was set may go back. */
	if (clock->latest_ns - ns > 10 * TOLERANCE_NS)
		clock->latest_ns = ns;
	return clock->latest_ns;
}

u64 quick_clock_read(int id)
{
	struct thread *thread = this_thread();
	struct quick_clock *clock = &thread->quick_clocks[id];
	u64 cycles;

	if (!clock->trusted)
		return ask_kernel(thread, id);
	cycles = cpu_cycles() - clock->start_cycles;
	if (unlikely(cycles >= STRETCH_CYCLES))
		return ask_kernel(thread, id);
	clock->latest_ns = MAX(clock->latest_ns, foretell(clock, cycles));
	return clock->latest_ns;
}
