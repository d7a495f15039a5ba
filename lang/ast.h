/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The syntax tree. The parser builds it, and the translator's passes annotate and lower it in
 * place. One compilation's arena owns every node.
 */
#ifndef SONDE_LANG_AST_H
#define SONDE_LANG_AST_H

#include "lang/source.h"
#include "lib/vec.h"

/* The parser refuses deeper trees, so that passes may recurse. */
#define MAX_TREE_DEPTH 1000

enum type {
	TYPE_UNKNOWN,
	TYPE_LONG,
	TYPE_STRING,
	TYPE_STAT,
	TYPE_VOID,
	/* Only in the declaration of a console-side function. */
	TYPE_INT,
	TYPE_UINT,
};

enum op {
	OP_NONE,
	OP_ADD,
	OP_SUB,
	OP_MUL,
	OP_DIV,
	OP_MOD,
	OP_SHL,
	OP_SHR,
	OP_USHR, /* fills with zeros */
	OP_BIT_AND,
	OP_BIT_OR,
	OP_BIT_XOR,
	OP_CONCAT,
	OP_AND,
	OP_OR,
	OP_EQ,
	OP_NE,
	OP_LT,
	OP_LE,
	OP_GT,
	OP_GE,
	OP_MATCH,
	OP_NO_MATCH,
	OP_NOT,
	OP_COMPLEMENT,
	OP_SAMPLE, /* <<< */
};

enum at {
	AT_NONE,
#define AT(name, ...) AT_##name,
#include "lang/operators.def"
#undef AT
};

/* Each kind with the fields that it uses; those in brackets may be NULL. */
enum node_kind {
	NODE_NUMBER,   /* number */
	NODE_DECIMAL,  /* text, as in 99.9 */
	NODE_STRING,   /* text, with escapes resolved */
	NODE_NAME,     /* text */
	NODE_ANY,      /* the * of a slice */
	NODE_INDEX,    /* left[list] */
	NODE_IN,       /* [list] in left */
	NODE_UNARY,    /* op left: ADD, SUB, NOT or COMPLEMENT */
	NODE_BINARY,   /* left op right */
	NODE_MATCH,    /* left op right, which is a NODE_STRING */
	NODE_ASSIGN,   /* left op= right; op is NONE for =, and SAMPLE for <<< */
	NODE_STEP,     /* ++ or -- as op ADD or SUB, on left; postfix */
	NODE_TERNARY,  /* cond ? then : otherwise */
	NODE_CALL,     /* text(list) */
	NODE_AT,       /* @at(list) */
	NODE_TARGET,   /* text, with its leading dollars: "$file", "$$parms" */
	NODE_MEMBER,   /* left->text */
	NODE_ADDRESS,  /* &left */
	NODE_PRETTY,   /* left followed by number dollars */
	NODE_EMBEDDED, /* %{ text %} */

	/* Expressions that only the translator makes. */
	NODE_PRINT,	/* list, formatted by text */
	NODE_PRIMITIVE, /* primitive(list) */
	NODE_SEQUENCE,	/* left for its effects, and then right */
	/*
	 * Stands in for what was wrong, so that the rest can be checked. If that has not been
	 * reported, text and remedy say what it was.
	 */
	NODE_INVALID,

	/* Statements. */
	NODE_BLOCK, /* { list }; an empty one stands for `;` too */
	NODE_EVAL,  /* left */
	NODE_IF,    /* if (cond) then else [otherwise] */
	NODE_FOR,   /* for ([init]; [test]; [step]) body; `while` has only a test */
	/*
	 * foreach ([value] = [list] in array limit [limit]) body, and sort. The array is a name, a
	 * slice of one (NODE_INDEX), or a histogram.
	 */
	NODE_FOREACH,
	NODE_BREAK,
	NODE_CONTINUE,
	NODE_NEXT,
	NODE_RETURN, /* [left] */
	NODE_DELETE, /* left */
	NODE_TRY,    /* try attempt catch ([message]) handler */
};

struct nodes {
	VEC_FIELDS(struct node *);
};

/* The number of a NODE_INVALID that stands in for more than a read. */
#define INVALID_ACTS 1

#define SORT_BY_VALUE (-1)

