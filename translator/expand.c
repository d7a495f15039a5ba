// SPDX-License-Identifier: GPL-2.0
/* Follows each probe point through wildcards and aliases to a provider, and makes its handler. */
#include "lang/unparse.h"
#include "translator/match.h"
#include "translator/passes.h"
#include "translator/syscall_aliases.h"
#include "translator/retired_aliases.h"

#define MAX_ALIAS_DEPTH 64
#define MAX_EXPANSIONS 100000
#define MAX_EXPANSION_MIB 256

/* One step on the way from a probe to a provider. */
struct step {
	const struct step *outer; /* NULL for the probe itself */
	const struct probe_decl *decl;
	const struct point *point; /* the one of decl's that is being followed */
	const struct match *match; /* how the outer step led here */
	bool optional;
	unsigned int depth;
};

struct expansion {
	struct program *program;
	struct failure why; /* of the last point that led nowhere */
	bool stuck;	    /* a limit was reached, and reported */
};

void use_member(struct program *program, struct member *member)
{
	if (member->in_use)
		return;
	member->in_use = true;
	vec_each(probe, &member->unit->probes)
		vec_push(program->arena, &program->probes, probe);
	vec_each(code, &member->unit->embedded)
		vec_push(program->arena, &program->embedded, code);
}

static const char *point_text(struct program *program, const struct point *point)
{
	STRBUF(text);

	unparse_point(&text, point);
	return strbuf_copy(&text, program->arena);
}

static const struct step *outermost(const struct step *step)
{
	while (step->outer)
		step = step->outer;
	return step;
}

/* Any return point of a probe's own takes this suffix, which its provider never sees. */
static bool is_nested(const struct step *step)
{
	const struct component *parts = step->point->components.v;
	const uint32_t count = step->point->components.n;

	return !step->outer && count > 2 && streq(parts[count - 2].name, "return") &&
	       streq(parts[count - 1].name, "nested") && !parts[count - 1].arg;
}

static bool check_condition(struct node *node, void *context)
{
	struct program *program = context;

	switch (node->kind) {
	case NODE_NAME:
		if (library_global(&program->library, node->text, node->loc.source))
			return true;
		diag_error(program->diag, node->loc, "'%s' in a probe's condition is not a global",
			   node->text);
		diag_help(program->diag, "declare it with `global %s`", node->text);
		return false;
	case NODE_ASSIGN:
	case NODE_STEP:
	case NODE_CALL:
	case NODE_TARGET:
		diag_error(program->diag, node->loc, "a probe's condition can only read globals");
		diag_help(program->diag, "test this in the handler: `if (!(...)) next`");
		return false;
	default:
		return true;
	}
}

/* `if (condition) ; else next` */
static struct node *next_unless(struct program *program, struct node *condition)
{
	struct node *test = node_wrap(program, NODE_IF, node_clone(program->arena, condition));

	test->then = node_create(program->arena, NODE_BLOCK, condition->loc);
	test->otherwise = node_create(program->arena, NODE_NEXT, condition->loc);
	test->number = IF_FILTERS_HITS;
	return test;
}

struct write_search {
	const struct node *wanted;
	bool found;
};

static bool find_write(struct node *node, void *context)
{
	struct write_search *search = context;

	if ((node->kind == NODE_ASSIGN || node->kind == NODE_STEP) &&
	    node->left->kind == search->wanted->kind &&
	    streq(node->left->text, search->wanted->text))
		search->found = true;
	return true;
}

struct composition {
	struct program *program;
	struct node *probe_body;
};

static bool answer_probewrite(struct node *node, void *context)
{
	const struct composition *composition = context;
	struct write_search search = {};

	if (!node_is_at(node, AT_PROBEWRITE))
		return true;
	search.wanted = node->list.v[0];
	if (search.wanted->kind == NODE_NAME || search.wanted->kind == NODE_TARGET)
		node_walk(composition->probe_body, find_write, &search);
	else
		diag_error(composition->program->diag, node->loc,
			   "@probewrite takes the name of a variable");
	*node = (struct node){ .kind = NODE_NUMBER, .loc = node->loc, .number = search.found };
	return false;
}

/* Each alias wraps its user: the prologues run from the innermost out, the epilogues back in. */
static void add_bodies(struct arena *arena, struct nodes *list, const struct step *step)
{
	if (step->decl->body)
		vec_push(arena, list, node_clone(arena, step->decl->body));
	if (step->outer)
		add_bodies(arena, list, step->outer);
	if (step->decl->epilogue)
		vec_push(arena, list, node_clone(arena, step->decl->epilogue));
}

