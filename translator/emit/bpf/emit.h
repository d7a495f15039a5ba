/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files that write a script for the BPF runtime share; see runtime/abi/bpf.h. An
 * expression leaves its value on WebAssembly's stack: a number, or the address of a string.
 */
#ifndef SONDE_TRANSLATOR_EMIT_BPF_EMIT_H
#define SONDE_TRANSLATOR_EMIT_BPF_EMIT_H

#include "runtime/abi/bpf.h"
#include "translator/emit/emitter.h"
#include "translator/passes.h"

/* Each function takes the context, and all but handlers a frame. That holds strings and lists. */
#define CONTEXT_LOCAL 0
#define FRAME_LOCAL 1
/* In one that gives a string, this is its buffer. The parameters follow. */
#define RESULT_LOCAL 2

/* An instruction, or a call whose callee gets its number later. */
struct step {
	enum wasm_code code;
	int64_t immediate;
	const char *import;
};

/*
 * A signature has 'l' for 64 bits and 'i' for 32: a letter for each parameter, then a colon and
 * perhaps one for the result.
 */
struct body {
	const char *name, *signature;
	uint32_t n_locals; /* with the parameters */
	VEC(struct step) steps;
};

struct object_code {
	struct emitter emitter;
	struct table imports; /* from a name to its signature */
	/* The script's functions by their indices, then the handlers. */
	VEC(struct body) bodies;
	VEC(uint32_t) handlers; /* the body of each */
	struct strbuf data;
	struct table texts, regexes; /* from each to its address */
	/* By the indices of globals. */
	uint32_t *offsets;
	uint64_t *shapes;
};

/* Where a variable or a value in the middle of an expression is kept. */
struct spot {
	enum {
		SPOT_LOCAL,
		SPOT_FRAME,
		SPOT_CONSTANT
	} kind;
	int64_t number; /* of the local; or the offset into the frame; or the value */
};

/* These are used like a stack. */
struct usage {
	uint32_t locals;
	size_t frame;
};

/* The function or handler that is being written. */
struct coder {
	struct object_code *object;
	struct emitter *emitter;
	struct arena *arena;
	struct function *function;
	const struct handler *handler; /* NULL in a function */
	struct body body;
	struct spot *spots; /* of its variables; a string's has its address */
	size_t *saved;	    /* the offsets of the @entry values */
	struct spot result;
	struct usage used;
	size_t frame_size;
	/* A label is the depth of its block. */
	uint32_t depth, out, on_error, on_break, on_continue;
	bool needs_locks;    /* on this path, they have yet to be taken */
	bool may_have_locks; /* some other path, or an earlier turn of a loop, takes them too */
	bool counts_actions;
	bool can_fail;
};

/* steps.c */
void step(struct coder *c, enum wasm_code code);
void step_with(struct coder *c, enum wasm_code code, int64_t immediate);
void push_number(struct coder *c, int64_t number);
void push_small(struct coder *c, uint32_t number);
void push_text(struct coder *c, const char *text);
void push_context(struct coder *c);
void push_offset(struct coder *c, size_t offset); /* adds it to the top */
void call_runtime(struct coder *c, const char *name, const char *signature);

#define push_field(c, field)                                                                       \
	(push_context(c),                                                                          \
	 step_with(c, sizeof(((struct sonde_ctx *)0)->field) == 8 ? WASM_I64_LOAD : WASM_I32_LOAD, \
		   offsetof(struct sonde_ctx, field)))

/* Returns the block's label. */
uint32_t begin_block(struct coder *c, enum wasm_code code);
void end_block(struct coder *c);
void jump(struct coder *c, uint32_t label);
void jump_if(struct coder *c, uint32_t label);

