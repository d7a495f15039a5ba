/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the few names nearest to one that does not exist. */
#ifndef SONDE_LIB_SUGGEST_H
#define SONDE_LIB_SUGGEST_H

#include "lib/arena.h"

#define MAX_SUGGESTIONS 3

/* Start from { .wanted = name }. */
struct suggestions {
	const char *wanted;
	unsigned int count;
	struct suggestion {
		const char *name;
		unsigned int distance;
	} best[MAX_SUGGESTIONS];
};

/* The candidate is not copied. */
void suggest(struct suggestions *near, const char *candidate);

/* Returns "did you mean 'a', 'b' or 'c'?", or NULL when nothing came close. */
const char *suggestions_text(const struct suggestions *near, struct arena *arena);

#endif