/* The scheduler's tracepoints are about other tasks than the current one. */
static bool is_of_scheduler(const struct sites *sites)
{
	vec_each(site, sites)
		if (!strstr(site->point, "\"sched:") || strstr(site->point, ":sched_process_"))
			return false;
	return true;
}

/* Returns the tapsets' function that says whether a hit is in the run's cgroup, or NULL. */
static const char *test_of_scope(const struct program *program, const struct step *last,
				 const struct sites *sites)
{
	const struct site *site = sites->n ? sites->v[0] : NULL;

	if (!program->options->target.is_cgroup || !site || !site_is(site, HOT) ||
	    is_in(outermost(last)->point->loc, ORIGIN_SYSTEM) || is_of_scheduler(sites))
		return NULL;
	return site_is(site, IN_PROCESS) || site_is(site, IN_SYSCALL) ? "in_target" :
									"__is_not_of_others";
}

static struct node *compose_body(struct program *program, const struct step *last,
				 const struct sites *sites)
{
	struct composition composition = { program, outermost(last)->decl->body };
	struct node *body = node_create(program->arena, NODE_BLOCK, composition.probe_body->loc);
	const char *test = test_of_scope(program, last, sites);
	size_t before = program->arena->used;

	if (test)
		vec_push(program->arena, &body->list,
			 next_unless(program, &(struct node){ .kind = NODE_CALL,
							      .loc = last->point->loc,
							      .text = test }));
	/* One that a site has already comes first. */
	vec_each(site, sites)
		if (sites->have_conditions)
			vec_push(program->arena, &site->variables,
				 { .name = SITE_CONDITION, .code = "1" });
	if (sites->have_conditions)
		vec_push(program->arena, &body->list,
			 next_unless(program, &(struct node){ .kind = NODE_TARGET,
							      .loc = last->point->loc,
							      .text = "$" SITE_CONDITION }));
	for (const struct step *step = last; step; step = step->outer) {
		if (!step->point->condition)
			continue;
		node_walk(step->point->condition, check_condition, program);
		vec_push(program->arena, &body->list, next_unless(program, step->point->condition));
	}
	add_bodies(program->arena, &body->list, last);
	syscall_aliases_yield(program, body);
	node_walk(body, answer_probewrite, &composition);
	program->expansion_size += program->arena->used - before;
	return body;
}

static bool check_backend(struct program *program, const struct provider *provider,
			  const struct point *point)
{
	const struct translate_options *options = program->options;
	uint64_t needs = sonde_source_needs(provider->source) | provider->also_needs;
	const char *when = "";

	if (program_can(program, needs) && source_is(provider->source, IN_PROCESS) &&
	    options->passed_over && options->lacks_target) {
		needs |= SONDE_CAN_SEE_ALL_PROCESSES;
		when = " without -c or -x";
	}
	if (program_can(program, needs))
		return true;
	program_refuse(program, point->loc, needs,
		       arena_printf(program->arena, "%s%s", point_text(program, point), when));
	return false;
}

static bool resolve(struct expansion *expansion, const struct step *last, const struct match *match,
		    bool optional)
{
	struct program *program = expansion->program;
	struct loc loc = outermost(last)->point->loc;
	struct sites sites = {};
	struct handler *handler;

	if (!check_backend(program, match->provider, outermost(last)->point)) {
		expansion->stuck = true;
		return false;
	}
	program->env.is_optional = optional || last->point->sufficient;
	if (match->provider->resolve(&program->env, &match->point, &sites, &expansion->why))
		return false;
	if (sites.n && sites.v[0]->counter && counter_declare(program, sites.v[0], &expansion->why))
		return false;
	handler = handler_create(program, loc, compose_body(program, last, &sites));
	handler->provider = match->provider;
	handler->sites = sites;
	vec_each(site, &sites)
		site->flags |= (optional ? SONDE_SITE_OPTIONAL : 0) |
			       (is_nested(outermost(last)) ? SONDE_SITE_NESTED : 0);
	for (const struct step *step = last; step->outer; step = step->outer) {
		use_member(program, step->match->alias->member);
		if (step->depth == 1)
			handler->name = point_text(program, &step->match->point);
	}
	return true;
}

static bool within_limits(struct expansion *expansion, const struct step *step)
{
	struct program *program = expansion->program;
	struct loc loc = outermost(step)->point->loc;

	if (expansion->stuck)
		return false;
	expansion->stuck = true;
	if (step->depth > MAX_ALIAS_DEPTH) {
		diag_error(program->diag, loc, "aliases are nested more than %d deep here",
			   MAX_ALIAS_DEPTH);
	} else if (++program->n_expansions > MAX_EXPANSIONS) {
		diag_error(program->diag, loc, "the script expands to more than %d probe points",
			   MAX_EXPANSIONS);
		diag_help(program->diag, "look for aliases that each name the next one twice");
	} else if (program->expansion_size > (size_t)MAX_EXPANSION_MIB << 20) {
		diag_error(program->diag, loc, "the script's handlers expand to more than %d MiB",
			   MAX_EXPANSION_MIB);
		diag_help(program->diag, "move long bodies that serve many aliases into functions");
	} else {
		expansion->stuck = false;
	}
	return !expansion->stuck;
}

