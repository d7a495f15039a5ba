/* SPDX-License-Identifier: GPL-2.0 */
/* The outer layer of a recording: its header, and chunks that are checked and unpacked. */
#ifndef SONDE_CONSOLE_RECORDING_CHUNKS_H
#define SONDE_CONSOLE_RECORDING_CHUNKS_H

#include <stdio.h>
#include <zstd.h>

#include "lib/failure.h"
#include "lib/strbuf.h"

struct chunks {
	const char *path;
	FILE *file;
	bool is_live; /* that is still being written */
	ZSTD_DCtx *zstd;
	uint64_t offset, next_offset; /* in the file, of the present chunk and of the next */
	struct strbuf packed, plain;
};

/*
 * "-" is the standard input. A stream takes the place of the file; it must have no buffer, and
 * stays the caller's. Needs chunks_close() even after a failure.
 */
int chunks_open(struct chunks *chunks, const char *path, FILE *stream, struct failure *why);
void chunks_close(struct chunks *chunks);

/* Whether a stream has none now, but may have later. */
bool chunks_are_awaited(const struct chunks *chunks);
/* Returns 1 with the next chunk in plain, or 0 if the file has no further whole one. */
int chunks_next(struct chunks *chunks, struct failure *why);
/* Fails unless the file ends here. */
int chunks_expect_end(struct chunks *chunks, struct failure *why);
/* Fails, and blames the present chunk. */
int chunks_damaged(const struct chunks *chunks, const char *what, struct failure *why);

#endif
