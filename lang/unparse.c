// SPDX-License-Identifier: GPL-2.0
#include "lang/unparse.h"

#include <inttypes.h>

#include "lib/utf8.h"

/* Deeper code is indented no further, so that the text stays linear in the tree. */
#define MAX_INDENT 32

/* How tightly an expression binds, as in grammar.y. */
enum level {
	LEVEL_ASSIGN,
	LEVEL_TERNARY,
	LEVEL_OR,
	LEVEL_AND,
	LEVEL_BIT_OR,
	LEVEL_BIT_XOR,
	LEVEL_BIT_AND,
	LEVEL_IN,
	LEVEL_COMPARE,
	LEVEL_SHIFT,
	LEVEL_CONCAT,
	LEVEL_ADD,
	LEVEL_MUL,
	LEVEL_UNARY,
	LEVEL_ADDRESS,
	LEVEL_POSTFIX,
};

static enum level binary_level(enum op op)
{
	static const enum level levels[] = {
		[OP_OR] = LEVEL_OR,	      [OP_AND] = LEVEL_AND,
		[OP_BIT_OR] = LEVEL_BIT_OR,   [OP_BIT_XOR] = LEVEL_BIT_XOR,
		[OP_BIT_AND] = LEVEL_BIT_AND, [OP_EQ] = LEVEL_COMPARE,
		[OP_NE] = LEVEL_COMPARE,      [OP_LT] = LEVEL_COMPARE,
		[OP_LE] = LEVEL_COMPARE,      [OP_GT] = LEVEL_COMPARE,
		[OP_GE] = LEVEL_COMPARE,      [OP_SHL] = LEVEL_SHIFT,
		[OP_SHR] = LEVEL_SHIFT,	      [OP_CONCAT] = LEVEL_CONCAT,
		[OP_ADD] = LEVEL_ADD,	      [OP_SUB] = LEVEL_ADD,
		[OP_MUL] = LEVEL_MUL,	      [OP_DIV] = LEVEL_MUL,
		[OP_MOD] = LEVEL_MUL,	      [OP_USHR] = LEVEL_SHIFT,
	};

	return levels[op];
}

static enum level level_of(const struct node *node)
{
	switch (node->kind) {
	case NODE_ASSIGN:
		return LEVEL_ASSIGN;
	case NODE_TERNARY:
		return LEVEL_TERNARY;
	case NODE_BINARY:
		return binary_level(node->op);
	case NODE_IN:
	case NODE_MATCH:
		return LEVEL_IN;
	case NODE_UNARY:
	case NODE_STEP:
		return LEVEL_UNARY;
	case NODE_ADDRESS:
		return LEVEL_ADDRESS;
	case NODE_NUMBER:
		return node->number < 0 ? LEVEL_UNARY : LEVEL_POSTFIX;
	default:
		return LEVEL_POSTFIX;
	}
}

void unparse_string(struct strbuf *out, const char *text)
{
	static const char specials[] = "\"\\\a\b\f\n\r\t\v", letters[] = "\"\\abfnrtv";

	strbuf_addc(out, '"');
	while (*text) {
		const char *special = strchr(specials, *text);
		uint32_t code;
		size_t len = utf8_decode(text, &code);

		if (special) {
			strbuf_addf(out, "\\%c", letters[special - specials]);
		} else if (len && utf8_is_printable(code)) {
			strbuf_add(out, text, len);
		} else {
			strbuf_addf(out, "\\%03o", (unsigned char)*text);
			len = 1;
		}
		text += len;
	}
	strbuf_addc(out, '"');
}

static void put_expression(struct strbuf *out, const struct node *node);

static void put_enclosed(struct strbuf *out, const struct node *node, bool parentheses)
{
	strbuf_adds(out, parentheses ? "(" : "");
	put_expression(out, node);
	strbuf_adds(out, parentheses ? ")" : "");
}

static void put_operand(struct strbuf *out, const struct node *node, enum level weakest)
{
	put_enclosed(out, node, level_of(node) < weakest);
}

static void put_list(struct strbuf *out, char open, const struct nodes *list, char close)
{
	strbuf_addc(out, open);
	vec_each(item, list) {
		strbuf_adds(out, item_index ? ", " : "");
		put_expression(out, item);
	}
	strbuf_addc(out, close);
}

