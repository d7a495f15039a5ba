/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a flight recorder holds for its readers. Messages, which are what the run writes to stderr,
 * have a ring of their own, so that no flood of output overwrites an error.
 */
#ifndef SONDE_CONSOLE_FLIGHT_HOLDINGS_H
#define SONDE_CONSOLE_FLIGHT_HOLDINGS_H

#include "console/flight/ring.h"

#define ALL_TO_COME UINT64_MAX

struct holdings {
	struct text_ring output, messages;
	u64 output_before_messages;	  /* where the output stood when the last one came */
	u64 output_limit, messages_limit; /* the offsets that the reader is to get to */
	struct flight_packet piece;	  /* taken from a ring, but not yet released */
};

void holdings_init(struct holdings *holdings, size_t output_size);
void holdings_deinit(struct holdings *holdings);

void holdings_add_messages(struct holdings *holdings, const char *text, size_t len);
size_t holdings_size(const struct holdings *holdings);

void holdings_set_limit(struct holdings *holdings, u64 output, u64 messages);
bool holdings_reached_limit(const struct holdings *holdings);

/* Returns the same piece until that is released, or NULL if there is none within the limit. */
const struct flight_packet *holdings_next(struct holdings *holdings);
void holdings_release(struct holdings *holdings);

/* Moves all that is held, if anything is, to a file beside those of -o. */
int holdings_save(struct holdings *holdings, const char *output);

/* The warning that stands in for what was overwritten before a piece. The caller frees it. */
char *describe_gap(const struct flight_packet *piece);

#endif
