// SPDX-License-Identifier: GPL-2.0
/*
 * loop kernel|user KEYS: calls getppid() or work() with each of so many numbers in turn, and
 * prints the nanoseconds that a call takes in the round that was least disturbed.
 * loop paced CALLS PAUSE: calls getppid(), and then pauses for so many hundred instructions. Prints
 * the nanoseconds from call to call.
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

static long long time_best(long (*call)(long), long keys)
{
	long long best = LLONG_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		long long cost = time_calls(call, keys);

		best = cost < best ? cost : best;
	}
	return best;
}

static long long time_paced(long calls, long pause)
{
	long long start = now();

	for (long i = 0; i < calls; i++) {
		call_kernel(i);
		for (long round = 0; round < pause; round++)
			__asm__ volatile(".rept 97; nop; .endr");
	}
	return (now() - start) / calls;
}

int main(int argc, char **argv)
{
	long (*call)(long) = argc > 1 && !strcmp(argv[1], "user") ? work : call_kernel;
	long count = argc > 2 ? atol(argv[2]) : 1;
	long long cost = argc > 3 ? time_paced(count, atol(argv[3])) : time_best(call, count);

	return fprintf(stderr, "cost %lld\n", cost) < 0;
}
