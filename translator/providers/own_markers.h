/* SPDX-License-Identifier: GPL-2.0 */
/* For probes in an interpreter, which has one marker for all functions and says in which it is. */
#ifndef SONDE_TRANSLATOR_OWN_MARKERS_H
#define SONDE_TRANSLATOR_OWN_MARKERS_H

#include "translator/providers/provider.h"

/* process(PID), process("PATH") or process; with .library("PATTERN") unless that is NULL. */
struct marker_home {
	int pid;
	const char *path, *library;
};

/* Appends the sites of a marker, as those of a point. Their variables are the marker's. */
int own_marker_sites(struct provider_env *env, const struct point *point,
		     const struct marker_home *home, const char *marker, struct sites *sites,
		     struct failure *why);

/* The code of such a site's argument. */
const char *own_marker_argument(const struct site *site, unsigned int number);

/* Appends a glob as a regular expression, given those for any byte of a wildcard and for a dot. */
void regex_add_glob(struct strbuf *regex, const char *text, size_t length, const char *any,
		    const char *dot);

/* Returns the code of `subject =~ "regex"`. */
const char *match_code(struct arena *arena, const char *subject, const struct strbuf *regex);

#endif
