/* SPDX-License-Identifier: GPL-2.0 */
/* What the string and regular expression primitives keep for each CPU. */
#ifndef SONDE_CORE_TEXT_H
#define SONDE_CORE_TEXT_H

#include "base.h"

#define TEXT_STRINGS 1

/* Starts as all zeroes, but for strings. */
struct text_state {
	bool matched;
	char *strings; /* TEXT_STRINGS buffers of MAXSTRINGLEN bytes, zeroed at the start */
};

/* Runs before every handler. */
static inline void text_reset(struct text_state *text)
{
	text->matched = false;
}

#endif
