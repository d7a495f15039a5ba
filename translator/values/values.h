/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lowers all that a script says about the probed code's data to arithmetic and primitives:
 *
 *	$file->f_flags    becomes    __read(__register(5) + 72, 4)
 *
 * What cannot be lowered becomes a NODE_INVALID that holds the reason. That is an error only if it
 * outlives pruning, so an alias may offer variables that some kernels lack.
 */
#ifndef SONDE_TRANSLATOR_VALUES_H
#define SONDE_TRANSLATOR_VALUES_H

#include "debuginfo/variables/variable.h"
#include "translator/passes.h"

/* What the whole pass shares. */
struct resolver {
	struct program *program;
	struct failure why;
	struct table snippets; /* parsed, by their text */
	struct table shared;   /* the functions that snippets became, likewise */
	struct table globals;  /* the answers of find_variable() */
	struct table headers;  /* the files that they were compiled to */
	struct table copies;   /* of functions, by function and scope */
	struct table scopes;   /* those without a site, by object */
	unsigned int depth;    /* of functions that wait for a callee's result type */
};

/* Where names are looked up. */
struct scope {
	const struct site *site; /* stands for all that have the same variables; may be NULL */
	struct object *object;	 /* NULL for the kernel, so that it is opened only on demand */
	bool at_call;		 /* inside @entry */
	struct scope *call;	 /* this scope inside @entry */
	bool loaded;
	struct variables variables;
	const char *cause, *remedy; /* if they could not be loaded */
};

/* The variable behind a name. One of the two is set. */
struct found {
	const struct site_variable *supplied;
	const struct variable *variable;
	bool at_call; /* in a .return probe, it existed only when the function was called */
};

struct retyping {
	struct var *var;
	struct c_type before;
};

/* The lowering of one body. */
struct lowering {
	struct resolver *resolver;
	struct program *program;
	struct failure *why;
	struct function *function;
	struct scope *scope;
	struct loc loc;		    /* of the nodes that are being made */
	uint32_t faults, questions; /* how many NODE_INVALIDs were made, and @defineds answered */
	unsigned int in_defined;    /* how many of those are open */
	VEC(struct retyping) retyped;
};

static inline bool lowers_for(const struct lowering *lw, enum sonde_source source)
{
	return lw->scope && lw->scope->site && lw->scope->site->source == source;
}

#define NO_REGISTER (-1)

/* A piece whose formula has become an expression. */
struct part {
	enum piece_kind kind;
	uint64_t bit_size; /* 0 for all that follows */
	struct node *node;
	int reg; /* the register that it is, if any */
};

/* Some bits of a row of parts. Nothing is read until value_read(). */
struct value {
	const struct data_type *type; /* NULL for a number or a string of the script's own */
	const char *name;	      /* for messages */
	struct part *parts;
	uint32_t n_parts;
	uint64_t bit_offset;
	uint32_t bit_size; /* 0 unless it is a bit field */
	bool in_process;   /* its addresses are the process's, even if its type is the kernel's */
	bool at_call;
	bool is_cast;	  /* a pointer that stands for what it points to */
	bool is_referent; /* reached through a C++ reference */
	const struct site_variable *supplied;
};

/* lower.c */
void lower_function(struct resolver *resolver, struct function *function);
/* Rewrites a statement or an expression in place. */
struct c_type lower(struct lowering *lw, struct node *node);

/* specialize.c: the function to call from a scope, which is a copy if that matters to it. */
struct function *function_for_scope(struct resolver *resolver, struct function *function,
				    struct scope *scope);

/* scope.c */
struct scope *scope_of_site(struct arena *arena, const struct site *site);
struct scope *scope_at_call(struct arena *arena, struct scope *scope);
/* False where the function has variables that nothing describes. */
bool scope_is_described(struct resolver *resolver, struct scope *scope);
/* name has no dollar. With globals, it may also be a global, an enumerator or a field. */
int scope_find(struct resolver *resolver, struct scope *scope, const char *name, bool globals,
	       struct found *found);
/* Adds the names that there are to the failure of scope_find(). */
void scope_explain(struct resolver *resolver, struct scope *scope, const char *name, bool globals);
/* Appends the names in $$parms, $$locals, $$vars, $$fields or $$return; or returns false. */
bool scope_group(struct resolver *resolver, struct scope *scope, const char *group,
		 struct strings *names);
/* name may end in @FILE. */
const struct variable *find_global_variable(struct resolver *resolver, struct object *object,
					    const char *name, const struct place *place);

