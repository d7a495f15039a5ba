// SPDX-License-Identifier: GPL-2.0
/* Builds globals, functions and probes for the grammar, and adds them to the unit. */
#include "lang/parser.h"

struct global_decl *declare_global(struct parser *p, const struct token *name, bool wraps,
				   const struct node *capacity, struct node *initial)
{
	struct global_decl *global = arena_new(p->arena, struct global_decl);

	if (capacity && (capacity->number < 1 || capacity->number > INT32_MAX))
		input_error(p->in, capacity->loc, "leave the size out to get the default",
			    "an array's size must be from 1 to %d", INT32_MAX);
	if (wraps && initial)
		input_error(p->in, initial->loc, "fill it in a 'begin' probe",
			    "an array cannot have an initial value");
	global->loc = name->loc;
	global->name = name->text;
	global->wraps = wraps;
	global->capacity = capacity ? capacity->number : 0;
	global->initial = initial;
	vec_push(p->arena, &p->unit->globals, global);
	return global;
}

static enum type read_type(struct parser *p, const struct token *name)
{
	static const enum type types[] = { TYPE_LONG, TYPE_STRING, TYPE_INT, TYPE_UINT };

	if (!name)
		return TYPE_UNKNOWN;
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (streq(name->text, type_name(types[i])))
			return types[i];
	input_error(p->in, name->loc, "write 'long' or 'string', or leave the type out",
		    "unknown type %s", token_describe(p->in, name));
	return TYPE_LONG;
}

struct function_decl *declare_function(struct parser *p, const struct token *name,
				       const struct token *type)
{
	struct function_decl *function = arena_new(p->arena, struct function_decl);

	function->loc = name->loc;
	function->name = name->text;
	function->result = read_type(p, type);
	vec_push(p->arena, &p->unit->functions, function);
	return function;
}

void declare_param(struct parser *p, struct function_decl *function, const struct token *name,
		   const struct token *type)
{
	vec_push(p->arena, &function->params, { name->loc, name->text, read_type(p, type) });
}

void declare_priority(struct parser *p, struct function_decl *function, const struct node *number)
{
	if (number->number < 1)
		input_error(p->in, number->loc, "the overload with the lowest number runs first",
			    "a priority must be 1 or more");
	function->has_priority = true;
	function->priority = number->number;
}

static void check_script_type(struct parser *p, struct loc loc, enum type type)
{
	if (type == TYPE_INT || type == TYPE_UINT)
		input_error(p->in, loc, "write 'long': every number in a script has 64 bits",
			    "only a @console function can use the type '%s'", type_name(type));
}

void declare_body(struct parser *p, struct function_decl *function, struct node *body)
{
	check_script_type(p, function->loc, function->result);
	vec_each(param, &function->params)
		check_script_type(p, param.loc, param.type);
	function->body = body;
}

static void check_console_type(struct parser *p, struct loc loc, const char *name, enum type type)
{
	if (type == TYPE_UNKNOWN)
		input_error(p->in, loc,
			    "add :int, :uint, :long or :string, as the C function has it",
			    "'%s' needs a type, since a @console function has no body to tell it",
			    name);
}

void declare_console(struct parser *p, struct function_decl *function, const struct token *library,
		     const struct token *symbol)
{
	check_console_type(p, function->loc, function->name, function->result);
	vec_each(param, &function->params)
		check_console_type(p, param.loc, param.name, param.type);
	if (p->in->source->origin == ORIGIN_SCRIPT && !p->in->lang->guru)
		input_error(
			p->in, function->loc,
			"run with -g if you trust the script: nothing checks what the library does",
			"a @console function needs guru mode");
	function->library = library->text;
	function->symbol = symbol ? symbol->text : function->name;
}

struct probe_decl *declare_alias_names(struct parser *p, struct probe_decl *alias,
				       struct points names)
{
	alias = alias ?: arena_new(p->arena, struct probe_decl);
	vec_each(name, &names)
		if (name->optional || name->condition)
			input_error(p->in, name->loc, "put it on the right of the '='",
				    "the name of an alias cannot have '?', '!' or a condition");
	alias->names = points_append(p, alias->names, names);
	return alias;
}

void declare_probe(struct parser *p, struct probe_decl *alias, struct points points,
		   struct node *body, struct node *epilogue)
{
	struct probe_decl *probe = alias ?: arena_new(p->arena, struct probe_decl);

	probe->loc = (alias ? alias->names : points).v[0]->loc;
	probe->points = points;
	probe->body = body;
	probe->epilogue = epilogue;
	if (alias)
		vec_push(p->arena, &p->unit->aliases, probe);
	else
		vec_push(p->arena, &p->unit->probes, probe);
}
