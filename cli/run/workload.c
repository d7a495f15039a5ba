// SPDX-License-Identifier: GPL-2.0
/* sonde-workload: work with known answers, for `sonde doctor --measure` and for calibration. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "cli/run/workload.h"
#include "lib/util.h"

#if __has_attribute(noipa)
#define PROBED __attribute__((noipa))
#else
#define PROBED __attribute__((noinline, used))
#endif

#define PAGE 4096
#define NS_PER_MS 1000000LL
#define STEPS 200000
#define FASTEST_STEP_NS 1.0 /* a coarse clock may show no time at all */
#define CLOCK_TRIES 3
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

/* In nanoseconds. */
struct times {
	int64_t passed, on_cpu, waiting_for_cpu;
};

/* Not every kernel keeps this count. */
static int64_t read_wait_for_cpu(void)
{
	FILE *file = fopen("/proc/thread-self/schedstat", "re");
	char line[80], *second = NULL;

	if (!file)
		return 0;
	if (fgets(line, sizeof(line), file))
		second = strchr(line, ' ');
	fclose(file);
	return second ? strtoll(second, NULL, 10) : 0;
}

/* The three are read in turn, so the quickest of some tries is the one that agrees best. */
static struct times read_times(void)
{
	int64_t shortest = INT64_MAX;
	struct times best = {}, now;

	for (int try = 0; try < CLOCK_TRIES; try++) {
		int64_t start = read_clock(CLOCK_MONOTONIC);

		now.waiting_for_cpu = read_wait_for_cpu();
		now.on_cpu = read_clock(CLOCK_THREAD_CPUTIME_ID);
		now.passed = read_clock(CLOCK_MONOTONIC);
		if (now.passed - start < shortest) {
			shortest = now.passed - start;
			best = now;
		}
	}
	return best;
}

/* These two do nothing with NULL. */
static void start_timing(struct times *times)
{
	if (times)
		*times = read_times();
}

static void stop_timing(struct times *times)
{
	struct times now;

	if (!times)
		return;
	now = read_times();
	times->passed = now.passed - times->passed;
	times->on_cpu = now.on_cpu - times->on_cpu;
	times->waiting_for_cpu = now.waiting_for_cpu - times->waiting_for_cpu;
}

/* Where nap() and spin() leave their own times, or NULL. */
static struct times *own_times;

static PROBED void nap(void)
{
	start_timing(own_times);
	nanosleep(&(struct timespec){ .tv_nsec = NAP_MS * NS_PER_MS }, NULL);
	stop_timing(own_times);
}

static PROBED void spin(void)
{
	int64_t end;

	start_timing(own_times);
	end = read_clock(CLOCK_THREAD_CPUTIME_ID) + SPIN_MS * NS_PER_MS;
	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end)
		;
	stop_timing(own_times);
}

static int compare_passed(const void *a, const void *b)
{
	const struct times *left = a, *right = b;

	return COMPARE(left->passed, right->passed);
}

static void print_bounds(const char *name, int64_t least, int64_t most)
{
	printf("\n" WORKLOAD_FIGURE "least %s: %lld\n", name, (long long)least);
	printf(WORKLOAD_FIGURE "most %s: %lld\n", name, (long long)most);
}

/*
 * The probes of a call lie between the clocks that are read inside it and those that are read
 * around it. However busy the machine is, a right answer lies between the two times.
 */
static void rest_timed(void)
{
	struct times inside[NAPS], around[NAPS];
	int64_t least_blocked = 0, most_blocked = 0;

	for (int i = 0; i < NAPS; i++) {
		own_times = &inside[i];
		start_timing(&around[i]);
		nap();
		stop_timing(&around[i]);
		least_blocked += inside[i].passed - inside[i].on_cpu - inside[i].waiting_for_cpu;
		most_blocked += around[i].passed - around[i].on_cpu;
	}
	qsort(inside, NAPS, sizeof(*inside), compare_passed);
	qsort(around, NAPS, sizeof(*around), compare_passed);
	print_bounds("median nap", inside[(NAPS - 1) / 2].passed, around[NAPS / 2].passed);
	print_bounds("blocked", least_blocked, most_blocked);

	/* The CPU clock may leave out what interrupts and a hypervisor take. */
	own_times = inside;
	start_timing(around);
	spin();
	stop_timing(around);
	own_times = NULL;
	print_bounds("on CPU", inside->on_cpu, around->passed - around->waiting_for_cpu);
}

static PROBED void touch(void)
{
	for (int i = 0; i < LARGE_PAGES; i++)
		*(volatile char *)large[i] = 1;
	for (int i = 0; i < SMALL_PAGES; i++)
		*(volatile char *)small[i] = 1;
}

static PROBED void hoard(void)
{
	static void *volatile blocks[HOARD_BLOCKS];

	for (int i = 0; i < HOARD_BLOCKS; i++)
		blocks[i] = malloc(HOARD_BLOCK_SIZE);
	for (int i = 0; i < HOARD_BLOCKS; i += 2)
		free(blocks[i]);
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

/*
 * Rounds of one length would keep step with the samples on a CPU of just the wrong speed. A guest's
 * CPU clock runs on while its host is busy with other things, and no samples are taken then. So the
 * work goes on until it would have taken long enough at the best pace that was seen.
 */
static PROBED void split(void)
{
	double best_pace = INFINITY;
	uint64_t done = 0;

	do {
		uint64_t steps = STEPS / 2 + random() % STEPS;
		int64_t start, ns;

		three_parts(steps);
		start = read_clock(CLOCK_MONOTONIC);
		one_part(steps);
		ns = read_clock(CLOCK_MONOTONIC) - start;
		best_pace = MIN(best_pace, MAX((double)ns / (double)steps, FASTEST_STEP_NS));
		done += 4 * steps;
	} while ((double)done * best_pace < SPLIT_MS * NS_PER_MS);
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

	printf("\n" WORKLOAD_FIGURE "added: %lld\n", (long long)MAX(added, 0));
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
	} else if (streq(work, "timed")) {
		rest_timed();
	} else if (streq(work, "touch")) {
		touch();
	} else if (streq(work, "hoard")) {
		hoard();
	} else if (streq(work, "split")) {
		split();
	} else if (streq(work, "contend")) {
		long long least, most;

		contend(&least, &most);
		print_bounds("wait", least, most);
	} else if (streq(work, "cost") && argc == 3) {
		print_cost(streq(argv[2], "kernel"));
	} else {
		fputs("usage: sonde-workload rest | timed | touch | hoard | split | contend | cost user | cost kernel\n",
		      stderr);
		return 2;
	}
	return 0;
}
