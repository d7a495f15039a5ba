/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that write the C share. The C is written in the terms of runtime/abi/code.h. */
#ifndef SONDE_TRANSLATOR_EMIT_H
#define SONDE_TRANSLATOR_EMIT_H

#include "translator/emit/emitter.h"
#include "translator/passes.h"

/*
 * Room for the values in the middle of an expression, used like a stack. The first few numbers are
 * C variables, and all else lies in the frame, so that the C stack stays small.
 */
struct room {
	uint32_t numbers, strings, values;
};

/* The function or handler that is being written. */
struct writer {
	struct emitter *emitter;
	struct arena *arena;
	struct function *function;
	struct strbuf text;
	unsigned int indent;
	const char **names; /* of its variables, in C */
	struct room used, most;
	uint32_t n_labels, n_cursors, most_cursors;
	uint32_t loop;	      /* the number in the labels of the innermost one */
	const char *on_error; /* a label */
	bool needs_locks;     /* on this path, they have yet to be taken */
	bool counts_actions;
	bool can_fail;
};

/* A C expression that has no effects and cannot fail. */
struct operand {
	const char *code;
	bool stable; /* nothing that the script does can change its value */
};

#define MAX_C_NUMBERS 16

/* writer.c */
void put(struct writer *w, const char *format, ...) __printf(2, 3);
void put_open(struct writer *w, const char *format, ...) __printf(2, 3);
void put_else(struct writer *w);
void put_close(struct writer *w);
void put_label(struct writer *w, const char *kind, uint32_t id);
/* Leaves through on_error if the last call failed, or with an error if the condition holds. */
void put_check(struct writer *w, struct loc loc);
void put_call_check(struct writer *w, const struct node *call);
void put_fail_if(struct writer *w, struct loc loc, const char *condition, const char *error);
void put_lock(struct writer *w);
const char *code(struct writer *w, const char *format, ...) __printf(2, 3);
const char *new_number(struct writer *w);
const char *new_string(struct writer *w);
/* Returns the index in f->v of the first of count values. */
uint32_t new_values(struct writer *w, uint32_t count);
/* A C identifier that shows the script's name, and is unique by its prefix and index. */
const char *c_name(struct arena *arena, char prefix, uint32_t index, const char *name);
const char *c_number(struct arena *arena, int64_t number);
const char *c_string(struct arena *arena, const char *text);

/* expr.c */
struct operand emit_value(struct writer *w, struct node *node);
/* out is a buffer that node cannot see. */
void emit_string_into(struct writer *w, struct node *node, const char *out);
void emit_effect(struct writer *w, struct node *node);
/* Copies a value that may change into room of its own. */
struct operand pin(struct writer *w, struct operand operand, enum type type);
/* Evaluates from left to right; the results outlast further code that has the effects `after`. */
struct operand *emit_operands(struct writer *w, struct node **nodes, uint32_t count,
			      unsigned int after);
/* Fails, where op is a division, if right is 0. */
const char *emit_arithmetic(struct writer *w, struct loc loc, enum op op, const char *left,
			    struct operand right);

/* lvalue.c: variables, and the elements of arrays. */
const char *emit_variable(struct writer *w, const struct var *var);
void emit_store(struct writer *w, const struct var *var, const char *value);
struct operand emit_element(struct writer *w, struct node *element);
struct operand emit_membership(struct writer *w, struct node *in);
struct operand emit_assignment(struct writer *w, struct node *node, bool used);
void emit_delete(struct writer *w, struct node *place);
/* Stores keys in the frame; returns `KEYS, GIVEN`, the arguments that describe a slice. */
const char *emit_slice(struct writer *w, const struct nodes *keys);
/* These return a pointer to a statistic, which is NULL for a missing element. */
const char *emit_statistic(struct writer *w, struct node *place);
const char *emit_statistic_at(struct writer *w, const struct var *var, const struct operand *keys);
const char *shape_of(struct writer *w, const struct var *var);
const char *part_of(struct writer *w, const struct node *histogram);
const char *extractor_name(enum at at);

/* print.c: out is NULL unless the node is one of the sprint family. */
void emit_print(struct writer *w, struct node *node, const char *out);
/* Stores operands in the frame, each as its kind 's' or other says, and returns where they are. */
const char *emit_values(struct writer *w, const struct operand *operands, const char *kinds);

/* embedded.c: the file is left empty if there is no need for it. */
struct operand emit_embedded(struct writer *w, struct node *node);
void emit_embedded_file(struct emitter *emitter, struct strbuf *out);

/* callbacks.c: writes callbacks[] and tells the sites, before they go into the manifest. */
uint32_t emit_callbacks(struct emitter *emitter, struct strbuf *out);

/* stmt.c */
void emit_statement(struct writer *w, struct node *node);
/* The body of a loop or a function, which fails at loc once MAXACTION is used up. */
void emit_repeatable(struct writer *w, struct loc loc, struct node *body);

/* function.c: these append C to out. A handler's code lacks its first line, which names it. */
void emit_prototype(struct emitter *emitter, const struct function *function, struct strbuf *out);
void emit_function(struct emitter *emitter, struct function *function, struct strbuf *out);
struct written emit_handler(struct emitter *emitter, struct handler *handler, struct strbuf *out);

#endif
