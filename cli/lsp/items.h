/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The things that the word at the cursor may be the start of, or that it names. Completion offers
 * them, a hover describes them, and a definition is their place.
 */
#ifndef SONDE_CLI_LSP_ITEMS_H
#define SONDE_CLI_LSP_ITEMS_H

#include "cli/lsp/cursor.h"
#include "lang/doc.h"

/* The protocol's numbers. */
enum item_kind {
	ITEM_FUNCTION = 3,
	ITEM_MEMBER = 5,
	ITEM_VARIABLE = 6,
	ITEM_VALUE = 12,
	ITEM_KEYWORD = 14,
	ITEM_EVENT = 23,
	ITEM_OPERATOR = 24,
};

struct item {
	enum item_kind kind;
	const char *name;
	const char *detail; /* its declaration or its type; optional, as is the rest */
	const char *help;
	struct loc loc;
	const char *file; /* in place of loc, for the probed code */
	unsigned int line;
};

struct items {
	VEC_FIELDS(struct item);
	struct analysis *analysis;
	struct arena *arena;
	const struct cursor *cursor;
	bool has_more; /* a longer word would find some that are not among these */
	struct table seen;
	struct table docs; /* the struct docs of each source */
};

/* Whether a name fits the word at the cursor. */
bool items_want(const struct items *items, const char *name);
/* Adds one that is wanted, unless it is there already. Functions differ by their detail. */
void items_offer(struct items *items, struct item item);
/* The same for one of any name. */
void items_add(struct items *items, struct item item);

/* The doc comment on a name that is defined in a source, or NULL. */
const struct doc *items_doc(struct items *items, const struct source *source, const char *name);
const char *doc_text(struct arena *arena, const struct doc *doc);

/* names.c */
void find_names(struct items *items);
void find_macros(struct items *items);
/* builtins.c */
void add_keywords(struct items *items);
void add_prints(struct items *items);
void add_operators(struct items *items);
/* target.c */
void find_target_variables(struct items *items);
void find_members(struct items *items);
/* points.c */
void find_points(struct items *items);

#endif
