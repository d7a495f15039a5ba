// SPDX-License-Identifier: GPL-2.0
/* Builds expressions and statements for the grammar. */
#include "lang/parser.h"

void report_too_deep(struct parser *p, struct loc loc)
{
	input_stop(
		p->in, loc,
		"split it up with variables or functions; each operator of a chain and each 'else if' is a level",
		"this is nested more than %d levels deep", MAX_TREE_DEPTH);
}

static void stack_on(struct parser *p, struct node *node, const struct node *child)
{
	if (!child || child->depth < node->depth)
		return;
	node->depth = MIN(child->depth + 1, MAX_TREE_DEPTH);
	if (node->depth == MAX_TREE_DEPTH)
		report_too_deep(p, node->loc);
}

struct node *tree(struct parser *p, enum node_kind kind, struct loc loc, struct node *const *kids,
		  const struct nodes *list)
{
	struct node *node = node_create(p->arena, kind, loc);

	for (int i = 0; i < NODE_KIDS; i++) {
		node->kids[i] = kids[i];
		stack_on(p, node, kids[i]);
	}
	if (list) {
		node->list = *list;
		vec_each(child, list)
			stack_on(p, node, child);
	}
	return node;
}

struct nodes tree_append(struct parser *p, struct nodes list, struct node *node)
{
	vec_push(p->arena, &list, node);
	return list;
}

struct nodes tree_statement(struct parser *p, struct nodes list, struct node *statement)
{
	if (statement->kind == NODE_BLOCK && !statement->list.n)
		return list;
	return tree_append(p, list, statement);
}

struct node *tree_list(struct parser *p, enum node_kind kind, struct loc loc, struct node *left,
		       struct nodes list)
{
	return tree(p, kind, loc, (struct node *[NODE_KIDS]){ left }, &list);
}

struct node *tree_leaf(struct parser *p, enum node_kind kind, const struct token *token)
{
	struct node *node = node_create(p->arena, kind, token->loc);

	node->text = token->text;
	return node;
}

struct node *tree_operator(struct parser *p, enum node_kind kind, const struct token *op,
			   struct node *left, struct node *right)
{
	struct node *node = TREE(p, kind, op->loc, left, right);

	node->op = op->op;
	return node;
}

/* A negative number is a literal, so that it can stand wherever one must. */
struct node *tree_unary(struct parser *p, const struct token *op, struct node *operand)
{
	struct loc loc = op->loc;

	if (op->op != OP_SUB || operand->kind != NODE_NUMBER)
		return tree_operator(p, NODE_UNARY, op, operand, NULL);
	if (operand->loc.offset == loc.offset + loc.len)
		loc.len += operand->loc.len;
	return node_number(p->arena, loc, (int64_t) - (uint64_t)operand->number);
}

static bool is_print(const char *name)
{
	name += *name == 's';
	if (*name != 'p' || !starts_with(name, "print"))
		return false;
	name += strlen("print");
	return !*name || streq(name, "_char") || streq(name, "f") || streq(name, "ln") ||
	       streq(name, "d") || streq(name, "dln");
}

struct node *tree_variable(struct parser *p, const struct token *name)
{
	/* `print x` would pass for two statements that do nothing. */
	if (is_print(name->text))
		input_error(p->in, name->loc, arena_printf(p->arena, "write %s(...)", name->text),
			    "'%s' needs parentheses around its arguments", name->text);
	return tree_leaf(p, NODE_NAME, name);
}

static void check_not_pretty(struct parser *p, const struct node *left, struct loc loc)
{
	if (left->kind == NODE_PRETTY)
		input_error(p->in, loc, "move the '$' to the end, as in $file->f_path$",
			    "nothing can follow the '$' that turns a value into text");
}

struct node *tree_pretty(struct parser *p, struct node *left, struct loc loc, size_t dollars)
{
	struct node *node = TREE(p, NODE_PRETTY, loc, left);

	check_not_pretty(p, left, loc);
	node->number = (int64_t)dollars;
	return node;
}

/* The lexer takes the dollars that end `$file$` or `->f_path$$` for part of the name. */
static struct node *name_and_dollars(struct parser *p, struct node *node, const struct token *name)
{
	size_t len = name->size;

