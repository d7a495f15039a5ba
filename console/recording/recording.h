/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the rows of a recording. Nothing in the file is trusted, and nothing that it names is
 * opened. */
#ifndef SONDE_CONSOLE_RECORDING_RECORDING_H
#define SONDE_CONSOLE_RECORDING_RECORDING_H

#include "console/recording/chunks.h"
#include "console/rows/row.h"

struct read_frame {
	struct frame frame;
	u64 address; /* that it had last */
};

struct recording {
	struct chunks chunks;
	struct byte_reader entries; /* what is left of the present chunk */
	struct arena arena;
	struct arena row_arena;
	struct strings texts;
	VEC(struct read_frame *) frames;
	VEC(struct row_type *) types;
	VEC(struct value) values;
	struct stack stacks[SONDE_MAX_ROW_STACKS];
	u32 n_stacks;
	s64 time_ns;  /* how long the run had lasted, as far as is known */
	bool is_over; /* it has no more rows */
	bool is_cut;
};

/* As chunks_open(). Needs recording_close() even after a failure. */
int recording_open(struct recording *recording, const char *path, FILE *stream,
		   struct failure *why);
void recording_close(struct recording *recording);

/* Returns 1 with a row, or 0 at the end, or if a stream has none yet. */
int recording_next(struct recording *recording, struct row *row, struct failure *why);

#endif
