/* SPDX-License-Identifier: GPL-2.0 */
/* One compilation: the script with all that it uses of the library, as the passes shape it. */
#ifndef SONDE_TRANSLATOR_PROGRAM_H
#define SONDE_TRANSLATOR_PROGRAM_H

#include "runtime/abi/map.h"
#include "translator/library.h"
#include "translator/providers/provider.h"
#include "translator/translator.h"

#define MAX_FUNCTIONS 20000
#define MAX_PARAMS 32
#define MAX_FOREACH_DEPTH 32
/* A report has use for more than a reader would: a call graph has an element for each path. */
#define REPORT_MAP_ENTRIES 262144

enum var_kind {
	VAR_LOCAL,
	VAR_PARAM,
	VAR_SAVED, /* an @entry value, on its way from a call to its return */
	VAR_GLOBAL,
};

enum access {
	ACCESS_READ = 1 << 0,
	ACCESS_WRITE = 1 << 1,
	ACCESS_ADD = 1 << 2, /* `<<<`, or `++` and the like with the value unused */
	ACCESS_SORT = 1 << 3,
};

#define ACCESS_CHANGE (ACCESS_WRITE | ACCESS_ADD)

/* What keeps concurrent handlers apart on a global. */
enum locking {
	LOCKING_NONE,	/* nothing changes it while sites are live */
	LOCKING_SHARDS, /* each CPU adds to its own share, under its own lock */
	LOCKING_CPUS,	/* a reader takes its CPU's lock, and a writer all of them */
	LOCKING_OWN,	/* a lock of its own */
};

/* What is known of a number that is an address in the probed code. */
struct c_type {
	const struct data_type *type; /* a pointer, or NULL */
	bool in_process;	      /* even if the type is the kernel's */
	bool is_ambiguous;
	const struct node *fault; /* the NODE_INVALID that would have given the type */
};

struct var {
	enum var_kind kind;
	const char *name;
	struct loc loc;
	/* among its function's variables, its handler's saved ones, or the globals */
	uint32_t index;
	enum type type;
	struct unknown *unknown; /* its type while that is inferred; those of its keys follow it */
	uint32_t reads, changes; /* how many places in the code do so */
	struct c_type c_type;

	/* The rest is for globals. */
	const struct global_decl *decl;
	bool is_array;
	uint32_t n_keys;
	enum type keys[SONDE_MAX_KEYS];
	struct loc shaped;	      /* the use that first showed whether it is an array */
	VEC(struct sonde_part) parts; /* of a statistic */
	uint32_t n_words;
	enum locking locking;
	bool bursts; /* one hit can add many elements to it */
};

struct vars {
	VEC_FIELDS(struct var *);
};

enum effect {
	EFFECT_ACTS = 1 << 0, /* prints, ends the run, or the like */
	EFFECT_SETS_LOCAL = 1 << 1,
	EFFECT_SETS_GLOBAL = 1 << 2,
	EFFECT_USES_GLOBAL = 1 << 3,
	EFFECT_RAISES = 1 << 4, /* may fail in a way that its author could have meant */
	EFFECT_FAULTS = 1 << 5, /* may fail to read what it asks for */
};

#define EFFECT_SETS (EFFECT_SETS_LOCAL | EFFECT_SETS_GLOBAL)

struct functions {
	VEC_FIELDS(struct function *);
};

struct global_use {
	struct var *var;
	unsigned int access;
	struct loc loc;
};

/* What a piece of code touches directly. */
struct reach {
	struct functions callees;
	VEC(struct global_use) uses;
};

enum stage {
	STAGE_PARSED,
	STAGE_BOUND,
	STAGE_LOWERED
};

/* A script function, or the body of a handler. */
struct function {
	const struct function_decl *decl; /* NULL in a handler */
	struct loc loc;
	struct node *body; /* NULL in a console-side function */
	struct vars vars;  /* the parameters first */
	enum type result;
	struct unknown *unknown;
	/* What brought a library function in. */
	struct function *first_caller;
	struct loc first_call;
	enum stage stage;

	/* From resolve_values(). */
	unsigned int need;
	struct scope *scope;
	struct c_type c_result;

	/* From trace_calls(). */
	struct reach reach;
	unsigned int effects; /* those of its callees too */
	bool recursive;
	uint32_t index;	     /* in program.functions */
	uint32_t visit, low; /* for walks over the call graph */
};

struct indices {
	VEC_FIELDS(uint32_t);
};

