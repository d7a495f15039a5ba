// SPDX-License-Identifier: GPL-2.0
/*
 * loop kernel|user KEYS: calls getppid() or work() with each of so many numbers in turn, and
 * prints the nanoseconds that a call takes in the round that was least disturbed.
 * loop paced PAUSE...: for each pause, calls getppid() with it and then spins for as many rounds.
 * Prints the nanoseconds from call to call.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define CALLS 20000
#define ROUNDS 5
#define PACED_CALLS 200000

__attribute__((noipa)) long work(long i)
{
	volatile long copy = i;

	return copy * 3 + 1;
}

static long call_kernel(long key)
{
	return syscall(SYS_getppid, key);
}

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long long time_calls(long (*call)(long), long keys)
{
	long long start = now();

	for (long i = 0; i < CALLS; i++)
		call(i % keys);
	return (now() - start) / CALLS;
}

static long long time_paced(long pause)
{
	long long start = now();

	for (long i = 0; i < PACED_CALLS; i++) {
		call_kernel(pause);
		for (long round = 0; round < pause; round++)
			__asm__ volatile("");
	}
	return (now() - start) / PACED_CALLS;
}

int main(int argc, char **argv)
{
	long (*call)(long) = argc > 1 && !strcmp(argv[1], "user") ? work : call_kernel;
	long keys = argc > 2 ? atol(argv[2]) : 1;
	long long best = LLONG_MAX;

	if (argc > 1 && !strcmp(argv[1], "paced")) {
		for (int i = 2; i < argc; i++) {
			fprintf(stderr, "paced %s %lld\n", argv[i], time_paced(atol(argv[i])));
			sleep(1);
		}
		return 0;
	}
	for (int round = 0; round < ROUNDS; round++) {
		long long cost = time_calls(call, keys);

		best = cost < best ? cost : best;
	}
	return fprintf(stderr, "cost %lld\n", best) < 0;
}
