/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds out whether a name is in the target's program, in its libraries, in the kernel or a
 * module.
 */
#ifndef SONDE_CLI_SEARCH_H
#define SONDE_CLI_SEARCH_H

#include "cli/run/job.h"
#include "translator/providers/provider.h"

struct search {
	struct arena *arena; /* for the results */
	struct arena own;
	const struct options *options;
	struct provider_env env;
	struct object *program; /* or NULL */
	bool has_many_programs; /* the target is to run others than that */
	struct failure no_program;
};

struct source_line {
	const char *file, *number;
};

void search_init(struct search *search, const struct job *job);
void search_deinit(struct search *search);

bool search_program_has(struct search *search, const char *name);
/* Whether the target is likely to run a 32-bit program. */
bool search_is_narrow(struct search *search);
bool search_has_go(struct search *search);
/* Appends the probe points at which those that are written in Go switch goroutines. */
void search_goroutine_switches(struct search *search, struct strbuf *points);

/*
 * These append probe points: at least one for a name or a glob, and one for a marker. A range has
 * its start, its end and, if those are in one function, the return of that.
 */
int search_functions(struct search *search, const char *name, struct strings *points,
		     struct failure *why);
int search_marker(struct search *search, const char *name, struct strings *points,
		  struct failure *why);
int search_range(struct search *search, const struct source_line *start,
		 const struct source_line *stop, struct strings *points, struct failure *why);

#endif
