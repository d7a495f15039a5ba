/* SPDX-License-Identifier: GPL-2.0 */
/* Takes a script that may be half typed as far as it has names, sites and types. */
#ifndef SONDE_CLI_LSP_OUTLINE_H
#define SONDE_CLI_LSP_OUTLINE_H

#include "cli/lsp/cursor.h"

/* One of the ways in which the code at the cursor runs. */
struct body {
	struct function *function;
	const struct handler *handler; /* NULL in a function */
};

struct bodies {
	VEC_FIELDS(struct body);
};

/* Parses the script, without the statements that are wrong, and the tapsets. */
struct unit *outline_parse(struct analysis *analysis);

/* Then binds and types it, and appends the bodies that the cursor's declaration has become. */
void outline_resolve(struct analysis *analysis, const struct cursor *cursor, struct bodies *bodies);

/* Calls node_walk() on all the code of a script. */
void outline_walk(const struct unit *unit, bool (*visit)(struct node *node, void *context),
		  void *context);

#endif
