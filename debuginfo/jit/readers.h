/* SPDX-License-Identifier: GPL-2.0 */
/* The two formats in which JIT compilers describe their code, read piece by piece as they grow. */
#ifndef SONDE_DEBUGINFO_JIT_READERS_H
#define SONDE_DEBUGINFO_JIT_READERS_H

#include "debuginfo/jit/history.h"

/* All zeroes is one at the start of a file. */
struct jit_reader {
	struct strbuf rest; /* what does not yet make a whole line or record */
	uint64_t position;  /* the lines that have been taken, or the bytes */
	uint64_t n_faults, first_fault;
	uint64_t code_size; /* that the present piece has described */
	bool skips;	    /* to the end of the line, or of the jitdump */

	/* Of a jitdump. */
	bool has_header, has_other_clock;
	uint32_t line_bias;
	struct strbuf lines; /* the record that waits for its code */
	uint64_t latest_ns;
};

void jit_reader_deinit(struct jit_reader *reader);

/* The period is that in which the piece was written. */
typedef void jit_read_fn(struct jit_reader *reader, struct bytes piece, struct period written,
			 struct code_history *history);

/* Lines of "START SIZE NAME". */
jit_read_fn perf_map_read;
jit_read_fn jitdump_read;

/* For the readers. Sets the name and the script from what the compiler calls the code. */
void name_generated_code(struct code_history *history, struct generated_code *code,
			 const char *name);

/* Large code costs time as well as memory, so one piece may describe only so much. */
bool jit_reader_admits(struct jit_reader *reader, uint64_t start, uint64_t size);

static inline void jit_reader_fault(struct jit_reader *reader)
{
	if (!reader->n_faults++)
		reader->first_fault = reader->position;
}

#endif
