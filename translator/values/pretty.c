// SPDX-License-Identifier: GPL-2.0
/* Values as text: $file$ is one level deep, and $file$$ goes into members but not past pointers. */
#include "translator/values/values.h"

#define MAX_FORMAT_ARGS 64
#define MAX_NESTING 32

/* Becomes sprintf(...) . sprintf(...) and so on. */
struct text {
	struct lowering *lw;
	struct node *done;
	struct strbuf format;
	struct nodes args;
	int64_t room; /* no code is made for what would not fit in a string */
	unsigned int nesting;
};

static struct text text_start(struct lowering *lw)
{
	return (struct text){ .lw = lw, .room = program_limit(lw->program, SONDE_MAXSTRINGLEN) };
}

static struct node *text_finish(struct text *text)
{
	struct lowering *lw = text->lw;
	struct node *print = node_create(lw->program->arena, NODE_PRINT, lw->loc);

	print->print = print_find("sprintf");
	print->text = strbuf_copy(&text->format, lw->program->arena);
	print->list = text->args;
	strbuf_deinit(&text->format);
	text->format = (struct strbuf){};
	text->args = (struct nodes){};
	return text->done ? make_binary(lw, OP_CONCAT, text->done, print) : print;
}

static void add_words(struct text *text, const char *words)
{
	for (; *words; words++, text->room--)
		strbuf_addf(&text->format, *words == '%' ? "%%%c" : "%c", *words);
}

/* A NULL argument is one that could not be lowered. */
static void add_argument(struct text *text, const char *conversion, struct node *arg)
{
	if (!arg) {
		add_words(text, "?");
		return;
	}
	if (text->args.n == MAX_FORMAT_ARGS)
		text->done = text_finish(text);
	strbuf_adds(&text->format, conversion);
	vec_push(text->lw->program->arena, &text->args, arg);
	text->room--;
}

static bool is_text(const struct data_type *type)
{
	return (type->kind == DATA_POINTER || type->kind == DATA_ARRAY) &&
	       data_type_target(type)->is_char;
}

static void add_string(struct text *text, struct value value)
{
	const struct data_type *type = value.type;
	struct lowering *lw = text->lw;
	struct node *address = value_read(lw, &value);
	bool in_process = value.in_process || type->object->kind == OBJECT_PROGRAM;
	/* An array that is full has no NUL. One of a single element often goes on beyond it. */
	long long limit = type->kind == DATA_ARRAY && type->count > 1 ? (long long)type->count : -1;
	const char *code =
		arena_printf(lw->program->arena, "%s(value, %lld)",
			     in_process ? "__user_text" : "__kernel_or_user_text", limit);

	add_argument(text, "%s", address ? make_snippet(lw, code, address) : NULL);
}

static void add_value(struct text *text, struct value value, bool open, bool deep);

static void add_members(struct text *text, const struct value *value, bool deep)
{
	add_words(text, "{");
	vec_each(member, data_type_members(value->type)) {
		struct value inner = *value;

		if (text->room < 0)
			return;
		add_words(text, member_index ? ", " : "");
		if (member.name) {
			add_words(text, ".");
			add_words(text, member.name);
		} else {
			add_words(text, member.type->kind == DATA_UNION ? "<union>" : "<struct>");
		}
		add_words(text, "=");
		value_enter(&inner, &member);
		add_value(text, inner, deep, deep);
	}
	add_words(text, "}");
}

static void add_elements(struct text *text, struct value value, bool deep)
{
	bool alone = true;

	add_words(text, "[");
	while (value.type->kind == DATA_ARRAY && !is_text(value.type)) {
		alone &= value.type->count == 1;
		value.type = data_type_target(value.type);
	}
	add_value(text, value, deep, deep);
	add_words(text, alone ? "]" : ", ...]");
}

static const char *conversion_for(const struct value *value)
{
	const struct data_type *type = value->type;

	if (type->kind == DATA_POINTER || type->kind == DATA_FUNCTION)
		return "%p";
	if (type->is_char && !value->bit_size)
		return "'%#c'";
	return type->is_signed ? "%i" : "%u";
}

/* An aggregate or an array that is not open is only hinted at. */
static void add_value(struct text *text, struct value value, bool open, bool deep)
{
	const struct data_type *type = value.type;
	const char *conversion = conversion_for(&value);

	open &= ++text->nesting < MAX_NESTING;
	if (is_aggregate(type) && open && !type->incomplete)
		add_members(text, &value, deep);
	else if (is_aggregate(type))
		add_words(text, "{...}");
	else if (type->kind == DATA_ARRAY && !open)
		add_words(text, "[...]");
	else if (is_text(type))
		add_string(text, value);
	else if (type->kind == DATA_ARRAY)
		add_elements(text, value, deep);
	else if (type->kind == DATA_FLOAT)
		add_words(text, "?");
	else
		add_argument(text, conversion, value_read(text->lw, &value));
	text->nesting--;
}

static bool leads_to_data(const struct data_type *type)
{
	if (type->kind != DATA_POINTER || is_text(type))
		return false;
	type = data_type_target(type);
	return type->kind != DATA_VOID && type->kind != DATA_FUNCTION && !type->incomplete;
}

static bool is_in_memory(const struct value *value)
{
	return value->n_parts == 1 && value->parts[0].kind == PIECE_MEMORY;
}

static struct node *describe(struct lowering *lw, const struct value *value, int depth)
{
	struct text text = text_start(lw);

	add_value(&text, *value, true, depth > 1);
	return text_finish(&text);
}

struct node *pretty_value(struct lowering *lw, struct value *value, int depth)
{
	struct node *start, *text;
	struct catcher catcher;

	if (!value->type) {
		text = node_create(lw->program->arena, NODE_PRINT, lw->loc);
		text->print = print_find("sprint");
		text->text = "";
		vec_push(lw->program->arena, &text->list, value_read(lw, value));
		return text;
	}
	while (leads_to_data(value->type))
		if (value_follow(lw, value))
			return NULL;
	if (!is_in_memory(value))
		return describe(lw, value, depth);
	catcher_start(lw, &catcher);
	catcher_import(&catcher, value->parts[0].node);
	start = make_temporary(&catcher.inner, &value->parts[0].node);
	text = make_sequence(lw, start, describe(&catcher.inner, value, depth));
	return catcher_finish(&catcher, text, node_string(lw->program->arena, lw->loc, "ERROR"));
}

static void add_variable(struct text *text, const char *name, int depth)
{
	struct lowering *lw = text->lw;
	const char *conversion = "%s";
	struct node *node = NULL;
	struct value value;

	if (evaluate_name(lw, name, false, &value)) {
		add_words(text, "?");
		return;
	}
	if (depth) {
		node = pretty_value(lw, &value, depth);
	} else if (value.type && (is_aggregate(value.type) || value.type->kind == DATA_ARRAY)) {
		add_value(text, value, false, false);
		return;
	} else {
		conversion = value.supplied && value.supplied->is_string ? "%s" : "%#x";
		node = value_read(lw, &value);
	}
	add_argument(text, conversion, node && value.at_call ? make_at_call(lw, node) : node);
}

struct node *pretty_group(struct lowering *lw, const struct strings *names, int depth)
{
	struct text text = text_start(lw);

	vec_each(name, names) {
		struct found found;

		add_words(&text, name_index ? " " : "");
		if (!scope_find(lw->resolver, lw->scope, name, false, &found) && found.supplied &&
		    found.supplied->keeps_dollar)
			add_words(&text, "$");
		add_words(&text, name);
		add_words(&text, "=");
		add_variable(&text, name, depth);
	}
	return text_finish(&text);
}
