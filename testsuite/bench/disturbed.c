// SPDX-License-Identifier: GPL-2.0
/* Spins until there is a file named go, and then says what some things cost it. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

__attribute__((noinline, used)) long work(long number)
{
	__asm__ volatile("" : "+r"(number));
	return number + 1;
}

static void on_signal(int number)
{
	(void)number;
}

static void *idle(void *unused)
{
	return unused;
}

static void send_signal(void)
{
	raise(SIGUSR1);
}

static void start_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, idle, NULL);
	pthread_join(thread, NULL);
}

static void start_program(void)
{
	if (!fork())
		_exit(execl("/bin/true", "true", NULL));
	wait(NULL);
}

static double microseconds(void (*action)(void), int times)
{
	long start = now();

	for (int i = 0; i < times; i++)
		action();
	return (double)(now() - start) / 1000 / times;
}

/* One of the numbers in statm, in KiB. */
static long memory(int column)
{
	FILE *file = fopen("/proc/self/statm", "r");
	char line[128] = "", *at = line;
	long pages = 0;

	if (!file)
		return 0;
	if (fgets(line, sizeof(line), file))
		while (column-- >= 0)
			pages = strtol(at, &at, 10);
	fclose(file);
	return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

int main(void)
{
	const long size = memory(0), resident = memory(1);
	long pause = 0;

	signal(SIGUSR1, on_signal);
	puts("ready");
	fflush(stdout);
	for (long last = now(), next; access("go", F_OK); last = next) {
		next = work(now());
		pause = next - last > pause ? next - last : pause;
	}
	printf("%.1f %ld %ld ", (double)pause / 1000000, memory(0) - size, memory(1) - resident);
	printf("%.2f ", microseconds(send_signal, 100000));
	printf("%.0f ", microseconds(start_thread, 500));
	printf("%.0f\n", microseconds(start_program, 100));
	return 0;
}
