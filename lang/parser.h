/* SPDX-License-Identifier: GPL-2.0 */
/* What the grammar calls: to get tokens, to build the tree, and to explain and survive errors. */
#ifndef SONDE_LANG_PARSER_H
#define SONDE_LANG_PARSER_H

#include "lang/token.h"

struct parser {
	struct input *in;
	struct arena *arena;
	struct unit *unit;
	size_t group_bytes; /* counts toward MAX_GROUP_BYTES */

	const struct token
		*next; /* the one to hand out; a T_END stands at either end of them all */
	const struct token *current;	/* the last one handed out; NULL after recovery */
	VEC(const struct token *) open; /* the brackets that are open before the current token */

	const struct token *declaration; /* where the one being read starts */
	bool troubled;			 /* it had an error, so its braces may be off */
	const struct token *unclosed_at; /* the token before which missing braces are supplied */
	bool owes_brace;
};

/* The kinds of token that would have been right in place of a wrong one. */
struct expectation {
	bool kinds[T_JUNK + 1];
};

/* cursor.c */
const struct token *next_token(struct parser *p);
/* Whether the current token is EOF or a declaration that shows a '}' to be missing. */
bool lacks_brace(const struct parser *p);
/* After an error, these skip to where reading can go on without more of them. */
void resume_at_statement(struct parser *p);
void resume_at_declaration(struct parser *p);

/* mistake.c */
void explain_mistake(struct parser *p, const struct expectation *expected);

/* tree.c */
void report_too_deep(struct parser *p, struct loc loc);
struct node *tree(struct parser *p, enum node_kind kind, struct loc loc, struct node *const *kids,
		  const struct nodes *list);
#define TREE(p, kind, loc, ...) tree(p, kind, loc, (struct node *[NODE_KIDS]){ __VA_ARGS__ }, NULL)
struct nodes tree_append(struct parser *p, struct nodes list, struct node *node);
struct nodes tree_statement(struct parser *p, struct nodes list, struct node *statement);
struct node *tree_list(struct parser *p, enum node_kind kind, struct loc loc, struct node *left,
		       struct nodes list);
struct node *tree_leaf(struct parser *p, enum node_kind kind, const struct token *token);
struct node *tree_operator(struct parser *p, enum node_kind kind, const struct token *op,
			   struct node *left, struct node *right);
struct node *tree_unary(struct parser *p, const struct token *op, struct node *operand);
struct node *tree_variable(struct parser *p, const struct token *name);
struct node *tree_target(struct parser *p, const struct token *name);
struct node *tree_member(struct parser *p, struct node *left, const struct token *name);
struct node *tree_index(struct parser *p, struct node *left, struct loc loc, struct nodes keys);
struct node *tree_pretty(struct parser *p, struct node *left, struct loc loc, size_t dollars);
struct node *tree_call(struct parser *p, const struct token *name, struct nodes args);
struct node *tree_at(struct parser *p, const struct token *name, struct nodes args);
/* A foreach's head is made first, from names whose op is their sort sign, and then completed. */
struct node *tree_loop_head(struct parser *p, struct node *value, struct nodes keys,
			    struct node *array);
void tree_sort_by_value(struct parser *p, struct node *loop, const struct token *extractor,
			struct node *rank, const struct token *sign);
struct node *tree_foreach(struct parser *p, struct loc loc, struct node *head, struct node *limit,
			  struct node *body);

/* declaration.c */
struct global_decl *declare_global(struct parser *p, const struct token *name, bool wraps,
				   const struct node *capacity, struct node *initial);
struct function_decl *declare_function(struct parser *p, const struct token *name,
				       const struct token *type);
void declare_param(struct parser *p, struct function_decl *function, const struct token *name,
		   const struct token *type);
void declare_priority(struct parser *p, struct function_decl *function, const struct node *number);
void declare_body(struct parser *p, struct function_decl *function, struct node *body);
void declare_console(struct parser *p, struct function_decl *function, const struct token *library,
		     const struct token *symbol);
struct probe_decl *declare_alias_names(struct parser *p, struct probe_decl *alias,
				       struct points names);
/* The alias is NULL for a plain probe. */
void declare_probe(struct parser *p, struct probe_decl *alias, struct points points,
		   struct node *body, struct node *epilogue);

/* points.c */
struct points points_create(struct parser *p, const struct token *word, struct node *arg);
/* Every point of left, continued by every point of right. */
struct points points_join(struct parser *p, struct points left, struct points right);
struct points points_append(struct parser *p, struct points list, struct points more);
struct points points_group(struct parser *p, struct loc loc, struct points members);
/* The mark is ? or !. Both it and the condition may be NULL. */
struct points points_qualify(struct parser *p, struct points points, const struct token *mark,
			     struct node *condition);

#endif
