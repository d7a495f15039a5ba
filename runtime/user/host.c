// SPDX-License-Identifier: GPL-2.0
/* Core's hooks in user space, and the way in for whoever hosts the run. */
#include "runtime/core/host.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/user/user.h"

#define WAIT_NS 5000000

static struct sonde_run *the_run;
static int readable_fd;
static sem_t news; /* for host_wait(): a message came, or records were read */

int sonde_user_open(const struct sonde_script *script)
{
	readable_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (readable_fd < 0)
		return -1;
	sem_init(&news, 0, 0);
	/* One thread fires all timers, so one CPU's worth of state serves. */
	the_run = sonde_run_create(script, 1);
	if (the_run)
		return readable_fd;
	close(readable_fd);
	errno = ENOMEM;
	return -1;
}

void sonde_user_close(void)
{
	sonde_run_destroy(the_run);
	sem_destroy(&news);
	close(readable_fd);
}

int sonde_user_control(const void *message, u32 size)
{
	int result = sonde_run_control(the_run, message, size);

	sem_post(&news);
	return result;
}

u32 sonde_user_read(void *buffer, u32 size)
{
	eventfd_t wakeups;
	u32 len;

	eventfd_read(readable_fd, &wakeups);
	len = sonde_run_read(the_run, buffer, size);
	if (len)
		sem_post(&news);
	if (sonde_run_readable(the_run))
		host_wake_reader();
	return len;
}

void sonde_user_abandon(void)
{
	sonde_run_abandon(the_run);
	sem_post(&news);
}

/* Fresh pages are zeroed anyway, and cost nothing until a script fills them. */
void *host_alloc(u64 size, bool zeroed)
{
	void *memory =
		mmap(NULL, size ?: 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	(void)zeroed;
	return memory == MAP_FAILED ? NULL : memory;
}

void host_free(void *memory, u64 size)
{
	if (memory)
		munmap(memory, size ?: 1);
}

static bool can_arm(const struct sonde_site *site)
{
	return site->source == SONDE_SOURCE_BEGIN || site->source == SONDE_SOURCE_END ||
	       site->source == SONDE_SOURCE_ERROR || site->source == SONDE_SOURCE_TIMER ||
	       site->source == SONDE_SOURCE_INPUT;
}

bool host_arm(struct sonde_run *run)
{
	u32 count;
	const struct sonde_site *sites = sonde_run_sites(run, &count);
	char message[128];
	int error;

	for (const struct sonde_site *site = sites; site < sites + count; site++) {
		if (can_arm(site))
			continue;
		sonde_run_report(run, SONDE_ERROR_ARMING, site,
				 "the user runtime has no probes of this kind");
		return false;
	}
	error = timers_start(run);
	if (error) {
		snprintf(message, sizeof(message), "cannot start the timers: %s", strerror(error));
		sonde_run_report(run, SONDE_ERROR_ARMING, NULL, message);
	}
	return !error;
}

void host_start(struct sonde_run *run)
{
	(void)run;
}

void host_disarm(struct sonde_run *run)
{
	(void)run;
	timers_stop();
}

/* The thread that waits here all through the run is also the host's timer. */
bool host_wait(void)
{
	struct timespec deadline = timespec_of(host_now_ns() + WAIT_NS);

	if (sonde_run_readable(the_run))
		host_wake_reader();
	sem_clockwait(&news, CLOCK_MONOTONIC, &deadline);
	while (!sem_trywait(&news))
		;
	return true;
}

void host_wake_reader(void)
{
	eventfd_write(readable_fd, 1);
}

unsigned long host_stack_end(void)
{
	pthread_attr_t attributes;
	void *end = NULL;
	size_t size;

	if (pthread_getattr_np(pthread_self(), &attributes))
		return 0;
	pthread_attr_getstack(&attributes, &end, &size);
	pthread_attr_destroy(&attributes);
	return (unsigned long)end;
}

u64 host_now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* This process's memory is all that there is. The kernel copies it, and so takes the fault. */
bool host_read(void *to, u64 from, u32 size, bool user)
{
	struct iovec local = { to, size }, remote = { (void *)from, size };
	int saved = errno;
	bool whole = process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size;

	(void)user;
	errno = saved;
	return whole;
}

const char *host_fault_cause(u64 address, bool user)
{
	(void)user;
	return address < (u64)getpagesize() ? "a null pointer" : "not mapped";
}
