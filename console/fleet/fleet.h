/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A run on several machines. Each has a console in a process of its own, so that none can hold up
 * or harm another. Their rows are joined into one feed.
 */
#ifndef SONDE_CONSOLE_FLEET_FLEET_H
#define SONDE_CONSOLE_FLEET_FLEET_H

#include "console/fleet/member.h"
#include "console/live/run.h"

struct fleet_options {
	const struct run_options *run; /* for its output, its recording and -T */
	struct strings names;
	int patience;	 /* in seconds, for a machine that lags behind the others */
	bool reads_keys; /* the first machine gets stdin, even if there are others */
	member_fn *run_member;
	void *context;
};

/* Reports all that went wrong, and returns Sonde's exit status. */
int fleet_run(const struct fleet_options *options);

#endif
