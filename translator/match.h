/* SPDX-License-Identifier: GPL-2.0 */
/* Matches a probe point against the names of aliases and the forms that providers take. */
#ifndef SONDE_TRANSLATOR_MATCH_H
#define SONDE_TRANSLATOR_MATCH_H

#include "translator/program.h"

struct match {
	struct point point;	   /* without wildcards in the part that matched */
	uint32_t n_matched;	   /* the components after these are an alias's suffix */
	const struct alias *alias; /* or NULL, and: */
	const struct provider *provider;
};

struct matches {
	VEC_FIELDS(struct match);
};

bool point_has_wildcard(const struct point *point);

/* Appends each way to write a point that a provider takes. An argument has only its kind. */
void provider_forms(struct program *program, struct points *points);

void match_point(struct program *program, const struct point *point, struct matches *matches);

/* Says what may have been meant by a point that matches nothing. */
void explain_mismatch(struct program *program, const struct point *point, struct failure *why);

#endif