static void put_infix(struct strbuf *out, const struct node *node, enum level left,
		      enum level right)
{
	bool equals = node->kind == NODE_ASSIGN && node->op != OP_SAMPLE;

	put_operand(out, node->left, left);
	strbuf_addf(out, " %s%s ", op_spelling(node->op), equals ? "=" : "");
	put_operand(out, node->right, right);
}

/* Whether a prefix operator and its operand would read as another token: ++, -- or !~. */
static bool would_fuse(enum op op, const struct node *operand)
{
	enum op first = OP_NONE;

	if (operand->kind == NODE_UNARY || (operand->kind == NODE_STEP && !operand->postfix))
		first = operand->op;
	else if (operand->kind == NODE_NUMBER && operand->number < 0)
		first = OP_SUB;
	return op == OP_NOT ? first == OP_COMPLEMENT : op != OP_COMPLEMENT && first == op;
}

static void put_step(struct strbuf *out, const struct node *node)
{
	const char *op = node->op == OP_ADD ? "++" : "--";

	strbuf_adds(out, node->postfix ? "" : op);
	put_operand(out, node->left, LEVEL_ADDRESS);
	strbuf_adds(out, node->postfix ? op : "");
}

static void put_ternary(struct strbuf *out, const struct node *node)
{
	put_operand(out, node->cond, LEVEL_OR);
	strbuf_adds(out, " ? ");
	put_expression(out, node->then);
	strbuf_adds(out, " : ");
	put_operand(out, node->otherwise, LEVEL_TERNARY);
}

static void put_expression(struct strbuf *out, const struct node *node)
{
	switch (node->kind) {
	case NODE_NUMBER:
		strbuf_addf(out, "%" PRId64, node->number);
		break;
	case NODE_STRING:
		unparse_string(out, node->text);
		break;
	case NODE_DECIMAL:
	case NODE_NAME:
	case NODE_TARGET:
		strbuf_adds(out, node->text);
		break;
	case NODE_ANY:
		strbuf_addc(out, '*');
		break;
	case NODE_INDEX:
		put_operand(out, node->left, LEVEL_POSTFIX);
		put_list(out, '[', &node->list, ']');
		break;
	case NODE_IN:
		put_list(out, '[', &node->list, ']');
		strbuf_adds(out, " in ");
		put_expression(out, node->left);
		break;
	case NODE_UNARY:
		strbuf_addf(out, "%s%s", op_spelling(node->op),
			    would_fuse(node->op, node->left) ? " " : "");
		put_operand(out, node->left, LEVEL_UNARY);
		break;
	case NODE_BINARY:
		put_infix(out, node, level_of(node), level_of(node) + 1);
		break;
	case NODE_MATCH:
		put_infix(out, node, LEVEL_SHIFT, LEVEL_POSTFIX);
		break;
	case NODE_ASSIGN:
		put_infix(out, node, LEVEL_TERNARY, LEVEL_ASSIGN);
		break;
	case NODE_STEP:
		put_step(out, node);
		break;
	case NODE_TERNARY:
		put_ternary(out, node);
		break;
	case NODE_SEQUENCE:
		put_list(out, '(', &(struct nodes){ (struct node **)node->kids, 2, 2 }, ')');
		break;
	case NODE_AT:
		strbuf_addf(out, "@%s", at_spelling(node->at));
		put_list(out, '(', &node->list, ')');
		break;
	case NODE_MEMBER:
		put_operand(out, node->left, LEVEL_POSTFIX);
		strbuf_addf(out, "->%s", node->text);
		break;
	case NODE_ADDRESS:
		strbuf_addc(out, '&');
		put_operand(out, node->left, LEVEL_POSTFIX);
		break;
	case NODE_PRETTY:
		/* A plain name would take the dollars for its own. */
		put_enclosed(out, node->left,
			     level_of(node->left) < LEVEL_POSTFIX || node->left->kind == NODE_NAME);
		strbuf_repeat(out, '$', node->number);
		break;
	case NODE_EMBEDDED:
		strbuf_addf(out, "%%{%s%%}", node->text);
		break;
	default:
		strbuf_adds(out, node->text ?: "");
		put_list(out, '(', &node->list, ')');
	}
}

static void put_statement(struct strbuf *out, const struct node *node, unsigned int indent);

