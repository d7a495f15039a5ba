/* SPDX-License-Identifier: GPL-2.0 */
/* Where text goes, a batch at a time. After a write has failed, the rest is thrown away. */
#ifndef SONDE_CONSOLE_OUTPUT_H
#define SONDE_CONSOLE_OUTPUT_H

#include "lib/failure.h"
#include "lib/strbuf.h"

struct output {
	int fd;
	const char *path; /* of -o; NULL for a descriptor that we were given */
	int error;	  /* of the write that failed */
	struct strbuf pending;
};

/* The path may hold strftime() conversions. NULL stands for stdout. */
int output_open(struct arena *arena, struct output *output, const char *path, struct failure *why);
/* Fails if anything could not be written, unless that was because nobody reads it any more. */
int output_close(struct output *output, struct failure *why);

void output_flush(struct output *output);

#endif
