/* SPDX-License-Identifier: GPL-2.0 */
/* Feeds recordings to a reporter. */
#ifndef SONDE_CONSOLE_RECORDING_REPLAY_H
#define SONDE_CONSOLE_RECORDING_REPLAY_H

#include "console/recording/recording.h"
#include "console/reporter.h"

struct replayed {
	struct recording recording;
	bool has_ended; /* for the reporter */
};

/* A report points into its recordings, so the two end together. */
struct replay {
	struct reporter reporter;
	struct replayed *feeds;
	u32 n_feeds;
};

/* Reads how each recording starts. Needs replay_close() even after a failure. */
int replay_open(struct replay *replay, const char *const *paths, u32 n_paths,
		const struct reporter_options *options, struct failure *why);
/* Fails if anything could not be written. */
int replay_close(struct replay *replay, struct failure *why);

/* Reads all of them, interval by interval, and says of each if it was cut off. */
int replay_run(struct replay *replay, struct failure *why);

#endif