static void new_line(struct strbuf *out, unsigned int indent)
{
	strbuf_addc(out, '\n');
	strbuf_repeat(out, ' ', (size_t)2 * MIN(indent, MAX_INDENT));
}

static void put_block(struct strbuf *out, const struct nodes *statements, unsigned int indent)
{
	strbuf_addc(out, '{');
	vec_each(statement, statements) {
		new_line(out, indent + 1);
		put_statement(out, statement, indent + 1);
	}
	if (statements->n)
		new_line(out, indent);
	strbuf_addc(out, '}');
}

/* What a condition or a loop governs. */
static void put_body(struct strbuf *out, const struct node *body, unsigned int indent)
{
	if (body->kind == NODE_BLOCK)
		strbuf_addc(out, ' ');
	else
		new_line(out, ++indent);
	put_statement(out, body, indent);
}

/* Whether a statement ends in an `if` that would claim a following `else`. */
static bool dangles(const struct node *node)
{
	if (node->kind == NODE_IF)
		return !node->otherwise || dangles(node->otherwise);
	return (node->kind == NODE_FOR || node->kind == NODE_FOREACH) && dangles(node->body);
}

static void put_if(struct strbuf *out, const struct node *node, unsigned int indent)
{
	struct node *then = node->then;
	struct node braced = { .kind = NODE_BLOCK, .list = { .v = &then, .n = 1 } };
	const struct node *body = node->otherwise && dangles(then) ? &braced : then;

	strbuf_adds(out, "if ");
	put_enclosed(out, node->cond, true);
	put_body(out, body, indent);
	if (!node->otherwise)
		return;
	if (body->kind == NODE_BLOCK)
		strbuf_addc(out, ' ');
	else
		new_line(out, indent);
	strbuf_adds(out, "else");
	if (node->otherwise->kind == NODE_IF) {
		strbuf_addc(out, ' ');
		put_if(out, node->otherwise, indent);
	} else {
		put_body(out, node->otherwise, indent);
	}
}

static void put_optional(struct strbuf *out, const char *before, const struct node *node,
			 const char *after)
{
	if (node) {
		strbuf_adds(out, before);
		put_expression(out, node);
	}
	strbuf_adds(out, after);
}

static void put_for_head(struct strbuf *out, const struct node *node)
{
	if (node->test && !node->init && !node->step) {
		put_optional(out, "while (", node->test, ")");
		return;
	}
	strbuf_adds(out, "for (");
	put_optional(out, "", node->init, ";");
	put_optional(out, " ", node->test, ";");
	put_optional(out, " ", node->step, ")");
}

static void put_sort(struct strbuf *out, const struct sort *sort, int key)
{
	if (!sort || sort->key != key)
		return;
	if (sort->by != AT_NONE)
		strbuf_addf(out, " @%s", at_spelling(sort->by));
	if (sort->rank)
		put_enclosed(out, sort->rank, true);
	strbuf_addc(out, sort->descending ? '-' : '+');
}

static void put_foreach_head(struct strbuf *out, const struct node *node)
{
	bool several = node->list.n > 1;

	strbuf_adds(out, "foreach (");
	if (node->value)
		put_optional(out, "", node->value, " = ");
	strbuf_adds(out, several ? "[" : "");
	vec_each(key, &node->list) {
		put_optional(out, key_index ? ", " : "", key, "");
		put_sort(out, node->sort, (int)key_index);
	}
	put_optional(out, several ? "] in " : " in ", node->array, "");
	put_sort(out, node->sort, SORT_BY_VALUE);
	put_optional(out, " limit ", node->limit, ")");
}

static void put_try(struct strbuf *out, const struct node *node, unsigned int indent)
{
	strbuf_adds(out, "try");
	put_body(out, node->attempt, indent);
	strbuf_adds(out, " catch");
	if (node->message)
		put_optional(out, " (", node->message, ")");
	put_body(out, node->handler, indent);
}

