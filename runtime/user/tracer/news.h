/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tracer is a process of its own, so that it can put the program back as it was even if the
 * agent is killed. The agent sends it signals, and gets news.
 */
#ifndef SONDE_USER_TRACER_NEWS_H
#define SONDE_USER_TRACER_NEWS_H

#include <pthread.h>
#include <signal.h>

#include "lib/util.h"
#include "runtime/user/inside/inside.h"

#define SIGNAL_START SIGUSR1  /* the begin handlers have run */
#define SIGNAL_FINISH SIGALRM /* stop the run, after the samples so far */
#define SIGNAL_LEAVE SIGTERM

enum news_kind {
	NEWS_NOTE, /* for -v */
	NEWS_WARNING,
	NEWS_ERROR,
	NEWS_ARMED,
	NEWS_DONE,	/* the last */
	NEWS_LINGERING, /* in its place: a warning that the tracer outlasts the run */
};

struct news {
	enum news_kind kind;
	const struct sonde_site *site; /* or NULL */
	char text[1000];
};

/* presence lies in shared memory. The tracer holds it until it ends, however that comes about. */
__noreturn void run_tracer(struct inside_run *shared, pthread_mutex_t *presence, int news_fd);

#endif
