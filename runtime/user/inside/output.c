// SPDX-License-Identifier: GPL-2.0
/* A thread whose output comes faster than the console takes it can wait, and so lose none. */
#include <linux/futex.h>
#include <linux/time_types.h>

#include "runtime/core/calls/call_stack.h"
#include "runtime/core/run/run.h"
#include "runtime/user/inside/inside.h"

#define NAP_NS 200000
/* A reader that takes nothing for so long is not waited for again until it does. */
#define PATIENCE_NS (2 * SONDE_SECOND)

/* In just the form that seccomp filters have been tried with. */
static void nap(void)
{
	const struct __kernel_timespec timeout = { .tv_nsec = NAP_NS };
	const u32 word = REQUEST_ASKED;

	if (may(MAY_WAIT))
		sonde_inside_syscall(__NR_futex, (long)&word, FUTEX_WAIT, word, (long)&timeout, 0);
	else
		host_relax();
}

static OUT_OF_LINE u64 await_reader(struct sonde_cpu *cpu)
{
	const struct ring *ring = &cpu->ring;
	const u64 start = (u64)sonde_p_monotonic_ns(&cpu->ctx);
	u64 tail = load_relaxed(&ring->tail), moved_ns = host_now_ns();

	if (cpu->own || cpu->ctx.locked || this_thread()->remote || cpu->stuck_at == tail + 1)
		return 0;
	while (ring_room(ring) < ring->size / 2 && sonde_run_is_live(cpu->run) &&
	       !tracer_is_gone() && keep_pace(this_thread())) {
		if (tail != load_relaxed(&ring->tail)) {
			tail = load_relaxed(&ring->tail);
			moved_ns = host_now_ns();
		} else if (host_now_ns() - moved_ns > PATIENCE_NS) {
			cpu->stuck_at = tail + 1;
			break;
		}
		nap();
	}
	return sonde_calls_excuse(&cpu->ctx, start);
}

s64 sonde_p_await_console(struct sonde_ctx *c)
{
	struct sonde_cpu *cpu = cpu_of(c);

	return likely(ring_room(&cpu->ring) >= cpu->ring.size / 4) ? 0 : (s64)await_reader(cpu);
}
