/* SPDX-License-Identifier: GPL-2.0 */
/* Joins what the members of a fleet send into one feed, for the reporter and the recording. */
#ifndef SONDE_CONSOLE_FLEET_JUNCTION_H
#define SONDE_CONSOLE_FLEET_JUNCTION_H

#include "console/fleet/member.h"
#include "console/live/run.h"
#include "console/recording/recorder.h"

struct junction {
	const struct run_options *options;
	struct members members;
	struct reporter reporter;
	struct recorder *recorder; /* or NULL */
	bool is_open;
	bool has_failed;	      /* to take a row, or to write */
	const struct member *present; /* whose rows were the last */
	u64 started_ns, saved_ns;
	u64 n_intervals;
	u64 interval_due_ns; /* for the members that are yet to end the next one, or 0 */
};

void junction_init(struct junction *junction, const struct run_options *options,
		   struct members members);
/* Writes the report. Reports what could not be written, and fails if so. */
int junction_close(struct junction *junction);

/* Starts the feed as the first member that is ready has started its own. Reports a failure. */
void junction_open(struct junction *junction);
/* All probes are armed. */
void junction_start(struct junction *junction);

/* Shows what the members have said on stderr. What several of them say alike is shown once. */
void junction_show_said(struct junction *junction);
void junction_show_output(struct junction *junction, struct member *member, enum member_fd which,
			  const struct strbuf *text);

/* Passes on the rows whose turn has come. Returns the time until more may be due, as poll() takes
 * it. */
int junction_pump(struct junction *junction);

#endif
