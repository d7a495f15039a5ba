/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Why something could not be done, in the user's terms. A function that can fail takes a
 * struct failure as its last parameter, fills it in, and returns -1 or NULL. Its caller decides
 * whether that becomes a diagnostic with a place, a line of `sonde doctor`, or nothing.
 *
 * Messages start in lower case and end without a full stop.
 */
#ifndef SONDE_LIB_FAILURE_H
#define SONDE_LIB_FAILURE_H

#include "lib/util.h"

struct failure {
	char cause[2048];
	char remedy[2048]; /* may be empty */
};

/* Both set the cause and clear the remedy; fail_errno() appends ": " and the text of errno. */
void failure_set(struct failure *why, const char *format, ...) __printf(2, 3);
void failure_set_errno(struct failure *why, const char *format, ...) __printf(2, 3);
void failure_set_remedy(struct failure *why, const char *format, ...) __printf(2, 3);
/* Puts the place and ": " before the cause, and keeps the remedy. */
void failure_set_place(struct failure *why, const char *place);

static inline int failed(void)
{
	return -1;
}

/* The same as expressions worth -1, for `return fail(why, ...)`. */
#define fail(...) (failure_set(__VA_ARGS__), failed())
#define fail_errno(...) (failure_set_errno(__VA_ARGS__), failed())
#define remedy(...) (failure_set_remedy(__VA_ARGS__), failed())
#define failed_at(...) (failure_set_place(__VA_ARGS__), failed())

/* Prints the cause and the remedy on stderr. */
void failure_report(const struct failure *why);

#endif
