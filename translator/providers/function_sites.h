/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel's and the processes' .function and .statement points have in common. */
#ifndef SONDE_TRANSLATOR_FUNCTION_SITES_H
#define SONDE_TRANSLATOR_FUNCTION_SITES_H

#include "debuginfo/code/place.h"
#include "translator/providers/provider.h"

/* What may follow the components that choose the objects. */
#define FUNCTION_FORMS(objects)                                                                             \
	objects ".function(S){.folded,}{.call,.inline,.exported,.call.exported,.exported.call,.label(S),}", \
		objects ".function(S){.folded,}{.call,.exported,}.return{.maxactive(N),}",                  \
		objects ".function(N){.call,.return,}",                                                     \
		objects ".statement(S){.folded,}{.nearest,}", objects ".statement(N)",                      \
		objects ".function(S){.folded,}{.callee(S),.callees,.callees(N)}{.call,.return,}"

/* One point on its way to sites. */
struct function_query {
	/* The provider sets these. */
	struct provider_env *env;
	const struct point *point;
	struct sites *sites;
	bool symbols_only;
	bool any_object;		/* the objects came from a glob */
	const struct site *confinement; /* has the symbol and the pid for sites in a program */
	const struct process_returns *process_returns; /* for those too */

	const struct component *where;	/* function() or statement() */
	const struct component *callee; /* callee(), callees or NULL */
	const char *label;
	struct place_pattern pattern;
	const struct code_offset *offset; /* within the pattern's function; or NULL */
	unsigned int search;
	bool returns, exported, nearest, optional, folded;
	bool is_literal; /* the pattern looks like a glob, but is the very name of a function */
	int64_t maxactive;

	unsigned int added;
	struct place refused; /* the last one that matched but cannot be probed */
	const char *refusal;
	unsigned int n_refused;
};

int function_query_parse(struct function_query *query, struct failure *why);

/* Adds the sites in one object. Their pp() starts with head, as in `module("brd")`. */
int function_query_add(struct function_query *query, struct object *object, const char *head,
		       struct failure *why);

/* Adds one, or returns NULL. Its pp() names the place, or for a callee the function that calls. */
struct site *function_query_add_site(struct function_query *query, const struct place *place,
				     const struct place *named, const char *head);

/*
 * Says why no site was added, and returns -1. The object is NULL if there were several. Elsewhere
 * is the remedy for a function that it does not have, or NULL.
 */
int function_query_fail(struct function_query *query, struct object *object, const char *elsewhere,
			struct failure *why);

/* The one function that the point names, or NULL if it has a glob or an address. */
const char *function_query_name(const struct function_query *query);

bool function_query_is_statement(const struct function_query *query);
bool function_query_by_address(const struct function_query *query);
/* How many places another search for its pattern would find. */
unsigned int function_query_count(const struct function_query *query, struct object *object,
				  unsigned int search);

/* Whether an object has a function of this name. */
bool object_defines(struct object *object, const char *function);

#endif
