/* SPDX-License-Identifier: GPL-2.0 */
/* Where text goes, a batch at a time. After a write has failed, the rest is thrown away. */
#ifndef SONDE_CONSOLE_OUTPUT_H
#define SONDE_CONSOLE_OUTPUT_H

#include "lib/failure.h"
#include "lib/strbuf.h"
#include "lib/vec.h"

/* Of -S. 0 sets no limit. */
struct output_limits {
	uint64_t size;	/* in bytes */
	uint32_t count; /* of the files that are kept */
};

struct output {
	int fd;
	const char *path; /* of -o; NULL for a descriptor that we were given */
	const char *pattern;
	struct arena *arena;
	struct output_limits limits;
	struct strings files; /* all so far; path is the last */
	uint64_t written;     /* to that one */
	int error;	      /* of the write that failed */
	struct strbuf pending;
};

/* The path may hold strftime() conversions. NULL stands for stdout. */
int output_open(struct arena *arena, struct output *output, const char *path,
		struct output_limits limits, struct failure *why);
/* Fails if anything could not be written, unless that was because nobody reads it any more. */
int output_close(struct output *output, struct failure *why);

void output_flush(struct output *output);
/* Leaves the rest pending if it would have to wait, while there is something to read from other. */
void output_flush_until_readable(struct output *output, int other);

/* Goes on in the next file, if the output is to files. */
void output_switch(struct output *output);
/* Switches if the record that starts at this offset of pending would make the file too large. */
void output_end_record(struct output *output, size_t start);

#endif
