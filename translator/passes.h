/* SPDX-License-Identifier: GPL-2.0 */
/* The passes that program_elaborate() runs, in its order, and what they share. */
#ifndef SONDE_TRANSLATOR_PASSES_H
#define SONDE_TRANSLATOR_PASSES_H

#include "translator/program.h"

/* expand.c: turns the probes not yet expanded into handlers, through aliases and providers. */
void expand_probes(struct program *program);
/* Makes a file's plain probes part of the program. */
void use_member(struct program *program, struct member *member);

/* counters.c. The second returns what __counter() takes for the argument of @perf, or -1. */
int counter_declare(struct program *program, struct site *site, struct failure *why);
int counter_number(struct program *program, const struct node *name, struct failure *why);

/*
 * bind.c: gives each name its variable and each call its function, taking them from the library.
 * Returns whether there was anything left to bind.
 */
bool bind_names(struct program *program);
/* For what a later pass adds to a function. It cannot use the function's locals. */
void bind_expression(struct program *program, struct function *function, struct node *node);

/* values/: turns $variables, ->, @cast and their kin into primitives. */
void resolve_values(struct program *program);
/* Appends " $name:type" for each. */
void list_site_variables(struct program *program, const struct site *site, struct strbuf *out);

/* types.c */
void infer_types(struct program *program);

/* calls.c: finds the functions in use, their effects and the globals that they touch. */
void trace_calls(struct program *program);

/* display.c: adds a handler that shows the globals that the script never reads. */
void display_unread_globals(struct program *program);
/* Adds an end handler that runs after the plain ones. The caller gives it its body. */
struct function *add_last_handler(struct program *program, struct loc loc);

/* timing.c */
void add_timing(struct program *program);

/* fold.c: works out constant expressions, and drops the branches that they rule out. */
void fold_constants(struct program *program);
void fold_expression(struct node *node);

/* prune.c: drops what has no effect. */
void prune_dead_code(struct program *program);

/* address.c: replaces each __symbol("NAME") that is left with its address. */
void locate_symbols(struct program *program);

/* entry.c: moves each @entry(...) to a handler of its own that runs at the call. */
void split_entry_values(struct program *program);
size_t saved_size(const struct program *program, const struct handler *handler);
/* Returns that handler of a return probe, which is empty if it had none. */
struct handler *entry_handler(struct program *program, struct handler *handler);
/* A statement that ends such a handler, and gives up the return, unless a test holds. */
struct node *skip_return_unless(struct program *program, const struct node *test);
/* The number of an `if` that stands for a probe's condition, or for that of its sites. */
#define IF_FILTERS_HITS 1

/* early_filter.c: has that handler turn down the calls whose return would be filtered out. */
void filter_returns_early(struct program *program);

/* look_ahead.c: has a uprobe try its reads while it can still wait for their pages. */
void look_ahead_for_pages(struct program *program);

/* check.c: refuses what cannot run, in the code that is left. */
void check_program(struct program *program);
void warn_of_slips(struct program *program);

/* samples.c: refuses what a sample's handler cannot do on this back end. */
void check_samples(struct program *program);

/* fields.c: marks the tracepoints whose handlers read the fields of their events. */
void find_field_readers(struct program *program);

/* stats.c: works out what each statistic has to keep. */
void shape_statistics(struct program *program);
/* The part of a statistic that a histogram's node stands for. */
uint32_t histogram_part(const struct node *histogram);
/* Where among its words a statistic that goes into a row has its percentiles. */
uint32_t percentiles_word(const struct var *var);
/* The rank, in parts of SONDE_RANK_SCALE, that a percentile's argument stands for; or -1. */
int64_t percentile_rank(const struct node *argument);

/* locks.c: chooses how each global is locked, and the locks of each handler. */
void plan_locks(struct program *program);

/* bursts.c: finds the arrays that one hit can fill. */
void find_bursts(struct program *program);
/* keys.c: whether any array gets keys from data, as opposed to a few names and ids. */
bool may_have_many_keys(struct program *program);

/* Whether any handler has output, other than those of begin, end and error. */
bool hits_have_output(const struct program *program);

/* list.c: what -l and -L print. Variables are shown if they have been bound. */
void list_points(struct program *program, struct strbuf *out);

/* access.c: calls visit for each use of a variable in a statement or an expression. */
typedef void access_fn(struct var *var, unsigned int access, const struct node *node,
		       void *context);
void walk_accesses(struct node *node, access_fn *visit, void *context);
/* Set the reads and changes of a function's variables, or add step for each one in node. */
void count_local_accesses(struct function *function);
void adjust_local_counts(struct node *node, int step);

/* calls.c: the effects of running node, once trace_calls() has run. */
unsigned int node_effects(struct node *node);
void find_reach(struct program *program, struct node *node, struct reach *reach);
/* Calls visit for each use of a global within a reach, through all its calls. */
typedef void use_fn(const struct global_use *use, void *context);
void walk_global_uses(struct program *program, const struct reach *reach, use_fn *visit,
		      void *context);

/* prints.c: the member of the print family that has this name, or NULL. */
const struct print *print_find(const char *name);
/* Turns a call into a NODE_PRINT. Returns false after reporting what is wrong with it. */
bool bind_print(struct diag *diag, struct node *call, const struct print *print);
void suggest_prints(struct suggestions *near);
/*
 * Appends a letter for each argument of a format that bind_print() has accepted: 's' for a string,
 * 'l' for a number, and 'n' and 'm' for the length and the address of memory.
 */
void format_argument_types(const char *format, struct strbuf *types);

/*
 * rows.c: turns @row or @report into a NODE_PRINT, whose values are still to be bound. Returns
 * false after reporting what is wrong with it.
 */
bool bind_row(struct program *program, struct node *node);
/* Turns such a NODE_PRINT back into what was written. */
void restore_row(struct arena *arena, struct node *node);

/* primitives.c: the primitive that a script calls by this name, or NULL. */
const struct primitive *primitive_find(const char *name);

#endif
