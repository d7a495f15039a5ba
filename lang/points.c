// SPDX-License-Identifier: GPL-2.0
/* Builds probe points for the grammar, multiplying out {a,b}. No list here is ever empty. */
#include "lang/parser.h"

static int charge(struct parser *p, struct loc loc, size_t bytes)
{
	p->group_bytes += bytes;
	if (p->group_bytes <= MAX_GROUP_BYTES)
		return 0;
	return input_stop(p->in, loc, "use a wildcard",
			  "the probe points that {a,b} stands for take more than %zu MiB",
			  MAX_GROUP_BYTES >> 20);
}

static int check_count(struct parser *p, struct loc loc, size_t count)
{
	if (count <= MAX_GROUP_POINTS)
		return 0;
	return input_stop(p->in, loc, "use a wildcard", "this stands for more than %d probe points",
			  MAX_GROUP_POINTS);
}

static bool add_weight(struct node *node, void *weight)
{
	*(size_t *)weight += sizeof(*node) + (node->text ? strlen(node->text) : 0);
	return true;
}

static size_t node_weight(struct node *node)
{
	size_t weight = 0;

	node_walk(node, add_weight, &weight);
	return weight;
}

static size_t point_weight(const struct point *point)
{
	size_t weight = sizeof(*point) + node_weight(point->condition);

	vec_each(component, &point->components)
		weight += sizeof(component) + strlen(component.name) + node_weight(component.arg);
	return weight;
}

/* Makes loc reach to the end of last, if that follows closely. A macro may have put it anywhere. */
static void stretch(struct loc *loc, struct loc last, uint32_t gap)
{
	uint32_t end = loc->offset + loc->len;

	if (last.offset >= end && last.offset - end <= gap)
		loc->len = last.offset + last.len - loc->offset;
}

struct points points_create(struct parser *p, const struct token *word, struct node *arg)
{
	struct point *point = arena_new(p->arena, struct point);
	struct points points = {};

	point->loc = word->loc;
	if (arg) {
		stretch(&point->loc, arg->loc, strlen("("));
		stretch(&point->loc, p->current->loc, 0);
	}
	vec_push(p->arena, &point->components, { word->loc, word->text, arg });
	vec_push(p->arena, &points, point);
	return points;
}

static void continue_point(struct parser *p, struct point *point, const struct point *rest)
{
	vec_each(component, &rest->components)
		vec_push(p->arena, &point->components, component);
	stretch(&point->loc, rest->loc, strlen("."));
	point->optional = rest->optional;
	point->sufficient = rest->sufficient;
	point->condition = node_clone(p->arena, rest->condition);
}

struct points points_join(struct parser *p, struct points left, struct points right)
{
	struct points joined = {};

	if (p->in->stopped || check_count(p, left.v[0]->loc, (size_t)left.n * right.n))
		return left;
	vec_each(start, &left)
		if (start->optional || start->condition)
			input_error(p->in, start->loc, "move it after the last component",
				    "'?', '!' or a condition must end its probe point");
	if (left.n == 1 && right.n == 1) {
		continue_point(p, left.v[0], right.v[0]);
		return left;
	}
	vec_each(start, &left) {
		vec_each(rest, &right) {
			struct point *point = arena_new(p->arena, struct point);

			if (charge(p, start->loc, point_weight(start) + point_weight(rest)))
				return left;
			point->loc = start->loc;
			continue_point(p, point, start);
			continue_point(p, point, rest);
			vec_push(p->arena, &joined, point);
		}
	}
	return joined;
}

struct points points_append(struct parser *p, struct points list, struct points more)
{
	if (!list.n)
		return more;
	if (!p->in->stopped)
		vec_each(point, &more)
			vec_push(p->arena, &list, point);
	return list;
}

struct points points_group(struct parser *p, struct loc loc, struct points members)
{
	/* Whatever encloses the group copies its members once more. */
	if (!p->in->stopped && !check_count(p, loc, members.n))
		vec_each(point, &members)
			charge(p, loc, point_weight(point));
	return members;
}

struct points points_qualify(struct parser *p, struct points points, const struct token *mark,
			     struct node *condition)
{
	if (p->in->stopped || charge(p, points.v[0]->loc, node_weight(condition) * (points.n - 1)))
		return points;
	vec_each(point, &points) {
		point->optional |= mark != NULL;
		point->sufficient |= mark && mark->kind == '!';
		if (!condition)
			continue;
		if (point->condition)
			input_error(p->in, condition->loc, "join them with &&",
				    "a probe point can have only one condition");
		point->condition = point_index ? node_clone(p->arena, condition) : condition;
	}
	return points;
}
