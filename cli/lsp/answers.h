/* SPDX-License-Identifier: GPL-2.0 */
/* What workers work out. */
#ifndef SONDE_CLI_LSP_ANSWERS_H
#define SONDE_CLI_LSP_ANSWERS_H

#include "cli/lsp/document.h"

struct job;

/* diagnostics.c: both return an array. The second has one entry, for the document as a whole. */
json_t *diagnose(const struct job *job, const struct document *document);
json_t *failure_diagnostics(const struct failure *why);

struct query {
	const struct job *job;
	const struct document *document;
	struct position position;
	bool is_unprompted; /* the editor asks because of the character that was typed */
};

typedef json_t *answer_fn(const struct query *query);

answer_fn answer_completion, answer_hover, answer_definition;

#endif
