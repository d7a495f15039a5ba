// SPDX-License-Identifier: GPL-2.0
/* What can be known of embedded C without parsing it: its markers, and the compiler's errors. */
#include "translator/embedded.h"

#include <ctype.h>
#include <stdlib.h>

#include "translator/passes.h"

#define BLANKS " \t\n"

/* Returns the text within the next comment, without the blanks around it, and steps past it. */
static const char *next_comment(const char **text, size_t *len)
{
	const char *start = strstr(*text, "/*"), *end = start ? strstr(start + 2, "*/") : NULL;

	if (!end)
		return NULL;
	*text = end + 2;
	start += 2 + strspn(start + 2, BLANKS);
	while (end > start && strchr(BLANKS, end[-1]))
		end--;
	*len = end - start;
	return start;
}

bool embedded_has_marker(const struct node *code, const char *marker)
{
	const char *text = code->text, *comment;
	size_t len;

	while ((comment = next_comment(&text, &len)))
		if (len == strlen(marker) && starts_with(comment, marker))
			return true;
	return false;
}

static void add_use(struct program *program, struct node *code, const char *pragma)
{
	bool writes = starts_with(pragma, "pragma:write:");
	struct node *use;

	if (!writes && !starts_with(pragma, "pragma:read:"))
		return;
	use = node_create(program->arena, NODE_NAME, code->loc);
	use->text = strrchr(pragma, ':') + 1;
	if (writes)
		use = node_wrap(program, NODE_DELETE, use);
	vec_push(program->arena, &code->left->list, use);
}

#define ARGUMENT_PREFIX "STAP_ARG_"

static void add_name(struct program *program, struct node *code, const char *name)
{
	vec_each(known, &code->list)
		if (streq(known->text, name))
			return;
	vec_push(program->arena, &code->list, node_create(program->arena, NODE_NAME, code->loc));
	code->list.v[code->list.n - 1]->text = name;
}

/* An expression can read the variables around it, as if they were its parameters. */
static void add_names(struct program *program, struct node *code)
{
	for (const char *at = code->text; (at = strstr(at, ARGUMENT_PREFIX));) {
		size_t len = 0;

		at += strlen(ARGUMENT_PREFIX);
		while (isalnum((unsigned char)at[len]) || at[len] == '_' || at[len] == '$')
			len++;
		if (len)
			add_name(program, code, arena_strndup(program->arena, at, len));
	}
}

void embedded_prepare(struct program *program, struct node *code)
{
	const char *text = code->text, *comment;
	size_t len;

	if (!code->function)
		add_names(program, code);
	code->left = node_create(program->arena, NODE_BLOCK, code->loc);
	while ((comment = next_comment(&text, &len)))
		add_use(program, code, arena_strndup(program->arena, comment, len));
}

void embedded_prepare_body(struct program *program, struct function *function)
{
	struct node *code = function->body;

	code->function = function;
	vec_each(param, &function->vars)
		vec_push(program->arena, &code->list, node_of_var(program, param->loc, param));
	function->body = node_wrap(program, NODE_RETURN, code);
}

bool embedded_from_const(struct program *program, struct node *node)
{
	const struct node *name = node->list.v[0];

	if (name->kind != NODE_STRING) {
		diag_error(program->diag, name->loc, "@const takes a string literal");
		diag_help(program->diag, "name a constant of C, as in @const(\"PAGE_SIZE\")");
		return false;
	}
	if (is_in(node->loc, ORIGIN_SCRIPT) && !program->options->guru) {
		diag_error(program->diag, node->loc, "@const is embedded C, and needs guru mode");
		diag_help(program->diag,
			  "run with -g if you trust the script: nothing checks what its C does");
		return false;
	}
	*node = (struct node){
		.kind = NODE_EMBEDDED,
		.loc = { name->loc.source, name->loc.offset, 1 },
		.text = arena_printf(program->arena, "%s /* pure */", name->text),
	};
	return true;
}

static bool find_guru_marker(struct node *node, void *found)
{
	*(bool *)found |= node->kind == NODE_EMBEDDED && embedded_has_marker(node, "guru");
	return true;
}

/* A tapset is trusted to use its own functions well. */
void embedded_check_call(struct program *program, const struct node *call)
{
	bool marked = false;

	if (program->options->guru || !is_in(call->loc, ORIGIN_SCRIPT) ||
	    !is_in(call->function->loc, ORIGIN_LIBRARY))
		return;
	node_walk(call->function->body, find_guru_marker, &marked);
	if (marked)
		program_needs_guru(program, call->loc, call->text);
}

void embedded_check(struct program *program, const struct node *code)
{
	if (!program_can(program, SONDE_CAN_EMBED_C))
		program_refuse(program, code->loc, SONDE_CAN_EMBED_C, "embedded C");
	vec_each(use, &code->left->list) {
		const struct var *var = (use->left ?: use)->var;

		if (var->type != TYPE_STAT)
			continue;
		diag_error(program->diag, code->loc, "embedded C cannot use the statistic '%s'",
			   var->name);
		diag_help(program->diag, "pass it @count(%s) or the like", var->name);
	}
}

/* A place past the end of its line, or of the file, is taken to be at that end. */
static struct loc loc_at(struct source *source, unsigned long line, unsigned long column)
{
	const char *at = source->text, *end;

	while (line-- > 1 && (end = strchr(at, '\n')) && end[1])
		at = end + 1;
	at += MIN(column ? column - 1 : 0, strcspn(at, "\n"));
	return (struct loc){ source, at - source->text, 1 };
}

/* A compiler's message starts with FILE:LINE:COLUMN. */
static struct loc find_place(const struct program *program, const char *message)
{
	if (!starts_with(message, EMBEDDED_FILE_PREFIX))
		return (struct loc){};
	message += strlen(EMBEDDED_FILE_PREFIX);
	vec_each(source, &program->c_sources) {
		size_t len = strlen(source->name);
		unsigned long line;
		char *rest;

		if (!starts_with(message, source->name) || message[len] != ':')
			continue;
		line = strtoul(message + len + 1, &rest, 10);
		return loc_at(source, line, *rest == ':' ? strtoul(rest + 1, NULL, 10) : 0);
	}
	return (struct loc){};
}

bool program_report_c_errors(struct program *program, const char *log)
{
	char *rest = arena_strdup(program->arena, log);
	unsigned int before = program->diag->errors;

	for (char *line; (line = strsep(&rest, "\n"));) {
		const char *cause = strstr(line, ": error: ") ?: strstr(line, ": fatal error: ");
		struct loc loc = find_place(program, line);
		char *option = strstr(line, " [-W");

		if (!cause)
			continue;
		if (option)
			*option = '\0';
		if (loc.source)
			line = strstr(cause, "error: ") + strlen("error: ");
		diag_error(program->diag, loc, "in embedded C: %s", line);
	}
	if (program->diag->errors == before)
		return false;
	if (!program_can(program, SONDE_CAN_EMBED_KERNEL_C))
		diag_help(program->diag,
			  "this is the %s runtime; C that needs the kernel's "
			  "headers needs --runtime=%s or --vm",
			  program->options->backend->name,
			  first_backend_that_can(SONDE_CAN_EMBED_KERNEL_C)->name);
	return true;
}
