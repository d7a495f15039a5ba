// SPDX-License-Identifier: GPL-2.0
/* %( CONDITION %? TOKENS %: TOKENS %) */
#include <fnmatch.h>

#include "lang/token.h"
#include "lib/suggest.h"

/* Tokens are read from the span, and those that survive are written back behind it. */
struct filter {
	struct input *in;
	struct span span;
	struct token *kept;
	unsigned int depth;
};

enum ordering {
	AS_NUMBERS,
	AS_STRINGS,
	AS_VERSIONS, /* == and != take wildcards too */
	AS_PATTERN,  /* nothing but == and != */
	AS_OPTION,   /* a pattern, or a number if compared with one */
};

struct operand {
	enum ordering ordering;
	const char *text;
	int64_t number;
};

static const char *kernel_vr(struct lang *lang)
{
	return lang->kernel->release;
}

static const char *kernel_v(struct lang *lang)
{
	return arena_strndup(lang->arena, kernel_vr(lang), strcspn(kernel_vr(lang), "-"));
}

static const char *arch(struct lang *lang)
{
	return lang->kernel->cpu->name;
}

static const char *systemtap_v(struct lang *lang)
{
	return lang->compatible ?: SYSTEMTAP_VERSION;
}

static const char *systemtap_privilege(__maybe_unused struct lang *lang)
{
	return "stapdev";
}

static const char *guru_mode(struct lang *lang)
{
	return lang->guru ? "1" : "0";
}

static const char *runtime(struct lang *lang)
{
	return lang->runtime;
}

static const char *scope(struct lang *lang)
{
	return lang->has_cgroup ? "cgroup" : "processes";
}

static const struct fact {
	const char *name;
	enum ordering ordering;
	const char *(*value)(struct lang *lang);
} facts[] = {
	{ "kernel_v", AS_VERSIONS, kernel_v },
	{ "kernel_vr", AS_VERSIONS, kernel_vr },
	{ "arch", AS_PATTERN, arch },
	{ "systemtap_v", AS_VERSIONS, systemtap_v },
	{ "systemtap_privilege", AS_PATTERN, systemtap_privilege },
	{ "guru_mode", AS_NUMBERS, guru_mode },
	{ "runtime", AS_PATTERN, runtime },
	{ "scope", AS_PATTERN, scope },
};

static const struct token *peek(const struct filter *filter)
{
	return filter->span.at < filter->span.end ? filter->span.at : NULL;
}

static const struct token *accept(struct filter *filter, int kind)
{
	if (filter->span.at >= filter->span.end || filter->span.at->kind != kind)
		return NULL;
	return filter->span.at++;
}

static int expected(struct filter *filter, const char *what)
{
	const struct token *found = peek(filter),
			   *blamed = MIN(filter->span.at, filter->span.end - 1);

	if (accept(filter, T_JUNK)) {
		report_junk(filter->in, found);
		return -1;
	}
	return input_error(filter->in, blamed->loc,
			   "a conditional reads %( A == B %? ... %: ... %)",
			   "expected %s, found %s", what, token_describe(filter->in, found));
}

