// SPDX-License-Identifier: GPL-2.0
/* The agent's side of the tracer: starts it, relays its notices, and waits for it to finish. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/core/host.h"
#include "runtime/user/common/events.h"
#include "runtime/user/images.h"
#include "runtime/user/common/space.h"
#include "runtime/user/tracer/notice.h"
#include "runtime/user/user.h"

#define POLL_MS 1

static pid_t tracer_pid;
static int notice_fd = -1;
static bool has_late_handlers; /* the tracer has handlers to run for what it finds out late */

/* Returns NULL if no site needs it. */
static const struct sonde_site *measure_sites(struct sonde_run *run, u32 *entry_size)
{
	u32 count;
	const struct sonde_site *sites = sonde_run_sites(run, &count), *first = NULL;

	for (const struct sonde_site *site = sites; site < sites + count; site++) {
		if (!site_is(site, IN_PROCESS))
			continue;
		first = first ?: site;
		has_late_handlers |= site_is(site, GIVEN_TASK);
		*entry_size = MAX(*entry_size, sonde_run_entry_size(run, site));
	}
	return first;
}

static struct inside_run *share_run(struct sonde_run *run, u32 n_vcpus, u32 entry_size,
				    struct failure *why)
{
	struct inside_run *shared =
		host_alloc(sizeof(*shared) + n_vcpus * sizeof(struct vcpu), true);

	if (!shared || !images_prepare(shared)) {
		failure_set(why, "not enough memory to start");
		return NULL;
	}
	shared->run = run;
	shared->call_size = ROUND_UP(sizeof(struct user_call) + entry_size, sizeof(u64));
	shared->n_vcpus = n_vcpus;
	for (u32 i = 0; i < n_vcpus; i++) {
		shared->vcpus[i].cpu = sonde_run_cpu(run, CPU_OF_FIRST_VCPU + i);
		sonde_cpu_allow_preemption(shared->vcpus[i].cpu);
	}
	sonde_cpu_allow_preemption(sonde_run_cpu(run, CPU_OF_TIMERS));
	sonde_cpu_allow_preemption(sonde_run_cpu(run, CPU_OF_TRACER));
	this_thread()->shared = shared;
	return shared;
}

/* Returns the kind of the notice, or -1 if there is none. */
static int relay_notice(struct sonde_run *run, int flags)
{
	struct notice notice;
	ssize_t size = TEMP_FAILURE_RETRY(recv(notice_fd, &notice, sizeof(notice), flags));

	if (!size) {
		close_fd(&notice_fd);
		sonde_run_report(
			run, SONDE_ERROR_ARMING, NULL,
			"the tracer has died, and left the program's probes in place but idle");
	}
	if (size <= 0)
		return -1;
	if (notice.kind == NOTICE_DONE || notice.kind == NOTICE_LINGERING)
		close_fd(&notice_fd);
	if (notice.kind == NOTICE_LINGERING)
		tracer_pid = 0;
	if (notice.kind == NOTICE_NOTE)
		sonde_run_note(run, notice.site, notice.text);
	else if (*notice.text)
		sonde_run_report(run, notice.kind == NOTICE_ERROR ? SONDE_ERROR_ARMING : SONDE_OK,
				 notice.site, notice.text);
	return (int)notice.kind;
}

/* Meanwhile the tracer may have a question for the console. */
static int await_notice(struct sonde_run *run)
{
	while (!poll(&(struct pollfd){ .fd = notice_fd, .events = POLLIN }, 1, POLL_MS))
		if (sonde_run_readable(run))
			host_wake_reader();
	return relay_notice(run, 0);
}

static int start_tracer(struct inside_run *shared, struct failure *why)
{
	pthread_mutex_t *liveness = host_alloc(sizeof(pthread_mutex_t), true);
	int ends[2];

	if (!liveness)
		return fail(why, "not enough memory to start");
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail_errno(why, "cannot start the tracer");
	tracer_pid = fork();
	if (!tracer_pid)
		run_tracer(shared, liveness, ends[1]);
	close_fd(&ends[1]);
	if (tracer_pid < 0) {
		close_fd(&ends[0]);
		return fail_errno(why, "cannot start the tracer");
	}
	notice_fd = ends[0];
	return 0;
}

static int check_script(struct sonde_run *run, struct failure *why)
{
	if (!sonde_run_target(run))
		return fail(why, "the user runtime probes only the process of -c or -x; "
				 "give one of them, or use the kernel runtime");
	if (space.needs_libc)
		return fail(why,
			    "embedded C cannot run inside another program; use the kernel runtime");
	return 0;
}

bool processes_arm(struct sonde_run *run, u32 n_vcpus)
{
	u32 entry_size = 0;
	const struct sonde_site *first = measure_sites(run, &entry_size);
	struct inside_run *shared;
	struct failure why;

	/* Any handler may name an address of the target. */
	if (!first && !(sonde_run_target(run) && space.uses & SONDE_USES_PROCESSES))
		return true;
	shared = check_script(run, &why) ? NULL : share_run(run, n_vcpus, entry_size, &why);
	if (shared && !events_choose(shared))
		return false;
	has_late_handlers |= shared && (takes_samples(shared) || space.uses & SONDE_USES_CALLS);
	if (!shared || start_tracer(shared, &why)) {
		sonde_run_report(run, SONDE_ERROR_ARMING, first, why.cause);
		return false;
	}
	while (notice_fd >= 0)
		if (await_notice(run) == NOTICE_ARMED)
			return true;
	processes_disarm(run);
	return false;
}

void processes_start(void)
{
	if (tracer_pid > 0)
		kill(tracer_pid, SIGNAL_START);
}

bool processes_finish(struct sonde_run *run)
{
	pid_t pid = load_relaxed(&tracer_pid);

	return sonde_run_is_live(run) && pid > 0 && has_late_handlers && !kill(pid, SIGNAL_FINISH);
}

/* A report that has to wait for the console comes back here. */
void processes_report(struct sonde_run *run)
{
	static bool reporting;

	if (reporting)
		return;
	reporting = true;
	while (notice_fd >= 0 && relay_notice(run, MSG_DONTWAIT) >= 0)
		;
	reporting = false;
}

void processes_disarm(struct sonde_run *run)
{
	if (tracer_pid <= 0)
		return;
	kill(tracer_pid, SIGNAL_LEAVE);
	while (notice_fd >= 0)
		relay_notice(run, 0);
	if (tracer_pid)
		waitpid(tracer_pid, NULL, 0);
	tracer_pid = 0;
}
