// SPDX-License-Identifier: GPL-2.0
/* sonde-workload: work with known answers, for `sonde doctor --measure` and for calibration. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "cli/commands/workload.h"
#include "lib/util.h"

#if __has_attribute(noipa)
#define PROBED __attribute__((noipa))
#else
#define PROBED __attribute__((noinline, used))
#endif

#define PAGE 4096
#define NS_PER_MS 1000000LL
#define STEPS 200000
#define COST_CALLS 1000
#define COST_ROUNDS 9

static char large[LARGE_PAGES][PAGE] __attribute__((aligned(PAGE)));
static char small[SMALL_PAGES][PAGE] __attribute__((aligned(PAGE)));

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

static PROBED void nap(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = NAP_MS * NS_PER_MS }, NULL);
}

static PROBED void spin(void)
{
	int64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + SPIN_MS * NS_PER_MS;

	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end)
		;
}

static PROBED void touch(void)
{
	for (int i = 0; i < LARGE_PAGES; i++)
		*(volatile char *)large[i] = 1;
	for (int i = 0; i < SMALL_PAGES; i++)
		*(volatile char *)small[i] = 1;
}

/* Each step waits for a multiplication, so its time does not depend on where the loop lies. */
#define COMPUTE(steps)                                   \
	for (uint64_t i = 0, x = 3; i < (steps); i++) {  \
		x = x * x * x + i;                       \
		__asm__ volatile("" : "+r"(x), "+r"(i)); \
	}

static inline __attribute__((always_inline)) void three_parts(uint64_t steps)
{
	COMPUTE(3 * steps)
}

static PROBED void one_part(uint64_t steps)
{
	COMPUTE(steps)
}

/* Rounds of one length would keep step with the samples on a CPU of just the wrong speed. */
static PROBED void split(void)
{
	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < SPLIT_MS * NS_PER_MS) {
		uint64_t steps = STEPS / 2 + random() % STEPS;

		three_parts(steps);
		one_part(steps);
	}
}

static PROBED void probed(void)
{
	__asm__ volatile(".rept 8; nop; .endr");
}

static PROBED void unprobed(void)
{
	__asm__ volatile(".rept 8; nop; .endr");
}

static void probed_call(void)
{
	syscall(SYS_getppid);
}

static void unprobed_call(void)
{
	syscall(SYS_getpid);
}

/* The best round is the one that nothing else got into. */
static int64_t time_calls(void (*function)(void))
{
	int64_t best = INT64_MAX;

	for (int round = 0; round < COST_ROUNDS; round++) {
		int64_t start = read_clock(CLOCK_MONOTONIC), ns;

		for (int i = 0; i < COST_CALLS; i++)
			function();
		ns = read_clock(CLOCK_MONOTONIC) - start;
		best = MIN(best, ns);
	}
	return best / COST_CALLS;
}

static void print_cost(bool in_kernel)
{
	int64_t added = time_calls(in_kernel ? probed_call : probed) -
			time_calls(in_kernel ? unprobed_call : unprobed);

	printf("\n{\"work\":\"cost\",\"added_ns\":%lld}\n", (long long)MAX(added, 0));
}

int main(int argc, char **argv)
{
	const char *work = argc > 1 ? argv[1] : "";

	madvise(large, sizeof(large), MADV_NOHUGEPAGE);
	madvise(small, sizeof(small), MADV_NOHUGEPAGE);
	if (streq(work, "rest")) {
		for (int i = 0; i < NAPS; i++)
			nap();
		spin();
	} else if (streq(work, "touch")) {
		touch();
	} else if (streq(work, "split")) {
		split();
	} else if (streq(work, "cost") && argc == 3) {
		print_cost(streq(argv[2], "kernel"));
	} else {
		fputs("usage: sonde-workload rest | touch | split | cost user | cost kernel\n",
		      stderr);
		return 2;
	}
	return 0;
}
