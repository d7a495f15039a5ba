// SPDX-License-Identifier: GPL-2.0
/*
 * Values as text: $file$ is one level deep, and $file$$ goes into members but not past pointers.
 * @readable($file) follows a pointer only to a string.
 */
#include "translator/values/values.h"

#define MAX_FORMAT_ARGS 64
#define MAX_NESTING 32
#define MAX_VARIANTS 64
#define MAX_VARIANT_NESTING 2
#define FLOAT_DIGITS 7
#define DOUBLE_DIGITS 15
/* So many strings of the greatest length fit in a list. */
#define STRINGS_IN_A_LIST 4

/* Becomes sprintf(...) . sprintf(...) and so on. */
struct text {
	struct lowering *lw;
	struct node *done;
	struct strbuf format;
	struct nodes args;
	int64_t room; /* no code is made for what would not fit in a string */
	unsigned int nesting;
	bool is_readable;
	bool is_alone; /* the value is in no list, so a string needs no quotes */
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

/* Without a length, the string ends at a NUL or at the limit. */
static struct node *readable_string(struct text *text, struct node *address, struct node *length,
				    long long limit)
{
	struct lowering *lw = text->lw;
	int64_t room = program_limit(lw->program, SONDE_MAXSTRINGLEN) / STRINGS_IN_A_LIST;
	struct node *call = make_snippet(
		lw,
		arena_printf(lw->program->arena, "__readable_text(value, %lld, %d, %lld)", limit,
			     !!length, text->is_alone && text->nesting == 1 ? 0 : (long long)room),
		address);

	if (length)
		call->list.v[1] = length;
	return call;
}

static void add_counted_string(struct text *text, struct value bytes, struct value length)
{
	struct node *address = value_read(text->lw, &bytes), *count = value_read(text->lw, &length);

	add_argument(text, "%s",
		     address && count ? readable_string(text, address, count, 0) : NULL);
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

	if (!address)
		add_words(text, "?");
	else if (text->is_readable)
		add_argument(text, "%s", readable_string(text, address, NULL, limit));
	else
		add_argument(text, "%s", make_snippet(lw, code, address));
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

/* As Rust writes it: None, Some(4) or Move{.x=1}. */
static struct node *describe_variant(const struct text *outer, struct value value,
				     const struct variant *variant)
{
	const struct data_members *fields = data_type_members(variant->member.type);
	struct text text = text_start(outer->lw);

	text.is_readable = true;
	text.nesting = outer->nesting;
	value_enter(&value, &variant->member);
	add_words(&text, variant->member.name);
	if (fields->n && !streq(fields->v->name ?: "", "__0")) {
		add_members(&text, &value, false);
		return text_finish(&text);
	}
	vec_each(field, fields) {
		struct value inner = value;

		add_words(&text, field_index ? ", " : "(");
		value_enter(&inner, &field);
		add_value(&text, inner, text.nesting < MAX_VARIANT_NESTING, false);
	}
	add_words(&text, fields->n ? ")" : "");
	return text_finish(&text);
}

/* Returns NULL if the tag cannot be read. */
static struct node *choose_variant(struct text *text, const struct value *value,
				   const struct variants *variants)
{
	struct lowering *lw = text->lw;
	struct node *choice = node_string(lw->program->arena, lw->loc, "?");

	vec_each_ref(variant, variants)
		if (variant->is_default)
			choice = describe_variant(text, *value, variant);
	vec_each_ref(variant, variants) {
		struct value tag = *value;
		struct node *number, *test;

		if (variant->is_default)
			continue;
		if (!variants->tag.type || variants->tag.type->size - 1 >= sizeof(uint64_t))
			return NULL;
		value_enter(&tag, &variants->tag);
		number = value_read(lw, &tag);
		if (!number)
			return NULL;
		test = make_snippet(lw, "value ? \"\" : \"\"",
				    make_binary(lw, OP_EQ, number,
						make_number(lw, widened(tag.type, variant->tag))));
		test->then = describe_variant(text, *value, variant);
		test->otherwise = choice;
		choice = test;
	}
	return choice;
}

static bool add_variant(struct text *text, const struct value *value)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct variants variants = {};

	data_type_variants(data_type_plain(value->type), &arena, &variants);
	if (!variants.n || variants.n > MAX_VARIANTS)
		return false;
	add_argument(text, "%s", choose_variant(text, value, &variants));
	return true;
}

static void add_aggregate(struct text *text, const struct value *value, bool open, bool deep)
{
	const struct data_type *type = value->type;

	if (open && text->is_readable && add_variant(text, value))
		return;
	if (open && !type->incomplete && (data_type_members(type)->n || type->size <= 1))
		add_members(text, value, deep);
	else
		add_words(text, "{...}");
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

/* People take uint8_t for a number. */
static const char *conversion_for(const struct text *text, const struct value *value)
{
	const struct data_type *type = value->type;

	if (type->kind == DATA_POINTER || type->kind == DATA_FUNCTION)
		return "%p";
	if (type->is_char && !value->bit_size &&
	    (!text->is_readable || strstr(data_type_spelling(type), "char")))
		return "'%#c'";
	return type->is_signed ? "%i" : "%u";
}

/* Returns NULL if it is shown as a number. */
static struct node *scalar_as_words(struct text *text, const struct data_type *type,
				    struct node *number)
{
	struct lowering *lw = text->lw;

	if (type->kind == DATA_ENUM)
		return enum_name(lw, type, number);
	if (type->kind == DATA_FLOAT)
		return make_primitive(
			lw, "__fp_to_general", number,
			make_number(lw, type->size == 4 ? FLOAT_DIGITS : DOUBLE_DIGITS), NULL);
	if (type->is_bool && text->is_readable)
		return make_snippet(lw, "value ? \"true\" : \"false\"", number);
	return NULL;
}

static bool is_ieee(const struct data_type *type)
{
	return (type->size == 4 || type->size == 8) && !type->is_exotic;
}

static void add_scalar(struct text *text, struct value value)
{
	const struct data_type *type = value.type;
	const char *conversion = conversion_for(text, &value);
	struct node *number = NULL, *words;

	if (type->kind != DATA_FLOAT || is_ieee(type))
		number = value_read(text->lw, &value);
	words = number ? scalar_as_words(text, type, number) : NULL;
	add_argument(text, words ? "%s" : conversion, words ?: number);
}

/* An aggregate or an array that is not open is only hinted at. */
static void add_value(struct text *text, struct value value, bool open, bool deep)
{
	const struct data_type *type = value.type;
	struct value bytes, length;

	open &= ++text->nesting < MAX_NESTING;
	if (text->is_readable && find_counted_string(&value, &bytes, &length))
		add_counted_string(text, bytes, length);
	else if (is_aggregate(type))
		add_aggregate(text, &value, open, deep);
	else if (type->kind == DATA_ARRAY && !open)
		add_words(text, "[...]");
	else if (is_text(type))
		add_string(text, value);
	else if (type->kind == DATA_ARRAY)
		add_elements(text, value, deep);
	else
		add_scalar(text, value);
	text->nesting--;
}

static bool leads_to_data(const struct data_type *type)
{
	if (type->kind != DATA_POINTER || is_text(type))
		return false;
	type = data_type_target(type);
	return type->kind != DATA_VOID && type->kind != DATA_FUNCTION && !type->incomplete;
}

static bool leads_to_string(const struct data_type *type)
{
	struct value target = {}, bytes, length;

	if (type->kind != DATA_POINTER)
		return false;
	target.type = data_type_target(type);
	return find_counted_string(&target, &bytes, &length);
}

static bool is_followed(const struct data_type *type, enum style style)
{
	return style == STYLE_READABLE ? leads_to_string(type) : leads_to_data(type);
}

static bool is_in_memory(const struct value *value)
{
	return value->n_parts == 1 && value->parts[0].kind == PIECE_MEMORY;
}

static struct node *describe(struct lowering *lw, const struct value *value, enum style style,
			     bool is_alone)
{
	struct text text = text_start(lw);

	text.is_readable = style == STYLE_READABLE;
	text.is_alone = is_alone;
	add_value(&text, *value, true, style == STYLE_DEEP);
	return text_finish(&text);
}

static struct node *show(struct lowering *lw, struct value *value, enum style style, bool is_alone)
{
	struct value bytes, length;
	struct node *start, *text;
	struct catcher catcher;

	if (!value->type && style && value->supplied && value->supplied->as_words)
		return make_snippet(lw, value->supplied->as_words, value_read(lw, value));
	if (!value->type) {
		text = node_create(lw->program->arena, NODE_PRINT, lw->loc);
		text->print = print_find("sprint");
		text->text = "";
		vec_push(lw->program->arena, &text->list, value_read(lw, value));
		return text;
	}
	if (style == STYLE_READABLE && value->is_referent &&
	    !find_counted_string(value, &bytes, &length) && is_aggregate(value->type))
		return value_address(lw, value) ? NULL : describe(lw, value, style, is_alone);
	while (is_followed(value->type, style))
		if (value_follow(lw, value))
			return NULL;
	if (!is_in_memory(value))
		return describe(lw, value, style, is_alone);
	catcher_start(lw, &catcher);
	catcher_import(&catcher, value->parts[0].node);
	start = make_temporary(&catcher.inner, &value->parts[0].node);
	text = make_sequence(lw, start, describe(&catcher.inner, value, style, is_alone));
	return catcher_finish(&catcher, text, node_string(lw->program->arena, lw->loc, "ERROR"));
}

struct node *pretty_value(struct lowering *lw, struct value *value, enum style style)
{
	return show(lw, value, style, true);
}

static bool is_plain(const struct data_type *type, enum style style)
{
	if (type->kind == DATA_POINTER)
		return !is_text(type) && !is_followed(type, style);
	return type->kind == DATA_INTEGER && !type->is_bool;
}

static void add_variable(struct text *text, const char *name, enum style style)
{
	struct lowering *lw = text->lw;
	const char *conversion = "%s";
	struct node *node = NULL;
	struct value value;

	if (evaluate_name(lw, name, true, &value)) {
		add_words(text, "?");
		return;
	}
	/* A plain number needs no string of its own, and the console may format it. */
	if (style && value.type && !value.at_call && !is_in_memory(&value) &&
	    is_plain(value.type, style)) {
		add_scalar(text, value);
		return;
	}
	if (style) {
		node = show(lw, &value, style, false);
	} else if (value.type && (is_aggregate(value.type) || value.type->kind == DATA_ARRAY)) {
		add_value(text, value, false, false);
		return;
	} else {
		struct node *number = value_read(lw, &value);

		if (number && value.type && value.type->kind == DATA_ENUM)
			node = enum_name(lw, value.type, number);
		if (!node && !(value.supplied && value.supplied->is_string))
			conversion = "%#x";
		node = node ?: number;
	}
	add_argument(text, conversion, node && value.at_call ? make_at_call(lw, node) : node);
}

struct node *pretty_group(struct lowering *lw, const struct strings *names, enum style style)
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
		add_variable(&text, name, style);
	}
	return text_finish(&text);
}
