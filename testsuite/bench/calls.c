// SPDX-License-Identifier: GPL-2.0
/* calls THREADS COUNT: prints the nanoseconds of a call, on the slowest thread's CPU and elapsed.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MAX_THREADS 64

static long count;

/* Long enough for any tracer to patch. */
__attribute__((noipa)) long work(long i)
{
	volatile long copy = i;

	return copy * 3 + 1;
}

static double read_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *repeat(void *cost)
{
	double start = read_ns(CLOCK_THREAD_CPUTIME_ID);

	for (long i = 0; i < count; i++)
		work(i);
	*(double *)cost = (read_ns(CLOCK_THREAD_CPUTIME_ID) - start) / (double)count;
	return NULL;
}

int main(int argc, char **argv)
{
	int n_threads = argc == 3 ? atoi(argv[1]) : 0;
	double costs[MAX_THREADS], worst = 0, start;
	pthread_t threads[MAX_THREADS];

	if (n_threads < 1 || n_threads > MAX_THREADS)
		return 2;
	count = atol(argv[2]);
	start = read_ns(CLOCK_MONOTONIC);
	for (int i = 0; i < n_threads; i++)
		pthread_create(&threads[i], NULL, repeat, &costs[i]);
	for (int i = 0; i < n_threads; i++) {
		pthread_join(threads[i], NULL);
		worst = costs[i] > worst ? costs[i] : worst;
	}
	return printf("cost %.1f\nelapsed %.1f\n", worst,
		      (read_ns(CLOCK_MONOTONIC) - start) / (double)count) < 0;
}
