/* SPDX-License-Identifier: GPL-2.0 */
/* The values of the limits in runtime/abi/limits.def for one run. */
#ifndef SONDE_TRANSLATOR_LIMITS_H
#define SONDE_TRANSLATOR_LIMITS_H

#include "lib/arena.h"
#include "lib/failure.h"
#include "runtime/abi/limits.h"

struct limit_row {
	const char *name;
	int64_t initial, least, most;
	const char *meaning;
};

extern const struct limit_row limit_rows[SONDE_N_LIMITS];

/* All zeroes leaves every limit at its default. */
struct limits {
	bool given[SONDE_N_LIMITS];
	int64_t values[SONDE_N_LIMITS];
};

/* Takes the NAME=VALUE of a -D option. Returns 1, with the cause, if NAME is not a limit. */
int limits_define(struct arena *arena, struct limits *limits, const char *definition,
		  struct failure *why);

int64_t limits_get(const struct limits *limits, enum sonde_limit limit);

#endif
