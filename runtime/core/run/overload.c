/* SPDX-License-Identifier: GPL-2.0 */
#include "runtime/core/run/error.h"

/* The limits are in cycles, of a CPU that is taken to run at 2 GHz. */
#define CYCLES_PER_NS 2

/* One more than this is a prime, so that a pattern in the hits seldom hides from the samples. */
#define UNTIMED_HITS 60

/*
 * A hit that takes longer may only have been interrupted, or its virtual CPU stopped. So it stands
 * for no other hit, and the next ones are timed to find out.
 */
#define COSTLY_NS 50000
#define WATCHED_AFTER_COSTLY 256
#define WATCHED_AFTER_MANY_ACTIONS 65535

static u64 elapsed(u64 from, u64 to)
{
	return to > from ? to - from : 0;
}

static void charge(struct sonde_cpu *cpu, u64 start, u64 ns)
{
	struct load *load = &cpu->load;
	u64 interval = (u64)run_limit(cpu->run, SONDE_STP_OVERLOAD_INTERVAL) / CYCLES_PER_NS;
	u64 threshold = (u64)run_limit(cpu->run, SONDE_STP_OVERLOAD_THRESHOLD) / CYCLES_PER_NS;

	if (elapsed(load->interval_start, start) >= interval) {
		load->interval_start = start;
		load->used_ns = 0;
	}
	load->used_ns += ns;
	if (load->used_ns > threshold) {
		const struct problem problem = {
			.error = SONDE_ERROR_OVERLOAD,
			.site = cpu->ctx.site,
			.message = sonde_error_message(SONDE_ERROR_OVERLOAD),
		};

		sonde_handler_problem(cpu, &problem);
		sonde_records_publish(cpu);
	}
}

bool sonde_overload_start(struct sonde_cpu *cpu, struct meter *meter, struct stopwatch *watch)
{
	u64 before;

	if (cpu->preemptible || run_limit(cpu->run, SONDE_STP_NO_OVERLOAD) ||
	    run_flag(cpu->run, SONDE_SUPPRESS_TIME_LIMITS)) {
		meter->countdown = 0x7fffffff;
		return false;
	}
	before = host_now_ns();
	watch->start = host_now_ns();
	watch->clock_cost = elapsed(before, watch->start);
	return true;
}

void sonde_overload_stop(struct sonde_cpu *cpu, struct meter *meter, const struct stopwatch *watch)
{
	u64 ns = elapsed(watch->start + watch->clock_cost, host_now_ns());

	if (ns > COSTLY_NS)
		meter->watched = MAX(meter->watched, WATCHED_AFTER_COSTLY);
	else
		ns *= meter->untimed + 1U;
	charge(cpu, watch->start, ns);

	meter->untimed = meter->watched ? 0 : UNTIMED_HITS;
	meter->countdown = meter->untimed;
	if (meter->watched)
		meter->watched--;
}

void sonde_overload_watch(struct sonde_cpu *cpu)
{
	cpu->load.meters[cpu->handler - cpu->run->handlers] =
		(struct meter){ .watched = WATCHED_AFTER_MANY_ACTIONS };
}