struct spot new_spot(struct coder *c);
/* These return an offset into the frame. */
size_t new_room(struct coder *c, size_t size);
size_t new_buffer(struct coder *c);
void push_frame(struct coder *c, size_t offset);
void push_spot(struct coder *c, struct spot spot);
/* A value to be stored goes between these two. */
void begin_store(struct coder *c, struct spot spot);
void end_store(struct coder *c, struct spot spot);
/* Takes the top of the stack. */
struct spot keep_top(struct coder *c);

/* Leaves through on_error if the last call failed; or with an error, if the top is true. */
void check_error(struct coder *c, struct loc loc);
void check_call(struct coder *c, const struct node *call);
void fail_if(struct coder *c, struct loc loc, enum sonde_error error);
void take_locks(struct coder *c);

/* expr.c */
void push_value(struct coder *c, struct node *node);
/* In 32 bits. */
void push_truth(struct coder *c, struct node *node);
/* out has the address of a buffer that node cannot see. */
void build_string(struct coder *c, struct node *node, struct spot out);
void run_effect(struct coder *c, struct node *node);
/* Returns a spot with the address of a new buffer. */
struct spot new_string_spot(struct coder *c);
/* With pinned, a string is copied unless nothing that the script does can change it. */
struct spot spot_of(struct coder *c, struct node *node, bool pinned);
/* From left to right; the results outlast further code that has the effects `after`. */
struct spot *spots_of(struct coder *c, const struct nodes *nodes, unsigned int after);
/* Takes both from the stack. Only a divisor of 0 is not checked. */
void apply_operator(struct coder *c, enum op op);
void fail_if_zero(struct coder *c, struct loc loc, struct spot divisor);
void call_primitive(struct coder *c, const struct primitive *primitive);
void push_bucket_count(struct coder *c, const struct node *histogram, struct spot stat,
		       struct spot index);
void copy_string(struct coder *c, struct spot to, struct spot from, bool append);

/* lvalue.c: of an array, the value is the map; of a string or a statistic, its address. */
void push_variable(struct coder *c, const struct var *var);
void store_variable(struct coder *c, const struct var *var, struct spot value);
void push_element(struct coder *c, struct node *node);
void push_membership(struct coder *c, struct node *in);
void run_assignment(struct coder *c, struct node *node, bool used);
void run_delete(struct coder *c, struct node *place);
/* Stores values in the frame, and returns their offset. */
size_t store_values(struct coder *c, const struct spot *values, uint32_t count);
struct slice {
	size_t keys;
	uint32_t given;
};
struct slice store_slice(struct coder *c, const struct nodes *keys);
void push_slice(struct coder *c, struct slice slice);
/* This is NULL for a missing element. */
struct spot find_statistic(struct coder *c, const struct var *var, const struct spot *keys);
struct spot evaluate_statistic(struct coder *c, struct node *place);
void push_part(struct coder *c, const struct var *var, uint32_t part);
void push_histogram_part(struct coder *c, const struct node *histogram);
enum sonde_extractor extractor_of(enum at at);

static inline size_t slot_offset(uint32_t slot)
{
	return offsetof(struct sonde_element, slots) + slot * sizeof(union sonde_value);
}

static inline struct spot constant_spot(int64_t number)
{
	return (struct spot){ SPOT_CONSTANT, number };
}

/* print.c */
void run_print(struct coder *c, struct node *node);
void run_sprint(struct coder *c, struct node *node, struct spot out);

/* stmt.c */
void clear_string(struct coder *c, struct spot buffer);
void run_statement(struct coder *c, struct node *node);
/* The body of a loop or a function, which fails at loc once MAXACTION is used up. */
void run_repeatable(struct coder *c, struct loc loc, struct node *body);

/* function.c */
struct body code_function(struct object_code *object, struct function *function);
struct body code_handler(struct object_code *object, struct handler *handler);

/* module.c. These two return an address. */
uint64_t add_data(struct object_code *object, const void *data, size_t size);
uint64_t add_text(struct object_code *object, const char *text);
void list_body(const struct body *body, struct strbuf *out);
void write_module(struct object_code *object, struct translation *translation);

#endif
