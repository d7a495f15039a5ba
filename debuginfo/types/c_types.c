// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/types/c_types.h"

#include "debuginfo/types/type_origin.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_ "

static const char *name_type(struct c_types *types, const struct data_type *type, int depth);

/* Names come from a file, and must not bring other code with them. */
static const char *own_name(const struct data_type *type)
{
	const char *name = data_type_spelling(type);

	return name[strspn(name, WORD_CHARACTERS)] ? NULL : name;
}

static const char *body_of(struct c_types *types, const struct data_type *type)
{
	static const char *const of_size[] = { "char", "short", "int", "long" };

	if (type->kind != DATA_ENUM)
		return arena_printf(types->arena, "{ char room[%llu]; }",
				    (unsigned long long)type->size);
	return arena_printf(types->arena, ": %s { sonde_enumerator%u }",
			    of_size[__builtin_ctzll(type->size | sizeof(long))],
			    types->defined.entries.n);
}

static bool is_new(struct c_types *types, const char *name)
{
	if (!name || table_get(&types->defined, name))
		return false;
	table_set(types->arena, &types->defined, name, types);
	return true;
}

static const char *name_tagged(struct c_types *types, const struct data_type *type)
{
	const char *name = own_name(type);

	if (is_new(types, name))
		strbuf_addf(types->out, "%s %s;\n", name, body_of(types, type));
	return name;
}

/* Only where it names a struct, union or enum that has no tag does a typedef make a difference. */
static const char *name_typedef(struct c_types *types, const struct data_type *type, int depth)
{
	const struct data_type *inner = type->origin->renames;
	const char *spelling = data_type_spelling(inner), *name = own_name(type);

	if (!ends_with(spelling, NO_TAG))
		return name_type(types, inner, depth);
	if (is_new(types, name))
		strbuf_addf(types->out, "typedef %.*s %s %s;\n", (int)strcspn(spelling, " "),
			    spelling, body_of(types, inner), name);
	return name;
}

static const char *name_function(struct c_types *types, const struct data_type *type, int depth)
{
	const struct data_members *members = data_type_members(type);
	STRBUF(text);

	vec_each(member, members) {
		const char *name = name_type(types, member.type, depth);

		if (!name)
			return NULL;
		if (member_index)
			strbuf_addf(&text, "%s%s", member_index > 1 ? ", " : "",
				    member.type->kind == DATA_VOID ? "..." : name);
		else
			strbuf_addf(&text, "%s (%s", name, members->n == 1 ? "void" : "");
	}
	return arena_printf(types->arena, "__typeof__(%s))", strbuf_str(&text));
}

static const char *name_derived(struct c_types *types, const struct data_type *type, int depth)
{
	const struct data_type_origin *origin = type->origin;
	const char *inner = name_type(types, origin->renames ?: origin->target, depth);

	if (!inner)
		return NULL;
	if (origin->qualifier || type->kind == DATA_POINTER)
		return arena_printf(types->arena, "%s %s", inner, origin->qualifier ?: "*");
	if (!type->count)
		return arena_printf(types->arena, "__typeof__(%s [])", inner);
	return arena_printf(types->arena, "__typeof__(%s [%llu])", inner,
			    (unsigned long long)type->count);
}

static const char *name_type(struct c_types *types, const struct data_type *type, int depth)
{
	if (depth++ > MAX_TYPE_DEPTH)
		return NULL;
	if (type->origin->qualifier)
		return name_derived(types, type, depth);
	if (type->origin->renames)
		return name_typedef(types, type, depth);
	switch (type->kind) {
	case DATA_POINTER:
	case DATA_ARRAY:
		return name_derived(types, type, depth);
	case DATA_FUNCTION:
		return name_function(types, type, depth);
	case DATA_ENUM:
	case DATA_STRUCT:
	case DATA_UNION:
		return name_tagged(types, type);
	default:
		return own_name(type);
	}
}

const char *c_type_name(struct c_types *types, const struct data_type *type)
{
	return name_type(types, type, 0);
}
