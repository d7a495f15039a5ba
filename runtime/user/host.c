// SPDX-License-Identifier: GPL-2.0
/* Core's hooks in user space, and the way in for whoever hosts the run. */
#include "runtime/core/host.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "lib/file.h"
#include "runtime/user/images.h"
#include "runtime/user/common/proc.h"
#include "runtime/user/common/space.h"
#include "runtime/user/user.h"

#define WAIT_NS 5000000
/* A busy thread fills its ring in two milliseconds. */
#define FLOOD_WAIT_NS 200000
#define FLOOD_SIZE (64 * KIB)
#define MAX_VCPUS 64
#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"

static struct sonde_run *the_run;
static u32 n_vcpus;
static int readable_fd;
static u64 flooded_at; /* when much was last read at once */
static sem_t wakeup;   /* for host_wait(): a message came, or records were read */

/* Hits are short, so a few more virtual CPUs than real ones serve any number of threads. */
static u32 count_vcpus(void)
{
	cpu_set_t cpus;

	return MIN(3 * (sched_getaffinity(0, sizeof(cpus), &cpus) ? MAX_VCPUS : CPU_COUNT(&cpus)),
		   MAX_VCPUS);
}

static bool cycles_tell_time(void)
{
	STRBUF(name);

	return !file_read(CLOCKSOURCE, &name, PAGE) && name.len &&
	       !strcmp(name.data, CYCLES_CLOCKSOURCE "\n");
}

/* The agent's threads share one, of which they change nothing that matters. */
static int set_up_threads(void)
{
	static struct thread thread;

	thread.clock = (typeof(thread.clock))clock_gettime;
	thread.memory = space_share();
	thread.remote = getpid();
	thread.agent = (struct agent_facts){ getpid(), getuid(), sysconf(_SC_NPROCESSORS_CONF),
					     cycles_tell_time() };
	find_process_strings(getpid(), thread.strings);
	set_outside_thread(&thread);
	return thread.memory ? 0 : -1;
}

int sonde_user_open(const void *file, size_t size, struct failure *why)
{
	const struct sonde_script *script;

	space_init();
	script = load_script(file, size, why);
	if (!script)
		return -1;
	space.uses = script->uses;
	readable_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (readable_fd < 0 || set_up_threads())
		return fail_errno(why, "cannot load the script");
	sem_init(&wakeup, 0, 0);
	n_vcpus = count_vcpus();
	the_run = sonde_run_create(script, CPU_OF_FIRST_VCPU + n_vcpus);
	if (!the_run)
		return fail(why,
			    "cannot get shared memory for the script, within the limits of ulimit");
	sonde_cpu_expect_records(sonde_run_cpu(the_run, CPU_OF_TRACER));
	return readable_fd;
}

void sonde_user_close(void)
{
	sonde_run_destroy(the_run);
	sem_destroy(&wakeup);
	close(readable_fd);
}

static int obey(const void *message, u32 size)
{
	switch (((const struct sonde_header *)message)->type) {
	case SONDE_MESSAGE_TABLE:
		return images_take_table(message, size);
	case SONDE_MESSAGE_RULES:
		return images_take_rules(message, size);
	case SONDE_MESSAGE_MORE_SITES:
		return sonde_run_add_sites(the_run, message, size);
	case SONDE_MESSAGE_STOP:
		return processes_finish(the_run) ? 0 : sonde_run_control(the_run, message, size);
	default:
		return sonde_run_control(the_run, message, size);
	}
}

int sonde_user_control(const void *message, u32 size)
{
	int result = obey(message, size);

	sem_post(&wakeup);
	return result;
}

u32 sonde_user_read(void *buffer, u32 size)
{
	eventfd_t wakeups;
	u32 len;

	eventfd_read(readable_fd, &wakeups);
	len = sonde_run_read(the_run, buffer, size);
	if (len >= FLOOD_SIZE)
		store_relaxed(&flooded_at, host_now_ns());
	if (len)
		sem_post(&wakeup);
	if (sonde_run_readable(the_run))
		host_wake_reader();
	return len;
}

void sonde_user_abandon(void)
{
	sonde_run_abandon(the_run);
	sem_post(&wakeup);
}

/* Core sees the virtual CPUs, and not the real ones. */
bool host_cpu_is_online(u32 cpu __maybe_unused)
{
	return true;
}

static bool can_arm(const struct sonde_site *site)
{
	return !(sonde_source_needs(site->source) &
		 ~(SONDE_CAN_PROBE_PROGRAMS | SONDE_CAN_USE_PERF | SONDE_CAN_SAMPLE_WAITS));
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
	if (!processes_arm(run, n_vcpus))
		return false;
	images_await(run);
	error = timers_start(run);
	if (error) {
		processes_disarm(run);
		snprintf(message, sizeof(message), "cannot start the timers: %s", strerror(error));
		sonde_run_report(run, SONDE_ERROR_ARMING, NULL, message);
	}
	return !error;
}

void host_start(struct sonde_run *run)
{
	(void)run;
	processes_start();
}

void host_disarm(struct sonde_run *run)
{
	timers_stop();
	processes_disarm(run);
}

/* The thread that waits here all through the run is also the host's timer. */
bool host_wait(void)
{
	const u64 now = host_now_ns();
	const bool is_flooded = now - load_relaxed(&flooded_at) < WAIT_NS;
	struct timespec deadline = timespec_of(now + (is_flooded ? FLOOD_WAIT_NS : WAIT_NS));

	if (sonde_run_is_live(the_run))
		processes_report(the_run);
	if (sonde_run_readable(the_run))
		host_wake_reader();
	sem_clockwait(&wakeup, CLOCK_MONOTONIC, &deadline);
	while (!sem_trywait(&wakeup))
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
