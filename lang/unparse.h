/* SPDX-License-Identifier: GPL-2.0 */
/* From tree to text, which parses back to the same tree. All of these append to out. */
#ifndef SONDE_LANG_UNPARSE_H
#define SONDE_LANG_UNPARSE_H

#include "lang/ast.h"

void unparse_unit(struct strbuf *out, const struct unit *unit);

/*
 * An expression or a statement, without a final newline. The kinds that only the translator makes
 * are shown as calls of their text.
 */
void unparse_node(struct strbuf *out, const struct node *node);

/* The components alone, as pp() would give them. */
void unparse_point(struct strbuf *out, const struct point *point);

/* A string literal, in quotes. */
void unparse_string(struct strbuf *out, const char *text);

#endif
