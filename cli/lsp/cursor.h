/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What kind of word the cursor is in. That is told from the tokens before it, and so does not
 * depend on the script being finished.
 */
#ifndef SONDE_CLI_LSP_CURSOR_H
#define SONDE_CLI_LSP_CURSOR_H

#include "cli/lsp/analysis.h"

enum cursor_kind {
	CURSOR_NOWHERE, /* in a comment, a literal or embedded C, or on punctuation */
	CURSOR_NAME,
	CURSOR_AT_NAME,
	CURSOR_TARGET,
	CURSOR_MEMBER,
	CURSOR_COMPONENT, /* of a probe point */
	CURSOR_ARGUMENT,  /* the string of a component */
};

struct cursor {
	enum cursor_kind kind;
	bool completes;
	struct loc loc;	  /* of the word; to complete it, of what is before the cursor */
	const char *word; /* the text of that */
	struct span tokens;
	const struct token *token;
	struct span declaration;   /* the tokens of the probe, function or globals around it */
	const struct token *paren; /* the outermost ( or [ that is open in its block, or NULL */
	bool in_code;		   /* and not in the head of a declaration, or between two */
};

/* To complete, a letter is inserted into the source, so that there is a word at the cursor. */
void cursor_find(struct analysis *analysis, struct position position, bool completes,
		 struct cursor *cursor);

/* Whether a place is in the same declaration. */
static inline bool cursor_is_near(const struct cursor *cursor, struct loc loc)
{
	return is_in(loc, ORIGIN_SCRIPT) && loc.offset >= cursor->declaration.at->loc.offset &&
	       loc.offset < cursor->declaration.end->loc.offset;
}

static inline int paren_step(const struct token *token)
{
	return (token->kind == '(' || token->kind == '[') -
	       (token->kind == ')' || token->kind == ']');
}

#endif
