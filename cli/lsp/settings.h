/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the comments at the top of a script say of how it is run:
 *
 *	#!/usr/bin/sonde -g
 *	# options: -c ./server -I tapsets
 *	# args: 10 'two words'
 */
#ifndef SONDE_CLI_LSP_SETTINGS_H
#define SONDE_CLI_LSP_SETTINGS_H

#include "translator/translator.h"

struct job;

struct settings {
	struct translate_options translate;
	VEC(const struct backend *) backends; /* those to try, in order */
	bool warnings_fail;
	struct loc fault; /* a line that was not understood, if it has a source */
	struct failure why;
};

/* Adds those to the server's own. Only options that have a say in pass 2 count. */
void settings_read(struct arena *arena, const struct job *job, struct source *source,
		   struct settings *settings);

#endif
