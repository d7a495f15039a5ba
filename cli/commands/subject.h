/* SPDX-License-Identifier: GPL-2.0 */
/* From the WHAT of a command to probe points. */
#ifndef SONDE_CLI_SUBJECT_H
#define SONDE_CLI_SUBJECT_H

#include "cli/commands/plan.h"

/*
 * Defines "returns" as the return points of all subjects, and "thread_ends" where they need it.
 * With
 * --under they are nested in its own; if there are none, "beneath" has all that could be.
 */
int plan_functions(struct plan *plan, struct failure *why);

/*
 * Whether a subject is FILE:LINE-FILE:LINE, FILE:LINE-LINE, two statements with a '-' between, or
 * two markers or probe points with ".." between.
 */
bool is_range(const char *subject);
/* Defines "starts" and "stops", and "thread_ends" likewise. */
int plan_range(struct plan *plan, const char *subject, struct failure *why);

#endif
