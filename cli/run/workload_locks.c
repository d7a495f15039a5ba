// SPDX-License-Identifier: GPL-2.0
/* The part of sonde-workload in which one thread waits for another's mutex. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/run/workload.h"

#define HOLD_US 100000
#define POLL_US 1000
#define MAX_POLLS 5000

static pthread_mutex_t contended = PTHREAD_MUTEX_INITIALIZER;
static atomic_int waiter;

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void *wait_for_mutex(void *ns)
{
	long long start = now_ns();

	waiter = gettid();
	pthread_mutex_lock(&contended);
	*(long long *)ns = now_ns() - start;
	pthread_mutex_unlock(&contended);
	return NULL;
}

static bool is_asleep(int tid)
{
	char text[80];
	bool asleep;
	FILE *file;

	snprintf(text, sizeof(text), "/proc/self/task/%d/stat", tid);
	file = fopen(text, "re");
	if (!file)
		return false;
	asleep = fgets(text, sizeof(text), file) && strstr(text, ") S ");
	fclose(file);
	return asleep;
}

/* The wait covers all the time from when the waiter is seen asleep, and lies within its call. */
void contend(long long *least_ns, long long *most_ns)
{
	pthread_t thread;
	long long start;

	*least_ns = *most_ns = 0;
	pthread_mutex_lock(&contended);
	if (pthread_create(&thread, NULL, wait_for_mutex, most_ns))
		return;
	for (int polls = 0; polls < MAX_POLLS && !is_asleep(waiter); polls++)
		usleep(POLL_US);
	start = now_ns();
	usleep(HOLD_US);
	*least_ns = now_ns() - start;
	pthread_mutex_unlock(&contended);
	pthread_join(thread, NULL);
}
