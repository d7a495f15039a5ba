/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the functions, the inlined frames and the lines of a stack's addresses. */
#ifndef SONDE_CONSOLE_LIVE_SYMBOLIZER_H
#define SONDE_CONSOLE_LIVE_SYMBOLIZER_H

#include "console/live/images.h"
#include "console/rows/row.h"

/* Start from the images. */
struct symbolizer {
	struct images *images;
	struct jit *jit; /* or NULL */
	struct arena arena;
	struct table places; /* the frames of each that has been met */
	struct strbuf key;
	u32 n_frames;
};

void symbolizer_deinit(struct symbolizer *symbolizer);

/* Returns false for a record that makes no sense. The stack keeps its memory for the next. */
bool symbolize(struct symbolizer *symbolizer, const struct sonde_stack_record *record,
	       struct stack *stack);

#endif
