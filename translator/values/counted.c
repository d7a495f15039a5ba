// SPDX-License-Identifier: GPL-2.0
/* The strings of Go, Rust and C++, which are structs with a pointer and a length. */
#include "translator/values/values.h"

#define MAX_DEPTH 8

/* A type is known by the start of its name, and by members that may lie within others. */
static const struct layout {
	const char *name, *outer, *text, *length;
} layouts[] = {
	{ "string", "str", "str", "len" },
	{ "alloc::boxed::Box<str,", "data_ptr", "data_ptr", "length" },
	{ "&str", "data_ptr", "data_ptr", "length" },
	{ "&mut str", "data_ptr", "data_ptr", "length" },
	{ "String", "vec", "ptr", "len" },
	{ "basic_string<char,", "_M_dataplus", "_M_p", "_M_string_length" },
	{ "basic_string_view<char,", "_M_str", "_M_str", "_M_len" },
};

static bool enter(struct value *value, const char *name, int depth)
{
	if (!is_aggregate(value->type) || depth > MAX_DEPTH)
		return false;
	vec_each(member, data_type_members(value->type)) {
		struct value inner = *value;

		value_enter(&inner, &member);
		if (streq(member.name ?: "", name) || enter(&inner, name, depth + 1)) {
			*value = inner;
			return true;
		}
	}
	return false;
}

/* Rust wraps a pointer in structs that hold nothing else. */
static bool unwrap(struct value *value)
{
	for (int depth = 0; is_aggregate(value->type) && depth < MAX_DEPTH; depth++)
		vec_each(member, data_type_members(value->type))
			if (member.type->size == value->type->size) {
				value_enter(value, &member);
				break;
			}
	return value->type->kind == DATA_POINTER;
}

/* Go gives a type that is declared as a string a struct of its own, like the first layout's. */
static bool is_go_string(const struct data_type *type)
{
	const struct data_members *members = data_type_members(type);

	return type->object->is_go && members->n == 2 &&
	       streq(members->v[0].name ?: "", layouts->text) &&
	       streq(data_type_spelling(members->v[0].type), "uint8*");
}

static bool has_layout(const struct data_type *type, const char *name, const struct layout *layout)
{
	if (layout == layouts && is_go_string(type))
		return true;
	return ends_with(layout->name, ",") ? starts_with(name, layout->name) :
					      streq(name, layout->name);
}

bool find_counted_string(const struct value *value, struct value *text, struct value *length)
{
	const char *name = strchr(data_type_spelling(data_type_plain(value->type)), ' ');

	if (value->type->kind != DATA_STRUCT || !name)
		return false;
	for (const struct layout *layout = layouts; layout < layouts + ARRAY_SIZE(layouts);
	     layout++) {
		struct value outer = *text = *length = *value;

		if (has_layout(value->type, name + 1, layout) && enter(&outer, layout->outer, 0) &&
		    enter(text, layout->text, 0) && unwrap(text) &&
		    enter(length, layout->length, 0))
			return length->type->kind == DATA_INTEGER;
	}
	return false;
}
