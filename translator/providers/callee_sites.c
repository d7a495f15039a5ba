// SPDX-License-Identifier: GPL-2.0
#include "translator/providers/callee_sites.h"

#include <inttypes.h>

#include "debuginfo/code/callees.h"
#include "debuginfo/cpu/code.h"
#include "debuginfo/names.h"
#include "lang/unparse.h"

#define MAX_DEPTH 16
#define MAX_CALL_PATHS 5000

/* A call that is unfinished when the callee starts. */
struct frame {
	const struct frame *outer;
	uint64_t returns_to;
};

struct walk {
	struct function_query *query;
	const struct place *root;
	const char *head;
	const char *wanted;
	unsigned int n_paths;
	struct failure *why;
};

/* The sections of a module are loaded apart, so there a distance between two would not do. */
static int add_frame_test(const struct place *callee, const struct frame *frame, unsigned int level,
			  struct strbuf *code, struct failure *why)
{
	struct object *object = callee->object;
	const char *symbol;
	int64_t offset;
	STRBUF(name);

	if (object_is_narrow(object))
		return fail(why,
			    "callers cannot be told apart in 32-bit code, whose stack is not read");
	if (object->kind == OBJECT_PROGRAM) {
		strbuf_addf(code, "__ustack(%u) - __ustack(0) == %" PRId64, level,
			    (int64_t)(frame->returns_to - (callee->tail_call ?: callee->address)));
		return 0;
	}
	if (object_anchor(object, frame->returns_to, &symbol, &offset, why))
		return -1;
	if (object->kind == OBJECT_MODULE)
		strbuf_addf(&name, "%s:", object->path ?: object->name);
	strbuf_adds(&name, symbol);
	strbuf_addf(code, "__stack(%u) == %" PRId64 " + __symbol(", level, offset);
	unparse_string(code, strbuf_str(&name));
	strbuf_addc(code, ')');
	return 0;
}

static int add_condition(const struct walk *walk, struct site *site, const struct instruction *call,
			 const struct frame *frames)
{
	struct arena *arena = walk->query->env->arena;
	unsigned int level = 0;
	STRBUF(code);

	strbuf_adds(&code, walk->query->returns ? "@entry(1" : "(1");
	if (call->flow == FLOW_JUMP && call->conditions != JUMPS_ALWAYS)
		strbuf_addf(&code, " && %" PRIu32 " >> %s & 1", call->conditions,
			    cpu_code(site->place->object->cpu)->flag_combination);
	for (const struct frame *frame = frames; frame; frame = frame->outer) {
		strbuf_adds(&code, " && ");
		if (add_frame_test(site->place, frame, ++level, &code, walk->why))
			return -1;
	}
	strbuf_addc(&code, ')');
	vec_push(arena, &site->variables,
		 { .name = SITE_CONDITION, .code = strbuf_copy(&code, arena) });
	walk->query->sites->have_conditions = true;
	return 0;
}

static int add_callee(const struct walk *walk, const struct callee *callee,
		      const struct frame *frames)
{
	const struct place *place = &callee->place;
	struct function_query *query = walk->query;
	struct site *site;

	if (!name_matches(walk->wanted, place->function) ||
	    (place->kind == PLACE_INLINED && !(query->search & FIND_INLINED)))
		return 0;
	if (place->tail_call && query->returns && place->object->kind != OBJECT_PROGRAM) {
		failure_set(
			walk->why,
			"the return of '%s' cannot be probed as a callee of '%s', which jumps there",
			place->function, walk->root->function);
		return remedy(walk->why,
			      "it is the return of the caller too; name the others with .callee()");
	}
	site = function_query_add_site(query, place, walk->root, walk->head);
	if (!site)
		return 0;
	site->flags |= is_glob(walk->wanted) ? SONDE_SITE_OPTIONAL : 0;
	return add_condition(walk, site, &callee->call, frames);
}

/* With no frame of the root's left, nothing shows who made the tail call. */
static int check_below_tail_call(const struct walk *walk, const struct place *place)
{
	struct callees below = {};

	if (find_callees(place, &below, walk->why))
		return -1;
	if (!below.n)
		return 0;
	failure_set(walk->why, "'%s' jumps to '%s', whose own callees cannot be traced back to it",
		    walk->root->function, place->function);
	return remedy(walk->why, "use a depth of 1, or compile with -fno-optimize-sibling-calls");
}

static int fail_too_many(const struct walk *walk)
{
	failure_set(walk->why, "more than %d paths of calls start at '%s'", MAX_CALL_PATHS,
		    walk->root->function);
	return remedy(walk->why, "give .callees a smaller depth");
}

static int descend(struct walk *walk, const struct place *caller, const struct frame *outer,
		   int64_t depth)
{
	struct callees callees = {};

	if (find_callees(caller, &callees, walk->why))
		return -1;
	vec_each_ref(callee, &callees) {
		const struct instruction *how = &callee->call;
		struct frame call = { outer, how->address + how->size };
		const struct frame *frames = how->flow == FLOW_CALL ? &call : outer;

		/* At a tail call's jump, the registers and the stack are those of the entry. */
		callee->place.tail_call = how->flow == FLOW_JUMP ? how->address : 0;
		if (++walk->n_paths > MAX_CALL_PATHS)
			return fail_too_many(walk);
		if (add_callee(walk, callee, frames))
			return -1;
		if (depth > 1 && (callee->place.tail_call && !frames ?
					  check_below_tail_call(walk, &callee->place) :
					  descend(walk, &callee->place, frames, depth - 1)))
			return -1;
	}
	return 0;
}

int add_callee_sites(struct function_query *query, const struct place *caller, const char *head,
		     struct failure *why)
{
	const struct node *arg = query->callee->arg;
	int64_t depth = arg && arg->kind == NODE_NUMBER ? arg->number : 1;
	struct walk walk = {
		.query = query,
		.root = caller,
		.head = head,
		.wanted = arg && arg->kind == NODE_STRING ? arg->text : "*",
		.why = why,
	};

	if (depth < 1 || depth > MAX_DEPTH)
		return fail(why, "the depth of .callees must be from 1 to %d", MAX_DEPTH);
	return descend(&walk, caller, NULL, depth);
}