struct sort {
	int key; /* a position in the list, or SORT_BY_VALUE */
	bool descending;
	enum at by;	   /* the extractor named after the array, if any */
	struct node *rank; /* the N of `@percentile(N)` there */
};

#define NODE_KIDS 4

struct node {
	enum node_kind kind;
	enum type type;
	struct loc loc; /* the name or operator that a caret should point to */
	union {
		struct node *kids[NODE_KIDS];
		struct {
			struct node *left, *right;
		};
		struct {
			struct node *cond, *then, *otherwise;
		};
		struct {
			struct node *init, *test, *step, *body;
		};
		struct {
			struct node *array, *value, *limit; /* and body */
		};
		struct {
			struct node *attempt, *message, *handler;
		};
	};
	struct nodes list;
	const char *text;
	int64_t number;
	enum op op;
	enum at at;
	bool postfix;
	uint16_t depth; /* of the tree below, as parsed */
	union {
		struct sort *sort; /* NULL for an unsorted foreach */
		/* The translator's annotations. */
		struct var *var;
		struct function *function;
		const struct primitive *primitive;
		const struct print *print;
		struct regex *regex;
		const char *remedy;
	};
};

/* One step of a probe point, as in `function("vfs_read")`. */
struct component {
	struct loc loc;
	const char *name; /* may hold * and ** */
	struct node *arg; /* a NODE_NUMBER, a NODE_STRING or NULL */
};

/* The parser expands `{a,b}` into several points. */
struct point {
	struct loc loc;
	VEC(struct component) components;
	bool optional;		/* ? or ! */
	bool sufficient;	/* ! */
	struct node *condition; /* `if (...)`, or NULL */
};

struct points {
	VEC_FIELDS(struct point *);
};

struct probe_decl {
	struct loc loc;
	struct points names; /* what it defines; empty unless it is an alias */
	struct points points;
	struct node *body;     /* an alias's prologue; NULL in an alias with += */
	struct node *epilogue; /* or NULL */
};

struct param {
	struct loc loc;
	const char *name;
	enum type type;
};

struct function_decl {
	struct loc loc;
	const char *name;
	enum type result;
	VEC(struct param) params;
	bool private;
	bool has_priority;
	int64_t priority;
	struct node *body; /* a NODE_BLOCK, a NODE_EMBEDDED, or NULL for a console-side function */
	/* function NAME:TYPE(PARAM:TYPE, ...) = @console("LIBRARY"[, "SYMBOL"]) */
	const char *library, *symbol;
};

struct global_decl {
	struct loc loc;
	const char *name;
	bool private;
	bool wraps;
	int64_t capacity;     /* 0 if not given */
	struct node *initial; /* a NODE_NUMBER, a NODE_STRING or NULL */
};

/* One parsed file. */
struct unit {
	struct source *source;
	VEC(struct node *) embedded;
	VEC(struct global_decl *) globals;
	VEC(struct function_decl *) functions;
	VEC(struct probe_decl *) aliases;
	VEC(struct probe_decl *) probes;
};

struct node *node_create(struct arena *arena, enum node_kind kind, struct loc loc);
struct node *node_number(struct arena *arena, struct loc loc, int64_t number);
struct node *node_string(struct arena *arena, struct loc loc, const char *text);
/* A deep copy, which shares texts and annotations. NULL gives NULL. */
struct node *node_clone(struct arena *arena, const struct node *node);

/* The slot of the first child from *position on, in the order kids, list; NULL after the last. */
struct node **node_next_child(struct node *node, uint32_t *position);

/* Declares slot as a pointer to each child that is not NULL, so that the body can replace it. */
#define node_each_child(slot, parent)                                                         \
	for (struct node * *slot, **slot##_once = (void *)1; slot##_once; slot##_once = NULL) \
		for (uint32_t slot##_at = 0; (slot = node_next_child(parent, &slot##_at));)

/* Calls visit on a node and, if that returns true, walks its children. NULL is skipped. */
void node_walk(struct node *node, bool (*visit)(struct node *node, void *context), void *context);

const char *type_name(enum type type);
const char *op_spelling(enum op op);
/* Without the @. */
const char *at_spelling(enum at at);

#endif
