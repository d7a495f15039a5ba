/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the records of prints and stacks into rows. */
#ifndef SONDE_CONSOLE_LIVE_DECODER_H
#define SONDE_CONSOLE_LIVE_DECODER_H

#include "console/live/calls.h"
#include "console/live/module.h"
#include "runtime/abi/record.h"

struct decoder {
	const struct module *module;
	struct calls *calls;
	char texts[512]; /* the first that it formats for a row, which saves an allocation */
	u32 texts_used;
	struct row_type *types; /* for each of the module's formats */

	/* Those that wait for their row. */
	struct stack stacks[SONDE_MAX_ROW_STACKS];
	u32 n_stacks;

	struct arena arena;
	struct arena row_arena; /* for the present row's statistics, and the results of its calls */
	VEC(struct value) values;
};

void decoder_init(struct decoder *decoder, const struct module *module, struct calls *calls);
void decoder_deinit(struct decoder *decoder);

/* Returns false for a record that does not fit its format. The values point into the record. */
bool decode_print(struct decoder *decoder, const struct sonde_header *record, struct row *row);

/* Returns the stack to fill in for a row that is yet to come, or NULL if no row has so many. */
struct stack *decoder_add_stack(struct decoder *decoder, bool is_first);

#endif
