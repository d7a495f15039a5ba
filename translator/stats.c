// SPDX-License-Identifier: GPL-2.0
/* A statistic keeps a count, a sum, a minimum and a maximum, and only those parts that are read. */
#include "translator/passes.h"

#define MAX_PARTS 16

static const struct sonde_part percentiles = { .kind = SONDE_PART_PERCENTILES,
					       .n_words = SONDE_PERCENTILES_WORDS };

static struct sonde_part describe_histogram(const struct node *node)
{
	struct sonde_part part = { .kind = SONDE_PART_HIST_LOG, .n_words = SONDE_HIST_LOG_WORDS };

	if (node->at == AT_HIST_LINEAR) {
		part.kind = SONDE_PART_HIST_LINEAR;
		part.low = node->list.v[1]->number;
		part.high = node->list.v[2]->number;
		part.step = node->list.v[3]->number;
		part.n_words = ((uint64_t)part.high - part.low) / part.step + 3;
	}
	return part;
}

/* Returns the number of parts if there is no such part. */
static uint32_t find_part(const struct var *var, const struct sonde_part *wanted)
{
	vec_each(part, &var->parts)
		if (part.kind == wanted->kind && part.low == wanted->low &&
		    part.high == wanted->high && part.step == wanted->step)
			return part_index;
	return var->parts.n;
}

uint32_t histogram_part(const struct node *histogram)
{
	struct sonde_part part = describe_histogram(histogram);

	return find_part(node_var(histogram->list.v[0]), &part);
}

uint32_t percentiles_word(const struct var *var)
{
	return var->parts.v[find_part(var, &percentiles)].first;
}

static void need_part(struct program *program, struct loc loc, struct var *var,
		      struct sonde_part part)
{
	if (find_part(var, &part) < var->parts.n)
		return;
	if (var->parts.n == MAX_PARTS) {
		diag_error(program->diag, loc, "'%s' is read in more than %d different ways",
			   var->name, MAX_PARTS);
		return;
	}
	part.first = var->n_words;
	var->n_words += part.n_words;
	vec_push(program->arena, &var->parts, part);
}

static bool check_constant(struct diag *diag, const struct node *node, const struct node *arg)
{
	if (arg->kind == NODE_NUMBER)
		return true;
	diag_error(diag, arg->loc, "this argument of @%s must be a constant",
		   at_spelling(node->at));
	diag_help(diag, "write a number, or a script argument such as $1");
	return false;
}

static bool check_linear(struct diag *diag, const struct node *node)
{
	struct node *const *args = node->list.v;
	uint64_t span = (uint64_t)args[2]->number - args[1]->number;

	for (int i = 1; i <= 3; i++)
		if (!check_constant(diag, node, args[i]))
			return false;
	if (args[3]->number <= 0) {
		diag_error(diag, args[3]->loc, "a bucket's width must be positive");
	} else if (args[2]->number < args[1]->number) {
		diag_error(diag, args[2]->loc, "the histogram ends before it starts");
	} else if (span / args[3]->number > SONDE_HIST_LINEAR_MAX_WORDS - 3) {
		diag_error(diag, node->loc, "the histogram has more than %d buckets",
			   SONDE_HIST_LINEAR_MAX_WORDS - 2);
		diag_help(diag, "make the buckets wider, or use @hist_log");
		return false;
	} else {
		return true;
	}
	diag_help(diag, "it is written @hist_linear(statistic, start, stop, width)");
	return false;
}

int64_t percentile_rank(const struct node *argument)
{
	int64_t rank = 0, unit = SONDE_RANK_SCALE / 100;
	const char *digit = argument->text;

	if (argument->kind == NODE_NUMBER)
		return argument->number >= 0 && argument->number <= 100 ? argument->number * unit :
									  -1;
	if (argument->kind != NODE_DECIMAL)
		return -1;
	for (; *digit != '.' && rank <= SONDE_RANK_SCALE; digit++)
		rank = rank * 10 + (*digit - '0') * unit;
	while (*++digit && rank <= SONDE_RANK_SCALE) {
		unit /= 10;
		if (!unit && *digit != '0')
			return -1;
		rank += (*digit - '0') * unit;
	}
	return rank <= SONDE_RANK_SCALE ? rank : -1;
}

static void need_extractor(struct program *program, struct loc loc, struct var *var, enum at at,
			   const struct node *argument)
{
	if (at == AT_VARIANCE) {
		need_part(program, loc, var,
			  (struct sonde_part){ .kind = SONDE_PART_VARIANCE,
					       .n_words = SONDE_VARIANCE_WORDS });
		/* SystemTap's scaling for more precision, which an exact result does not need. */
		if (argument && (argument->kind != NODE_NUMBER || (uint64_t)argument->number > 62))
			diag_error(program->diag, argument->loc,
				   "the shift of @variance must be a constant from 0 to 62");
	} else if (at == AT_PERCENTILE) {
		need_part(program, loc, var, percentiles);
		if (argument && percentile_rank(argument) >= 0)
			return;
		diag_error(program->diag, argument ? argument->loc : loc,
			   "a percentile's rank must be a constant from 0 to 100");
		diag_help(program->diag,
			  "it can have up to six decimals, as in @percentile(%s, 99.9)", var->name);
	}
}

static bool shape_node(struct node *node, void *context)
{
	struct program *program = context;

	if (node->kind == NODE_FOREACH && node->sort) {
		need_extractor(program, node->loc, node_var(node->array), node->sort->by,
			       node->sort->rank);
	} else if (node->kind == NODE_PRINT && node->print->named) {
		vec_each(value, &node->list)
			if (value->type == TYPE_STAT)
				need_part(program, value->loc, node_var(value), percentiles);
	} else if (node_is_histogram(node)) {
		if (node->at == AT_HIST_LOG || check_linear(program->diag, node))
			need_part(program, node->loc, node_var(node->list.v[0]),
				  describe_histogram(node));
	} else if (node->kind == NODE_AT && at_reads_statistic(node->at)) {
		need_extractor(program, node->loc, node_var(node->list.v[0]), node->at,
			       node->list.n > 1 ? node->list.v[1] : NULL);
	}
	return true;
}

static void shape_function(struct program *program, struct function *function)
{
	node_walk(function->body, shape_node, program);
}

void shape_statistics(struct program *program)
{
	program_each_body(program, shape_function);
}
