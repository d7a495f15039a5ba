// SPDX-License-Identifier: GPL-2.0
/* calls THREADS COUNT: prints the nanoseconds of CPU that a call took in the slowest thread. */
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

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *repeat(void *cost)
{
	double start = cpu_ns();

	for (long i = 0; i < count; i++)
		work(i);
	*(double *)cost = (cpu_ns() - start) / (double)count;
	return NULL;
}

int main(int argc, char **argv)
{
	int n_threads = argc == 3 ? atoi(argv[1]) : 0;
	double costs[MAX_THREADS], worst = 0;
	pthread_t threads[MAX_THREADS];

	if (n_threads < 1 || n_threads > MAX_THREADS)
		return 2;
	count = atol(argv[2]);
	for (int i = 0; i < n_threads; i++)
		pthread_create(&threads[i], NULL, repeat, &costs[i]);
	for (int i = 0; i < n_threads; i++) {
		pthread_join(threads[i], NULL);
		worst = costs[i] > worst ? costs[i] : worst;
	}
	return printf("cost %.1f\n", worst) < 0;
}