/* chain.c: $name, @cast, @var, and each ->, [] and & on them. */
bool is_chain(const struct node *node);
int evaluate(struct lowering *lw, struct node *node, struct value *value);
/* The first argument, as a value of the type that the others name, or as a pointer to that. */
int evaluate_as_named(struct lowering *lw, struct node *node, bool is_pointer, struct value *value);
int evaluate_name(struct lowering *lw, const char *name, bool globals, struct value *value);
/* The arguments of @cast or its kin from the first one that names something: that, and where. */
int get_names(struct lowering *lw, const struct node *node, uint32_t first, const char *names[2]);

/* objects.c: the objects that the last argument of @cast or @var names. */
const struct data_type *find_cast_type(struct lowering *lw, const char *name, const char *where);
const int64_t *find_enumerator_in(struct lowering *lw, const char *name, const char *where);
const struct variable *find_variable_in(struct lowering *lw, const char *name, const char *where,
					struct object **object);

/* value.c. Those that take a value change it into what they name. */
struct value value_of_node(struct lowering *lw, struct node *node, struct c_type type);
int value_of_variable(struct lowering *lw, struct object *object, const struct variable *variable,
		      struct value *value);
void value_enter(struct value *value, const struct data_member *member);
int value_follow(struct lowering *lw, struct value *value);
int value_member(struct lowering *lw, struct value *value, const char *name);
int value_index(struct lowering *lw, struct value *value, struct node *index);
int value_address(struct lowering *lw, struct value *value);
struct node *value_read(struct lowering *lw, struct value *value);

static inline bool is_aggregate(const struct data_type *type)
{
	return type && (type->kind == DATA_STRUCT || type->kind == DATA_UNION);
}

/* bits.c. A read of a scalar gives it the sign and width of its type. */
struct node *read_bits(struct lowering *lw, const struct value *value);
struct node *write_bits(struct lowering *lw, const struct value *value, struct node *bits);
struct node *address_of_bits(struct lowering *lw, const struct value *value);

/* store.c: the expression that an assignment or a step on a chain stands for. */
struct node *lower_store(struct lowering *lw, struct node *node);

/* How values are shown as text. The first three go by the number of dollars at a name's end. */
enum style {
	STYLE_RAW,
	STYLE_SHALLOW,
	STYLE_DEEP,
	STYLE_READABLE,
};

/* pretty.c: $value$, @readable($value), and $$parms with its kin. */
struct node *pretty_value(struct lowering *lw, struct value *value, enum style style);
struct node *pretty_group(struct lowering *lw, const struct strings *names, enum style style);

/* enums.c: a constant of a type, as read_bits() would give it. */
int64_t widened(const struct data_type *type, int64_t value);
/* Returns NULL if the type has no names. */
struct node *enum_name(struct lowering *lw, const struct data_type *type, struct node *number);
/* What @enum and @enumname stand for, or NULL. */
struct node *lower_enum(struct lowering *lw, struct node *node);
struct node *lower_enumname(struct lowering *lw, struct node *node);

/* counted.c: whether a value is a string with a length, and if so its two parts. */
bool find_counted_string(const struct value *value, struct value *text, struct value *length);

/* make.c: bound nodes. Their arguments become part of them. */
struct node *make_number(struct lowering *lw, int64_t number);
struct node *make_copy(struct lowering *lw, const struct node *node);
struct node *make_binary(struct lowering *lw, enum op op, struct node *left, struct node *right);
struct node *make_sequence(struct lowering *lw, struct node *first, struct node *second);
struct node *make_at_call(struct lowering *lw, struct node *node);
/* Arguments that the primitive does not take are NULL. */
struct node *make_primitive(struct lowering *lw, const char *name, struct node *a, struct node *b,
			    struct node *c);
/* An expression in the script language, in which `value` stands for the given node. */
struct node *make_snippet(struct lowering *lw, const char *code, const struct node *value);
/* The same for a large snippet, as a call of one function that all its users share. */
struct node *make_shared_call(struct lowering *lw, const char *code, struct node *value);
/* Returns an assignment of *node to a new local, and leaves that local in its place. */
struct node *make_temporary(struct lowering *lw, struct node **node);

/* A function that the pass writes itself, because an expression cannot catch an error. */
struct catcher {
	struct lowering inner;
	struct node *call;
};

void catcher_start(struct lowering *lw, struct catcher *catcher);
/* Makes an expression of the caller fit for the inner function. */
void catcher_import(struct catcher *catcher, struct node *node);
struct node *catcher_finish(struct catcher *catcher, struct node *result, struct node *on_error);

#endif
