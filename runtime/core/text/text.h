/* SPDX-License-Identifier: GPL-2.0 */
/* What the string and regular expression primitives keep for each CPU. */
#ifndef SONDE_CORE_TEXT_TEXT_H
#define SONDE_CORE_TEXT_TEXT_H

#include "runtime/abi/script.h"
#include "runtime/core/base.h"

enum text_string {
	TEXT_MATCH, /* the part of its subject that the last =~ matched */
	TEXT_TOKENS,
	TEXT_SCRATCH,
	TEXT_ERROR,
	TEXT_STRINGS,
};

/* Enough for any double, and for any number halfway between two. */
#define DECIMAL_DIGITS 800
#define DECIMAL_HEADROOM 19 /* the digits that one multiplication can add */

/* The number 0.DIGITS times ten to the power of point. No zero starts or ends the digits. */
struct decimal {
	s32 n_digits, point;
	bool inexact; /* there was more than would fit */
	u8 digits[DECIMAL_DIGITS + DECIMAL_HEADROOM];
};

/* Starts as all zeroes, but for strings. */
struct text_state {
	u32 n_groups;	/* of the last =~, or 0 if that did not match */
	u32 next_token; /* an offset into TEXT_TOKENS */
	char *strings;	/* TEXT_STRINGS buffers of MAXSTRINGLEN bytes, zeroed at the start */
	u32 groups[2 * SONDE_REGEX_MAX_GROUPS];
	struct decimal decimal; /* too large for a handler's stack */
};

/* Runs before every handler. */
static inline void text_reset(struct text_state *text)
{
	text->n_groups = 0;
}

char *sonde_text_string(struct sonde_ctx *c, enum text_string which);

#define STEPS_PER_ACTION 8

/*
 * Searches can take far longer than a statement, so they pay for their steps from MAXACTION. Leaves
 * the steps that are not paid for yet. Fails, with false, when the actions run out.
 */
static inline bool text_charge(struct sonde_ctx *c, u64 *steps)
{
	c->actions -= (s64)(*steps / STEPS_PER_ACTION);
	*steps %= STEPS_PER_ACTION;
	if (likely(c->actions >= 0))
		return true;
	sonde_raise(c, SONDE_ERROR_ACTIONS);
	return false;
}

#endif
