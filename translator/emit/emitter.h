/* SPDX-License-Identifier: GPL-2.0 */
/* What the two emitters share, so that a script means the same in C and in BPF. */
#ifndef SONDE_TRANSLATOR_EMIT_EMITTER_H
#define SONDE_TRANSLATOR_EMIT_EMITTER_H

#include "runtime/abi/script.h"
#include "translator/emit/manifest.h"

/* What is known of a function once it has been written. */
struct written {
	bool can_fail;
	uint32_t height; /* of the deepest chain of calls below it, recursion aside */
	size_t frame;	 /* its own frame */
	size_t frames;	 /* with those of that chain */
};

struct emitter {
	struct program *program;
	struct arena *arena;
	struct manifest manifest;
	struct written *written; /* by function index */
	uint32_t uses;		 /* the flags of the primitives called so far */
	size_t frames;		 /* the most that a handler has needed so far */
	struct table pieces;	 /* from the text of a piece of embedded C to its number */
};

/* Pass 3, in c/ and in bpf/. */
int emit_c(struct program *program, struct translation *translation);
int emit_bpf(struct program *program, struct translation *translation);

/* rules.c */
struct emitter emitter_of(struct program *program);
/* Writes the manifest. Returns -1 if there have been errors. */
int emitter_finish(struct emitter *emitter, struct translation *translation);

/* The statements that run, jumps aside, whenever node does. */
uint32_t count_statements(const struct node *node);
/* One of our functions that calls nothing counts as the one statement that calls it. */
bool counts_own_actions(const struct function *function);
bool gives_no_value(const struct node *node);
/* Whether a string comes into being in a buffer, as opposed to lying somewhere already. */
bool is_built(const struct node *node);
bool is_slice(const struct nodes *keys);
/* How many of the first nodes may be changed by those after them, or by further effects. */
uint32_t count_at_risk(struct node **nodes, uint32_t count, unsigned int after);
bool call_can_fail(const struct emitter *emitter, const struct function *callee);
/* Whether an error that comes out of a call is to show that call as well. */
bool is_shown_in_errors(const struct node *call);
/* An 'l' or an 's' for each key. */
const char *key_kinds(struct arena *arena, const struct var *var);
/* An error inside our tapsets is blamed on the user's call of the function, or on the probe. */
uint32_t place_of(struct emitter *emitter, const struct function *function, struct loc loc);

struct written measure_callees(const struct emitter *emitter, const struct function *function);
/* These two report a size that is too large. */
size_t frames_size(const struct emitter *emitter);
void check_scalars(struct program *program, size_t size);
uint32_t script_flags(const struct program *program);
/* All but the offset and the pointers. */
struct sonde_global global_row(const struct program *program, const struct var *var);

/* record.c: a print record in the making. Start from { .emitter = emitter }. */
struct record {
	struct emitter *emitter;
	struct sonde_format_row row;
	struct nodes args;    /* what the handler evaluates, from left to right */
	struct strbuf slots;  /* 's' or 'l' for each of them */
	struct strbuf kinds;  /* for sonde_print() */
	struct strbuf values; /* for the console */
	uint32_t *firsts;     /* in a row: the first of args for each value, and their end */
};

void record_deinit(struct record *record);
/* Gives the format and the arguments of the printf that does what node does. */
const char *as_printf(struct arena *arena, const struct node *node, struct nodes *args);
/* Whether it prints a statistic's summary, or one of its histograms. */
bool prints_aggregate(const struct node *node);
/* Describes any print that is sent to the console, and returns the number of its format. */
uint32_t record_describe(struct record *record, const struct node *node);

#endif