/* Every simple statement gets its ';', so that none can run into the next. */
static void put_statement(struct strbuf *out, const struct node *node, unsigned int indent)
{
	static const char *const keywords[] = {
		[NODE_BREAK] = "break",	  [NODE_CONTINUE] = "continue", [NODE_NEXT] = "next",
		[NODE_RETURN] = "return", [NODE_DELETE] = "delete",
	};

	switch (node->kind) {
	case NODE_BLOCK:
		put_block(out, &node->list, indent);
		break;
	case NODE_EVAL:
		put_optional(out, "", node->left, ";");
		break;
	case NODE_IF:
		put_if(out, node, indent);
		break;
	case NODE_FOR:
		put_for_head(out, node);
		put_body(out, node->body, indent);
		break;
	case NODE_FOREACH:
		put_foreach_head(out, node);
		put_body(out, node->body, indent);
		break;
	case NODE_TRY:
		put_try(out, node, indent);
		break;
	case NODE_BREAK:
	case NODE_CONTINUE:
	case NODE_NEXT:
	case NODE_RETURN:
	case NODE_DELETE:
		strbuf_adds(out, keywords[node->kind]);
		put_optional(out, " ", node->left, ";");
		break;
	default:
		put_expression(out, node);
	}
}

void unparse_node(struct strbuf *out, const struct node *node)
{
	put_statement(out, node, 0);
}

void unparse_point(struct strbuf *out, const struct point *point)
{
	vec_each(component, &point->components) {
		strbuf_addf(out, "%s%s", component_index ? "." : "", component.name);
		if (component.arg)
			put_enclosed(out, component.arg, true);
	}
}

static void put_probe(struct strbuf *out, const struct probe_decl *probe)
{
	strbuf_adds(out, "probe ");
	vec_each(name, &probe->names) {
		unparse_point(out, name);
		strbuf_adds(out, probe->body ? " = " : " += ");
	}
	vec_each(point, &probe->points) {
		strbuf_adds(out, point_index ? ", " : "");
		unparse_point(out, point);
		if (point->optional)
			strbuf_addc(out, point->sufficient ? '!' : '?');
		if (point->condition)
			put_optional(out, " if (", point->condition, ")");
	}
	if (probe->body)
		put_body(out, probe->body, 0);
	if (probe->body && probe->epilogue)
		strbuf_addc(out, ',');
	if (probe->epilogue)
		put_body(out, probe->epilogue, 0);
}

static void put_typed(struct strbuf *out, const char *name, enum type type)
{
	strbuf_adds(out, name);
	if (type != TYPE_UNKNOWN)
		strbuf_addf(out, ":%s", type_name(type));
}

static void put_function(struct strbuf *out, const struct function_decl *function)
{
	strbuf_adds(out, function->private ? "private function " : "function ");
	put_typed(out, function->name, function->result);
	strbuf_addc(out, '(');
	vec_each(param, &function->params) {
		strbuf_adds(out, param_index ? ", " : "");
		put_typed(out, param.name, param.type);
	}
	strbuf_addc(out, ')');
	if (function->has_priority)
		strbuf_addf(out, ":%" PRId64, function->priority);
	strbuf_addc(out, ' ');
	if (function->body) {
		unparse_node(out, function->body);
		return;
	}
	strbuf_adds(out, "= @console(");
	unparse_string(out, function->library);
	strbuf_adds(out, ", ");
	unparse_string(out, function->symbol);
	strbuf_addc(out, ')');
}

static void put_global(struct strbuf *out, const struct global_decl *global)
{
	strbuf_addf(out, "%sglobal %s%s", global->private ? "private " : "", global->name,
		    global->wraps ? "%" : "");
	if (global->capacity)
		strbuf_addf(out, "[%" PRId64 "]", global->capacity);
	put_optional(out, " = ", global->initial, "\n");
}

static void put_probes(struct strbuf *out, size_t start, struct probe_decl *const *probes, size_t n)
{
	for (size_t i = 0; i < n; i++) {
		strbuf_adds(out, out->len > start ? "\n" : "");
		put_probe(out, probes[i]);
		strbuf_addc(out, '\n');
	}
}

void unparse_unit(struct strbuf *out, const struct unit *unit)
{
	size_t start = out->len;

	vec_each(code, &unit->embedded)
		put_optional(out, "", code, "\n");
	vec_each(global, &unit->globals)
		put_global(out, global);
	vec_each(function, &unit->functions) {
		strbuf_adds(out, out->len > start ? "\n" : "");
		put_function(out, function);
		strbuf_addc(out, '\n');
	}
	put_probes(out, start, unit->aliases.v, unit->aliases.n);
	put_probes(out, start, unit->probes.v, unit->probes.n);
}
