// SPDX-License-Identifier: GPL-2.0
/* Rows of named values, and the report that a script names for them. */
#include <ctype.h>

#include "runtime/abi/stack.h"
#include "translator/passes.h"

#define MAX_NAME 64

static const struct print row_print = { .name = "@row", .named = AT_ROW };
static const struct print report_print = { .name = "@report", .named = AT_REPORT };

static bool is_word(const char *name)
{
	size_t len = 0;

	while (isalnum((unsigned char)name[len]) || name[len] == '_' || name[len] == '-')
		len++;
	return len && len <= MAX_NAME && !name[len];
}

static bool add_name(struct diag *diag, const struct node *name, struct strbuf *names)
{
	if (!is_word(name->text)) {
		diag_error(diag, name->loc, "this cannot be a name in a row");
		diag_help(diag, "use up to %d letters, digits, '_' and '-'", MAX_NAME);
		return false;
	}
	strbuf_addf(names, "%s ", name->text);
	return true;
}

/* `pid = pid()` may be written as `pid()`, `ns = ns` as `ns`, and `len = $skb->len` as `$skb->len`.
 */
static struct node *name_of(struct arena *arena, struct node **value)
{
	struct node *node = *value;

	if (node->kind == NODE_NAME || node->kind == NODE_CALL || node->kind == NODE_MEMBER)
		return node;
	if (node->kind == NODE_TARGET)
		return node_string(arena, node->loc, node->text + strspn(node->text, "$"));
	if (node->kind != NODE_ASSIGN || node->op != OP_NONE ||
	    (node->left->kind != NODE_NAME && node->left->kind != NODE_STRING))
		return NULL;
	*value = node->right;
	return node->left;
}

static bool take_names(struct program *program, struct node *node, struct strbuf *names)
{
	struct diag *diag = program->diag;
	struct table seen = {};

	vec_each_ref(value, &node->list) {
		const struct node *name = name_of(program->arena, value);

		if (!name) {
			diag_error(diag, (*value)->loc, "this value has no name");
			diag_help(diag, "write NAME = VALUE");
			return false;
		}
		if (table_get(&seen, name->text)) {
			diag_error(diag, name->loc, "two values are named '%s'", name->text);
			return false;
		}
		table_set(program->arena, &seen, name->text, value);
		if (!add_name(diag, name, names))
			return false;
	}
	return true;
}

static void lower_stack(struct program *program, struct node *stack)
{
	bool is_user = stack->at == AT_USTACK;

	if (stack->list.n) {
		stack->text = is_user ? "__print_usyms" : "__print_syms";
	} else if (is_user) {
		stack->text = "__print_ubacktrace";
		vec_push(program->arena, &stack->list, node_number(program->arena, stack->loc, 0));
	} else {
		stack->text = "__print_sample_backtrace";
	}
	stack->kind = NODE_PRIMITIVE;
	stack->primitive = primitive_find(stack->text);
	stack->text = is_user ? "@ustack" : "@stack";
}

static bool lower_stacks(struct program *program, struct node *row)
{
	unsigned int count = 0;

	vec_each(value, &row->list) {
		if (!node_is_at(value, AT_STACK) && !node_is_at(value, AT_USTACK))
			continue;
		if (++count > SONDE_MAX_ROW_STACKS) {
			diag_error(program->diag, value->loc, "a row can have at most %d stacks",
				   SONDE_MAX_ROW_STACKS);
			return false;
		}
		lower_stack(program, value);
	}
	return true;
}

/* A handler with several points is bound for each. */
static bool take_report(struct program *program, const struct node *report)
{
	const struct node *first = program->report;

	vec_each(value, &report->list) {
		if (value->kind == NODE_NUMBER || value->kind == NODE_STRING)
			continue;
		diag_error(program->diag, value->loc, "a report's setting must be a constant");
		diag_help(program->diag, "write a number or a string");
		return false;
	}
	if (first &&
	    (first->loc.source != report->loc.source || first->loc.offset != report->loc.offset)) {
		diag_error(program->diag, report->loc, "a script can have only one report");
		diag_note(program->diag, first->loc, "the first is named here");
		return false;
	}
	program->report = node_clone(program->arena, report);
	return true;
}

bool bind_row(struct program *program, struct node *node)
{
	const struct node *name = node->list.v[0];
	bool is_report = node->at == AT_REPORT;
	STRBUF(names);

	if (name->kind != NODE_STRING) {
		diag_error(program->diag, name->loc, "the name of a %s must be a string literal",
			   at_spelling(node->at));
		diag_help(program->diag, "it is written @%s(\"NAME\", NAME = VALUE, ...)",
			  at_spelling(node->at));
		return false;
	}
	node->list.v++;
	node->list.n--;
	node->list.cap--;
	if (!add_name(program->diag, name, &names) || !take_names(program, node, &names))
		return false;
	node->kind = NODE_PRINT;
	node->print = is_report ? &report_print : &row_print;
	node->text = strbuf_copy(&names, program->arena);
	return is_report ? take_report(program, node) : lower_stacks(program, node);
}

void restore_row(struct arena *arena, struct node *node)
{
	struct node row = { .kind = NODE_AT, .at = node->print->named };
	char *names = arena_strdup(arena, node->text);

	vec_push(arena, &row.list, node_string(arena, node->loc, strsep(&names, " ")));
	vec_each(value, &node->list) {
		struct node *pair = node_create(arena, NODE_ASSIGN, value->loc);

		pair->left = node_string(arena, value->loc, strsep(&names, " "));
		pair->right = value;
		if (node_is_stack(value)) {
			value->kind = NODE_AT;
			value->list.n = value->list.n && value->list.v[0]->type == TYPE_STRING;
		}
		vec_push(arena, &row.list, pair);
	}
	*node = row;
}
