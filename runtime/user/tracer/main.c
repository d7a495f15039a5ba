// SPDX-License-Identifier: GPL-2.0
/* The life of the tracer's process. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/file.h"
#include "runtime/user/tracer/samplers.h"
#include "runtime/user/user.h"

#define NEWS_FD 3

/* A run of stops must not keep the agent's signals waiting. */
#define STOPS_PER_ROUND 64

struct tracer tracer;

/* Each process that loads a file would have the same to say of its sites. */
static bool is_news(const struct sonde_site *site)
{
	static VEC(bool) told;
	u32 number = sonde_run_site_number(tracer.run, site);

	while (told.n <= number)
		vec_push(&tracer.arena, &told, false);
	if (told.v[number])
		return false;
	told.v[number] = true;
	return true;
}

void tell(enum news_kind kind, const struct sonde_site *site, const char *format, ...)
{
	struct news news = { .kind = kind, .site = site };
	va_list args;

	if ((kind == NEWS_NOTE && (!sonde_run_is_verbose(tracer.run) || !is_news(site))) ||
	    (kind == NEWS_ERROR && tracer.failed))
		return;
	tracer.failed |= kind == NEWS_ERROR;
	va_start(args, format);
	vsnprintf(news.text, sizeof(news.text), format, args);
	va_end(args);
	send_all(NEWS_FD, &news, offsetof(struct news, text) + strlen(news.text) + 1);
}

void linger_for(const struct task *task)
{
	autoclose int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);

	tell(NEWS_LINGERING, NULL,
	     "thread %d of process %d does not leave the kernel; "
	     "the probes are idle, and will be taken out when it does",
	     task->tid, task->pid);
	/* Whoever reads the run's output must not wait for us. */
	for (int fd = 0; fd <= NEWS_FD; fd++)
		dup2(nowhere, fd);
}

static void part_from_agent(int news_fd, sigset_t *signals)
{
	struct rlimit files;

	sigemptyset(signals);
	sigaddset(signals, SIGCHLD);
	sigaddset(signals, SIGNAL_START);
	sigaddset(signals, SIGNAL_FINISH);
	sigaddset(signals, SIGNAL_LEAVE);
	sigprocmask(SIG_BLOCK, signals, NULL);
	prctl(PR_SET_PDEATHSIG, SIGNAL_LEAVE);
	prctl(PR_SET_NAME, "sonde-tracer");
	dup2(news_fd, NEWS_FD);
	close_range(NEWS_FD + 1, ~0U, 0);
	/* It keeps one for each process. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

/* The kernel marks a robust mutex when its holder dies. */
static u32 *announce_presence(pthread_mutex_t *presence)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(presence, &attributes);
	pthread_mutex_lock(presence);
	return (u32 *)&presence->__data.__lock;
}

static void serve_stops(void)
{
	int status;

	for (int i = 0; i < STOPS_PER_ROUND; i++) {
		pid_t tid = waitpid(-1, &status, __WALL | WNOHANG);

		if (tid <= 0)
			return;
		handle_status(tid, status);
	}
	kill(getpid(), SIGCHLD);
}

static int await_signal(const sigset_t *signals)
{
	u64 patience = samplers_patience_ns() ?: waits_period_ns();
	const struct timespec timeout = timespec_of(patience);

	return sigtimedwait(signals, NULL, patience ? &timeout : NULL);
}

static void serve(const sigset_t *signals)
{
	for (int signal = SIGCHLD; signal != SIGNAL_LEAVE; signal = await_signal(signals)) {
		if (signal == SIGNAL_START)
			each_task(task)
				task_begun(task);
		if (signal == SIGNAL_FINISH)
			samplers_finish();
		serve_stops();
		samplers_serve();
		waits_tell();
	}
}

/* A script without samples is here because it names addresses of the target. */
static bool needs_tracing(void)
{
	for (const struct sonde_site *site = tracer.sites; site < tracer.sites_end; site++)
		if (site->source == SONDE_SOURCE_UPROBE || site->source == SONDE_SOURCE_PROCESS ||
		    site->source == SONDE_SOURCE_COUNTER)
			return true;
	return !takes_samples(tracer.shared);
}

static int arm(struct failure *why)
{
	if (needs_tracing() && attach(why))
		return -1;
	return tracer.failed ? 0 : samplers_start(why);
}

void run_tracer(struct inside_run *shared, pthread_mutex_t *presence, int news_fd)
{
	struct failure why;
	sigset_t signals;
	u32 n_sites;

	part_from_agent(news_fd, &signals);
	tracer.shared = shared;
	tracer.run = shared->run;
	tracer.presence = announce_presence(presence);
	tracer.sites = sonde_run_sites(tracer.run, &n_sites);
	tracer.sites_end = tracer.sites + n_sites;
	if (!open_probed_files() && arm(&why))
		tell(NEWS_ERROR, NULL, "%s%s%s", why.cause, *why.remedy ? "; " : "", why.remedy);
	if (!tracer.failed) {
		tell(NEWS_ARMED, NULL, "%s", "");
		serve(&signals);
	}
	/* If the agent has died, nothing else has told the handlers to stop. */
	if (sonde_run_is_live(tracer.run))
		sonde_run_abandon(tracer.run);
	samplers_stop();
	detach();
	tell(NEWS_DONE, NULL, "%s", "");
	_exit(0);
}
