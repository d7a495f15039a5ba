/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Diagnostics: place, cause and remedy.
 *
 *	read.stp:3:14: error: unknown function 'pdi'
 *	    3 |   println(1, pdi())
 *	      |              ^~~
 *	  help: did you mean 'pid'?
 *
 * A message that was given for a place before is dropped with its help and notes, since a body is
 * checked once for each probe point that it serves.
 */
#ifndef SONDE_LANG_DIAG_H
#define SONDE_LANG_DIAG_H

#include <stdio.h>

#include "lang/source.h"
#include "lib/table.h"

#define MAX_DIAGNOSTICS 20

struct diag {
	struct arena *arena;
	FILE *out;
	/* If set, takes each "error", "warning", "help" and "note" in place of out. */
	void (*listener)(void *context, struct loc loc, const char *severity, const char *message);
	void *context;
	bool hide_warnings; /* -w */
	bool warnings_fail; /* -W */
	bool hide_places;   /* the user has not written the script, nor seen it */
	unsigned int errors, warnings;
	bool dropping; /* the last message was dropped */
	struct table seen;
};

void diag_error(struct diag *diag, struct loc loc, const char *format, ...) __printf(3, 4);
void diag_warning(struct diag *diag, struct loc loc, const char *format, ...) __printf(3, 4);

/* These add to the last error or warning. */
void diag_help(struct diag *diag, const char *format, ...) __printf(2, 3);
void diag_note(struct diag *diag, struct loc loc, const char *format, ...) __printf(3, 4);

/* An error with the failure's cause, and its remedy as help. */
void diag_failure(struct diag *diag, struct loc loc, const struct failure *why);

#endif
