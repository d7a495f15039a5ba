// SPDX-License-Identifier: GPL-2.0
/* The life of the tracer's process. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/file.h"
#include "runtime/user/tracer/sampling/samplers.h"
#include "runtime/user/common/run.h"

#define NOTICE_FD 3
#define SHARED_FD 4

/* A run of stops must not keep the agent's signals waiting. */
#define STOPS_PER_ROUND 64

struct tracer tracer;

bool is_first_notice(const struct sonde_site *site, bool is_armed)
{
	static VEC(bool) told;
	u32 number = 2 * sonde_run_site_number(tracer.run, site) + is_armed;

	while (told.n <= number)
		vec_push(&tracer.arena, &told, false);
	if (told.v[number])
		return false;
	told.v[number] = true;
	return true;
}

void tell(enum notice_kind kind, const struct sonde_site *site, const char *format, ...)
{
	struct notice notice = { .kind = kind, .site = site };
	va_list args;

	if ((kind == NOTICE_NOTE && !sonde_run_is_verbose(tracer.run)) ||
	    (kind == NOTICE_ERROR && tracer.failed))
		return;
	tracer.failed |= kind == NOTICE_ERROR;
	va_start(args, format);
	vsnprintf(notice.text, sizeof(notice.text), format, args);
	va_end(args);
	send_all(NOTICE_FD, &notice, offsetof(struct notice, text) + strlen(notice.text) + 1);
}

void linger_for(const struct task *task, const char *reason)
{
	autoclose int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (reason)
		tell(NOTICE_LINGERING, NULL,
		     "thread %d of process %d %s; the probes are idle, and will be taken out when "
		     "that is over",
		     task->tid, task->pid, reason);
	else
		tell(NOTICE_LINGERING, NULL, "%s", "");
	/* Whoever reads the run's output must not wait for us. */
	for (int fd = 0; fd <= NOTICE_FD; fd++)
		dup2(nowhere, fd);
}

static void part_from_agent(int notice_fd, sigset_t *signals)
{
	struct rlimit files;

	sigemptyset(signals);
	sigaddset(signals, SIGCHLD);
	sigaddset(signals, SIGNAL_START);
	sigaddset(signals, SIGNAL_FINISH);
	sigaddset(signals, SIGNAL_LEAVE);
	sigprocmask(SIG_BLOCK, signals, NULL);
	prctl(PR_SET_PDEATHSIG, SIGNAL_LEAVE);
	/* Ctrl-Z must not stop what the target may be waiting for. */
	setpgid(0, 0);
	prctl(PR_SET_NAME, TRACER_NAME);
	space.shared_fd = fcntl(space.shared_fd, F_DUPFD, SHARED_FD + 1);
	dup2(notice_fd, NOTICE_FD);
	space.shared_fd = dup2(space.shared_fd, SHARED_FD);
	close_range(SHARED_FD + 1, ~0U, 0);
	/* It keeps one for each process. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

/* The kernel marks a robust mutex when its holder dies. */
static u32 *hold_liveness(pthread_mutex_t *liveness)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(liveness, &attributes);
	pthread_mutex_lock(liveness);
	return (u32 *)&liveness->__data.__lock;
}

/* Waiting for one task may have used up the signal that told of another. */
static void serve_tasks(void)
{
	int status;

	for (int i = 0; i < STOPS_PER_ROUND; i++) {
		bool had_requests = requests_serve();
		pid_t tid = waitpid(-1, &status, __WALL | WNOHANG);

		if (tid > 0)
			handle_status(tid, status);
		else if (!had_requests)
			return;
	}
	kill(getpid(), SIGCHLD);
}

static int await_signal(const sigset_t *signals)
{
	u64 patience = requests_patience_ns()	      ?:
			       samplers_patience_ns() ?:
			       waits_period_ns()      ?:
							watchdog_period_ns();
	const struct timespec timeout = timespec_of(patience);

	return sigtimedwait(signals, NULL, patience ? &timeout : NULL);
}

static void finish(void)
{
	static const struct sonde_header stop = { sizeof(stop), SONDE_MESSAGE_STOP, 0 };

	serve_tasks();
	watchdog_check(true);
	if (takes_samples(tracer.shared))
		samplers_finish();
	else
		sonde_run_control(tracer.run, &stop, sizeof(stop));
}

static void serve(const sigset_t *signals)
{
	for (int signal = SIGCHLD; signal != SIGNAL_LEAVE; signal = await_signal(signals)) {
		if (signal == SIGNAL_START)
			each_task(task)
				task_begun(task);
		if (signal == SIGNAL_FINISH)
			finish();
		samplers_serve();
		watchdog_check(false);
		waits_tell();
		serve_tasks();
	}
}

/* A script without samples is here because it names addresses of the target. */
static bool needs_tracing(void)
{
	for (const struct sonde_site *site = tracer.sites; site < tracer.sites_end; site++)
		if (site_is(site, IN_PROCESS) && !site_is(site, A_SAMPLE))
			return true;
	return !takes_samples(tracer.shared);
}

static int arm(struct failure *why)
{
	if (needs_tracing()) {
		requests_listen();
		if (attach(why))
			return -1;
	}
	return tracer.failed ? 0 : samplers_start(why);
}

void run_tracer(struct inside_run *shared, pthread_mutex_t *liveness, int notice_fd)
{
	struct failure why;
	sigset_t signals;
	u32 n_sites;

	part_from_agent(notice_fd, &signals);
	tracer.shared = shared;
	tracer.run = shared->run;
	tracer.liveness = hold_liveness(liveness);
	landmarks = (struct landmarks){ inside_symbol("sonde_inside_process"),
					inside_symbol("sonde_inside_gate"),
					inside_symbol("sonde_inside_callers"),
					inside_symbol("sonde_inside_caller_stubs"),
					inside_symbol("sonde_inside_handler_stubs"),
					inside_symbol("sonde_inside_injected") };
	this_thread()->while_waiting = requests_serve_hits;
	tracer.sites = sonde_run_sites(tracer.run, &n_sites);
	tracer.sites_end = tracer.sites + n_sites;
	for (const struct sonde_site *site = tracer.sites; site < tracer.sites_end; site++)
		if (site_is(site, GIVEN_TASK))
			vec_push(&tracer.arena, &tracer.lives, site);
	if (!open_probed_files() && arm(&why))
		tell(NOTICE_ERROR, NULL, "%s%s%s", why.cause, *why.remedy ? "; " : "", why.remedy);
	if (!tracer.failed) {
		tell(NOTICE_ARMED, NULL, "%s", "");
		serve(&signals);
	}
	/* If the agent has died, nothing else has told the handlers to stop. */
	if (sonde_run_is_live(tracer.run))
		sonde_run_abandon(tracer.run);
	samplers_stop();
	detach();
	tell(NOTICE_DONE, NULL, "%s", "");
	_exit(0);
}
