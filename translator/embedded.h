/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Embedded C. Once bound, a NODE_EMBEDDED is always an expression:
 *
 *	function	whose body it is, or NULL
 *	list		that function's parameters, or the variables that an expression names
 *	left		a block that shows the other passes how the C uses globals; it is never run
 */
#ifndef SONDE_TRANSLATOR_EMBEDDED_H
#define SONDE_TRANSLATOR_EMBEDDED_H

#include "translator/program.h"

/* Starts the file's name in a #line, which keeps the compiler from reading the script. */
#define EMBEDDED_FILE_PREFIX "script:"

/* Whether the C has a comment that holds only this word. */
bool embedded_has_marker(const struct node *code, const char *marker);

/* These give a node the shape above, and leave its children to be bound. */
void embedded_prepare(struct program *program, struct node *code);
void embedded_prepare_body(struct program *program, struct function *function);
/* Turns @const into embedded C. Returns false after reporting why it cannot. */
bool embedded_from_const(struct program *program, struct node *node);

/* Refuses a call of a function that is marked as needing -g. */
void embedded_check_call(struct program *program, const struct node *call);
void embedded_check(struct program *program, const struct node *code);

#endif