/* A body and the sites that run it. */
struct handler {
	struct function function;
	const struct provider *provider;
	struct sites sites;    /* none for `never`, or where exit is set */
	const char *name;      /* the alias that the script asked for, or NULL */
	struct handler *entry; /* computes saved when the function is called */
	struct handler *exit;  /* in such a handler, the one that it serves */
	struct vars saved;

	/* From plan_locks(). */
	bool own_cpu, all_cpus;
	struct indices locks, totals;
};

struct handlers {
	VEC_FIELDS(struct handler *);
};

struct program {
	struct arena *arena;
	struct diag *diag;
	const struct translate_options *options;
	struct lang lang;
	struct provider_env env;
	struct library library;
	struct syscall_aliases *syscall_aliases; /* NULL until one is needed */
	VEC(struct form *) forms;		 /* of all providers */

	VEC(struct unit *) script;
	VEC(struct probe_decl *) probes; /* the script's, then those of each tapset in use */
	uint32_t n_expanded;		 /* how many of them have become handlers */
	uint32_t n_expansions;
	size_t expansion_size;
	struct nodes embedded;		/* the C at the top level of the files in use */
	VEC(struct source *) c_sources; /* the files whose embedded C has been written out */
	struct handlers handlers;
	struct functions functions; /* after trace_calls(): those in use, each after its callees */
	struct vars globals;
	struct sites anchors; /* see address.c */
	struct sites counters;
	const struct node *report; /* the @report, or NULL */
	struct table regexes;	   /* by pattern */
	uint32_t visit;
};

/* What one of the print family does with its arguments. */
struct print {
	const char *name;
	bool to_string;
	bool formatted; /* the node's text is a format */
	bool delimited; /* the node's text goes between the values */
	bool newline;
	/* @row or @report. The node's text has its name and those of its values, each with a space.
	 */
	enum at named;
	bool shows_global; /* the only argument is a global, or an element, that was never read */
};

struct primitive {
	const char *name;
	uint64_t needs; /* of the back end */
	unsigned int flags;
	enum type result;
	uint32_t n_params;
	enum type params[5];
};

struct var *var_create(struct program *program, enum var_kind kind, const char *name,
		       struct loc loc, struct vars *owner);
struct handler *handler_create(struct program *program, struct loc loc, struct node *body);

/* Trees that passes make. */
struct node *node_of_var(struct program *program, struct loc loc, struct var *var);
struct node *node_wrap(struct program *program, enum node_kind kind, struct node *left);
/* The statement `left = right`. */
struct node *node_assignment(struct program *program, struct node *left, struct node *right);

/* The variable behind a name or an array's element, or NULL. */
struct var *node_var(const struct node *node);

static inline bool node_is_at(const struct node *node, enum at at)
{
	return node->kind == NODE_AT && node->at == at;
}

/* Whether the operator's first argument is a statistic. */
static inline bool at_reads_statistic(enum at at)
{
	return at >= AT_COUNT && at <= AT_HIST_LINEAR;
}

static inline bool node_is_histogram(const struct node *node)
{
	return node_is_at(node, AT_HIST_LOG) || node_is_at(node, AT_HIST_LINEAR);
}

/* Whether a value of a row is @stack or @ustack, which have become the primitives that send them.
 */
static inline bool node_is_stack(const struct node *node)
{
	return node->kind == NODE_PRIMITIVE && node->at != AT_NONE;
}

static inline bool node_is_console_call(const struct node *node)
{
	return node->kind == NODE_CALL && node->function && !node->function->body;
}

static inline bool is_in(struct loc loc, enum origin origin)
{
	return loc.source && loc.source->origin == origin;
}

static inline int64_t program_limit(const struct program *program, enum sonde_limit limit)
{
	if (limit == SONDE_MAXMAPENTRIES && program->report &&
	    !program->options->limits.given[limit])
		return REPORT_MAP_ENTRIES;
	return limits_get(&program->options->limits, limit);
}

/* The bytes that a string variable takes up. */
static inline size_t string_room(const struct program *program)
{
	return ROUND_UP(program_limit(program, SONDE_MAXSTRINGLEN), 8);
}

/* Calls visit for each function that has a body, and then for each handler. */
void program_each_body(struct program *program,
		       void (*visit)(struct program *program, struct function *function));

static inline bool program_can(const struct program *program, uint64_t needs)
{
	return backend_can(program->options->backend, needs);
}

/* Reports that what is at loc needs capabilities which the back end lacks. */
void program_refuse(struct program *program, struct loc loc, uint64_t needs, const char *what);
/* Reports that the function of this name is not to be called without -g. */
void program_needs_guru(struct program *program, struct loc loc, const char *name);

#endif