static bool expand_decl(struct expansion *expansion, struct step *step);

static bool follow_alias(struct expansion *expansion, const struct step *outer,
			 const struct match *match, bool wild)
{
	struct program *program = expansion->program;
	struct step step = {
		.outer = outer,
		.decl = match->alias->decl,
		.match = match,
		.optional = outer->optional || outer->point->optional || wild,
		.depth = outer->depth + 1,
	};

	for (const struct step *above = outer; above->outer; above = above->outer) {
		if (above->match->alias != match->alias)
			continue;
		/* As in `probe a.all = a.*`, a wildcard leaves out the alias that it defines. */
		if (wild)
			return false;
		diag_error(program->diag, outer->point->loc, "the alias '%s' leads back to itself",
			   point_text(program, match->alias->name));
		diag_note(program->diag, match->alias->name->loc, "it is defined here");
		expansion->stuck = true;
		return false;
	}
	return expand_decl(expansion, &step);
}

/* The step's point, followed by what was left over when its alias was matched. */
static struct point with_suffix(struct arena *arena, const struct step *step)
{
	struct point point = { .loc = step->point->loc };

	vec_each(component, &step->point->components)
		vec_push(arena, &point.components, component);
	point.components.n -= is_nested(step);
	if (step->match)
		for (uint32_t i = step->match->n_matched; i < step->match->point.components.n; i++)
			vec_push(arena, &point.components, step->match->point.components.v[i]);
	return point;
}

static void report(struct expansion *expansion, const struct step *step)
{
	struct program *program = expansion->program;
	const struct point *asked = outermost(step)->point;

	if ((!step->outer || is_in(step->point->loc, ORIGIN_SYSTEM)) &&
	    explain_retired_alias(point_text(program, asked), &expansion->why)) {
		diag_failure(program->diag, asked->loc, &expansion->why);
		return;
	}
	if (!step->outer || !is_in(step->point->loc, ORIGIN_SYSTEM)) {
		diag_failure(program->diag, step->point->loc, &expansion->why);
		if (step->outer)
			diag_note(program->diag, asked->loc, "the alias is used here");
		return;
	}
	failure_set(&expansion->why, "'%s' is not available: %s", point_text(program, asked),
		    expansion->why.cause);
	diag_failure(program->diag, asked->loc, &expansion->why);
}

/* Returns whether the step's point led anywhere. */
static bool expand_point(struct expansion *expansion, const struct step *step)
{
	struct program *program = expansion->program;
	struct point point = with_suffix(program->arena, step);
	bool optional = step->optional || step->point->optional;
	bool wild = point_has_wildcard(&point), found = false;
	unsigned int errors = program->diag->errors;
	struct matches matches = {};

	if (!within_limits(expansion, step))
		return false;
	match_point(program, &point, &matches);
	vec_each_ref(match, &matches) {
		if (match->alias)
			found |= follow_alias(expansion, step, match, wild);
		else
			found |= resolve(expansion, step, match, optional || wild);
	}
	if (found || optional || expansion->stuck || errors != program->diag->errors)
		return found;
	if (!matches.n)
		explain_mismatch(program, &point, &expansion->why);
	/* An alias whose points are all optional may well lead nowhere. */
	else if (matches.v[0].alias && !wild)
		return false;
	else if (wild)
		failure_set(&expansion->why, "nothing that '%s' matches is available",
			    point_text(program, &point));
	report(expansion, step);
	return false;
}

static bool expand_decl(struct expansion *expansion, struct step *step)
{
	bool found = false;

	vec_each(point, &step->decl->points) {
		step->point = point;
		if (!expand_point(expansion, step))
			continue;
		found = true;
		if (point->sufficient)
			break;
	}
	return found;
}

void expand_probes(struct program *program)
{
	struct expansion expansion = { .program = program };

	while (program->n_expanded < program->probes.n) {
		struct step step = { .decl = program->probes.v[program->n_expanded++] };

		/* Its body is checked all the same. */
		if (!expand_decl(&expansion, &step) && program->diag->errors)
			handler_create(program, step.decl->loc,
				       node_clone(program->arena, step.decl->body));
	}
}