	while (name->text[len - 1] == '$')
		len--;
	node->text = name->text;
	if (len == name->size)
		return node;
	node->text = arena_strndup(p->arena, name->text, len);
	return tree_pretty(p, node, name->loc, name->size - len);
}

struct node *tree_target(struct parser *p, const struct token *name)
{
	return name_and_dollars(p, TREE(p, NODE_TARGET, name->loc), name);
}

struct node *tree_member(struct parser *p, struct node *left, const struct token *name)
{
	check_not_pretty(p, left, name->loc);
	return name_and_dollars(p, TREE(p, NODE_MEMBER, name->loc, left), name);
}

struct node *tree_index(struct parser *p, struct node *left, struct loc loc, struct nodes keys)
{
	check_not_pretty(p, left, loc);
	return tree_list(p, NODE_INDEX, left->kind == NODE_NAME ? left->loc : loc, left, keys);
}

struct node *tree_call(struct parser *p, const struct token *name, struct nodes args)
{
	struct node *node = tree_list(p, NODE_CALL, name->loc, NULL, args);

	node->text = name->text;
	return node;
}

struct node *tree_at(struct parser *p, const struct token *name, struct nodes args)
{
	static const struct arity {
		unsigned int fewest, most;
	} arities[] = {
#define AT(name, spelling, fewest, most) [AT_##name] = { fewest, most },
#include "lang/operators.def"
#undef AT
	};
	struct node *node = tree_list(p, NODE_AT, name->loc, NULL, args);
	struct arity arity = arities[name->op];

	node->at = name->op;
	if (args.n >= arity.fewest && args.n <= arity.most)
		return node;
	if (arity.fewest == arity.most)
		input_error(p->in, name->loc, NULL, "'%s' takes %u argument%s, not %u", name->text,
			    arity.most, arity.most == 1 ? "" : "s", args.n);
	else
		input_error(p->in, name->loc, NULL, "'%s' takes %u %s %u arguments, not %u",
			    name->text, arity.fewest, arity.most > arity.fewest + 1 ? "to" : "or",
			    arity.most, args.n);
	return node;
}

static void set_sort(struct parser *p, struct node *loop, struct loc loc, int key, enum op sign)
{
	if (loop->sort)
		input_error(p->in, loc, "keep just one '+' or '-'",
			    "a foreach can be sorted in only one way");
	loop->sort = arena_new(p->arena, struct sort);
	loop->sort->key = key;
	loop->sort->descending = sign == OP_SUB;
}

static void take_sign(struct parser *p, struct node *loop, struct node *name, int key)
{
	if (name->op != OP_NONE)
		set_sort(p, loop, name->loc, key, name->op);
	name->op = OP_NONE;
}

struct node *tree_loop_head(struct parser *p, struct node *value, struct nodes keys,
			    struct node *array)
{
	struct node *loop = tree_list(p, NODE_FOREACH, array->loc, array, keys);

	loop->value = value;
	if (value)
		take_sign(p, loop, value, SORT_BY_VALUE);
	vec_each(key, &keys)
		take_sign(p, loop, key, (int)key_index);
	return loop;
}

static bool is_extractor(enum at at)
{
	return at == AT_COUNT || at == AT_SUM || at == AT_MIN || at == AT_MAX || at == AT_AVG ||
	       at == AT_VARIANCE;
}

void tree_sort_by_value(struct parser *p, struct node *loop, const struct token *extractor,
			struct node *rank, const struct token *sign)
{
	set_sort(p, loop, sign->loc, SORT_BY_VALUE, sign->op);
	if (!extractor)
		return;
	loop->sort->by = extractor->op;
	loop->sort->rank = rank;
	stack_on(p, loop, rank);
	if (rank ? extractor->op != AT_PERCENTILE : !is_extractor(extractor->op))
		input_error(
			p->in, extractor->loc,
			"sort by @count, @sum, @min, @max, @avg, @variance or @percentile(RANK)",
			"a foreach cannot be sorted by '%s%s'", extractor->text,
			rank ? "(...)" : "");
}

struct node *tree_foreach(struct parser *p, struct loc loc, struct node *head, struct node *limit,
			  struct node *body)
{
	head->loc = loc;
	head->limit = limit;
	head->body = body;
	stack_on(p, head, limit);
	stack_on(p, head, body);
	return head;
}