static int read_fact(struct input *in, const struct token *name, struct operand *operand)
{
	struct suggestions near = { .wanted = name->text };

	if (starts_with(name->text, "CONFIG_")) {
		operand->ordering = AS_OPTION;
		operand->text = kernel_config(in->arena, in->lang->kernel, name->text);
		return 0;
	}
	for (const struct fact *fact = facts; fact < facts + ARRAY_SIZE(facts); fact++) {
		if (streq(fact->name, name->text)) {
			operand->ordering = fact->ordering;
			operand->text = fact->value(in->lang);
			return 0;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		suggest(&near, facts[i].name);
	return input_error(
		in, name->loc,
		suggestions_text(&near, in->arena) ?:
						     "it can test kernel_v, kernel_vr, arch, CONFIG_*, runtime, guru_mode, systemtap_v, systemtap_privilege and arguments",
		"a conditional cannot test %s", token_describe(in, name));
}

static int read_operand(struct filter *filter, struct operand *operand)
{
	bool negative = accept(filter, '-');
	const struct token *token = accept(filter, T_NUMBER);

	*operand = (struct operand){ .ordering = AS_NUMBERS, .text = "" };
	if (token) {
		operand->number = negative ? (int64_t) - (uint64_t)token->number : token->number;
		return 0;
	}
	if (negative)
		return expected(filter, "a number");
	token = accept(filter, T_STRING);
	if (token) {
		*operand = (struct operand){ .ordering = AS_STRINGS, .text = token->text };
		return 0;
	}
	token = accept(filter, T_NAME);
	if (!token)
		return expected(filter, "a string, a number or a name such as kernel_v");
	if (read_fact(filter->in, token, operand))
		return -1;
	operand->number = (int64_t)strtoull(operand->text, NULL, 0);
	return 0;
}

static bool holds(enum op op, int order)
{
	switch (op) {
	case OP_EQ:
		return order == 0;
	case OP_NE:
		return order != 0;
	case OP_LT:
		return order < 0;
	case OP_LE:
		return order <= 0;
	case OP_GT:
		return order > 0;
	default:
		return order >= 0;
	}
}

/* Like read_condition(), returns whether it holds, or -1. */
static int compare(struct input *in, struct operand left, const struct token *op,
		   struct operand right)
{
	bool equality = op->op == OP_EQ || op->op == OP_NE;

	if (left.ordering == AS_OPTION)
		left.ordering = right.ordering == AS_NUMBERS ? AS_NUMBERS : AS_PATTERN;
	if (right.ordering != AS_OPTION &&
	    (left.ordering == AS_NUMBERS) != (right.ordering == AS_NUMBERS))
		return input_error(
			in, op->loc,
			"put both in quotes, or neither; $1 is an argument as it is, and @1 in quotes",
			"this compares a string with a number");
	if (left.ordering == AS_NUMBERS)
		return holds(op->op, COMPARE(left.number, right.number));
	if (left.ordering == AS_STRINGS)
		return holds(op->op, strcmp(left.text, right.text));
	if (left.ordering == AS_VERSIONS && !(equality && is_glob(right.text)))
		return holds(op->op, strverscmp(left.text, right.text));
	if (!equality)
		return input_error(in, op->loc, "use == or !=, with wildcards if need be",
				   "these values have no order");
	return holds(op->op, fnmatch(right.text, left.text, FNM_NOESCAPE));
}

static int read_comparison(struct filter *filter)
{
	struct operand left, right;
	const struct token *op;

	if (read_operand(filter, &left))
		return -1;
	op = accept(filter, T_COMPARE);
	if (!op)
		return expected(filter, "a comparison such as '=='");
	if (filter->span.at < filter->span.end && filter->span.at->kind == T_DECIMAL)
		return input_error(filter->in, filter->span.at->loc, "put it in double quotes",
				   "a version is written as a string");
	if (read_operand(filter, &right))
		return -1;
	return compare(filter->in, left, op, right);
}

/* Reads up to and including the %?. Returns whether the condition holds, or -1. */
static int read_condition(struct filter *filter)
{
	bool any = false;

	do {
		bool all = true;

		do {
			int result = read_comparison(filter);

			if (result < 0)
				return -1;
			all = all && result;
		} while (accept(filter, T_AND));
		any = any || all;
	} while (accept(filter, T_OR));
	return accept(filter, T_THEN) ? any : expected(filter, "'%?' after the condition");
}

static bool ends_branch(const struct token *token)
{
	return !token || token->kind == T_OTHERWISE || token->kind == T_CLOSE;
}

static void skip_branch(struct filter *filter)
{
	while (!ends_branch(peek(filter))) {
		if (peek(filter)->kind == T_OPEN)
			skip_group(&filter->span);
		else
			filter->span.at++;
	}
}

/* A library's conditionals choose among definitions, but those inside one wait for its use. */
static void keep_definition(struct filter *filter)
{
	const struct token *from = filter->span.at;

	while (!ends_branch(peek(filter)) && peek(filter)->kind != T_OPEN)
		filter->span.at++;
	if (!ends_branch(peek(filter)))
		skip_group(&filter->span);
	while (from < filter->span.at)
		*filter->kept++ = *from++;
}

static void resolve(struct filter *filter);

static void keep_branch(struct filter *filter)
{
	while (!ends_branch(peek(filter)) && !filter->in->stopped) {
		const struct token *token = peek(filter);

		if (token->kind == T_OPEN)
			resolve(filter);
		else if (token->kind == T_DEFINE)
			keep_definition(filter);
		else
			*filter->kept++ = *filter->span.at++;
	}
}

/* Looks ahead from just after an outermost %(. */
static int check_closed(struct filter *filter)
{
	struct span from_open = { filter->span.at - 1, filter->span.end }, rest = from_open;

	if (!skip_group(&rest))
		return 0;
	filter->span = rest;
	return report_unclosed(filter->in, from_open,
			       "end the conditional with %); for a remainder, write '% ('");
}

static void resolve(struct filter *filter)
{
	struct loc open = filter->span.at++->loc;
	struct input *in = filter->in;
	int result;

	if (filter->depth == MAX_CONDITIONAL_DEPTH) {
		input_stop(in, open, "join conditions with && and ||",
			   "conditionals nest more than %d deep", MAX_CONDITIONAL_DEPTH);
		return;
	}
	if (!filter->depth && check_closed(filter))
		return;
	filter->depth++;
	result = read_condition(filter);
	(result == 1 ? keep_branch : skip_branch)(filter);
	if (accept(filter, T_OTHERWISE))
		(result == 0 ? keep_branch : skip_branch)(filter);
	while (accept(filter, T_OTHERWISE)) {
		input_error(in, filter->span.at[-1].loc, "nest another %( ... %) in the first '%:'",
			    "a conditional has only one '%%:'");
		skip_branch(filter);
	}
	accept(filter, T_CLOSE);
	filter->depth--;
}

void resolve_conditionals(struct input *in, struct tokens *tokens)
{
	struct filter filter = { .in = in, .kept = tokens->v };

	if (!tokens->n)
		return;
	filter.span = (struct span){ tokens->v, tokens->v + tokens->n };
	for (keep_branch(&filter); peek(&filter) && !in->stopped; keep_branch(&filter)) {
		const struct token *stray = filter.span.at++;

		input_error(in, stray->loc, NULL, "%s has no '%%(' before it",
			    token_describe(in, stray));
	}
	tokens->n = filter.kept - tokens->v;
}
