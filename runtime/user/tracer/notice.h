/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tracer is a process of its own, so that it can put the program back as it was even if the
 * agent is killed. The agent sends it signals, and gets notices back.
 */
#ifndef SONDE_USER_TRACER_NOTICE_H
#define SONDE_USER_TRACER_NOTICE_H

#include <pthread.h>
#include <signal.h>

#include "lib/util.h"
#include "runtime/user/inside/inside.h"

#define SIGNAL_START SIGUSR1  /* the begin handlers have run */
#define SIGNAL_FINISH SIGALRM /* stop the run, after what has happened so far */
#define SIGNAL_LEAVE SIGTERM

enum notice_kind {
	NOTICE_NOTE, /* for -v */
	NOTICE_WARNING,
	NOTICE_ERROR,
	NOTICE_ARMED,
	NOTICE_DONE,	  /* the last */
	NOTICE_LINGERING, /* in its place: the tracer outlasts the run, with a warning or without */
};

struct notice {
	enum notice_kind kind;
	const struct sonde_site *site; /* or NULL */
	char text[1000];
};

/* liveness lies in shared memory. The tracer holds it until it ends, however that comes about. */
__noreturn void run_tracer(struct inside_run *shared, pthread_mutex_t *liveness, int notice_fd);

#endif
