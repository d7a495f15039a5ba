// SPDX-License-Identifier: GPL-2.0
/* What types have in common, whatever describes them. */
#include <stdio.h>

#include "debuginfo/object.h"
#include "debuginfo/types/type_origin.h"

#define KEY_SIZE 24
#define MAX_LIST_LENGTH 1800

static struct arena *arena_of(const struct data_type *type)
{
	return type->object->data->arena;
}

struct data_type *type_create(struct object *object, enum data_kind kind, uint64_t size,
			      const char *spelling)
{
	struct data_type *type = arena_new(object->data->arena, struct data_type);

	*type = (struct data_type){ .object = object, .kind = kind, .size = size };
	type->origin = arena_new(object->data->arena, struct data_type_origin);
	type->origin->spelling = spelling;
	type->origin->plain = type;
	return type;
}

struct data_type *type_tagged(struct object *object, enum data_kind kind, uint64_t size,
			      const char *keyword, const char *name)
{
	return type_create(
		object, kind, size,
		arena_printf(object->data->arena, "%s %s", keyword, name && *name ? name : NO_TAG));
}

static struct data_type *derive(const struct data_type *target, enum data_kind kind, uint64_t size,
				const char *suffix)
{
	struct data_type *type = type_create(
		target->object, kind, size,
		arena_printf(arena_of(target), "%s%s", data_type_spelling(target), suffix));

	type->origin->target = target;
	return type;
}

struct data_type *type_array(const struct data_type *element, uint64_t count)
{
	struct data_type *type = derive(element, DATA_ARRAY, element->size * count, "[]");

	type->count = count;
	return type;
}

const struct data_type *data_type_pointer(const struct data_type *target)
{
	if (!target->origin->pointer)
		target->origin->pointer =
			derive(target, DATA_POINTER, target->object->pointer_size, "*");
	return target->origin->pointer;
}

struct data_type *type_renamed(const struct data_type *type, const char *spelling)
{
	struct data_type *renamed = arena_memdup(arena_of(type), type, sizeof(*type));

	renamed->origin = arena_memdup(arena_of(type), type->origin, sizeof(*type->origin));
	renamed->origin->spelling = spelling;
	renamed->origin->pointer = NULL;
	renamed->origin->renames = type;
	renamed->origin->qualifier = NULL;
	return renamed;
}

const struct data_type *type_qualified(const struct data_type *type, const char *qualifier)
{
	struct data_type *qualified;

	/* An array's qualifiers are those of its elements, which have them too. */
	if (type->kind == DATA_ARRAY)
		return type;
	qualified = type_renamed(
		type, arena_printf(arena_of(type), "%s %s", data_type_spelling(type), qualifier));
	qualified->origin->qualifier = qualifier;
	return qualified;
}

const struct data_type *type_recall(const struct object *object, const void *description)
{
	char key[KEY_SIZE];

	snprintf(key, sizeof(key), "%p", description);
	return table_get(&object->data->types, key);
}

const struct data_type *type_remember(struct object *object, const void *description,
				      const struct data_type *type)
{
	struct object_data *data = object->data;

	table_set(data->arena, &data->types, arena_printf(data->arena, "%p", description),
		  (void *)type);
	return type;
}

static const struct data_type *sizeless(struct object *object, const char *name, bool incomplete)
{
	const struct data_type *known = type_recall(object, name);
	struct data_type *type;

	if (known)
		return known;
	type = type_create(object, DATA_VOID, 0, name);
	type->incomplete = incomplete;
	return type_remember(object, name, type);
}

const struct data_type *type_void(struct object *object)
{
	return sizeless(object, "void", false);
}

const struct data_type *type_unknown(struct object *object)
{
	return sizeless(object, "<unknown>", true);
}

const char *data_type_spelling(const struct data_type *type)
{
	return type->origin->spelling;
}

const struct data_type *data_type_plain(const struct data_type *type)
{
	return type->origin->plain;
}

const struct data_type *data_type_target(const struct data_type *type)
{
	return type->origin->target ?: type_void(type->object);
}

const struct data_members *data_type_members(const struct data_type *type)
{
	struct data_type_origin *origin = data_type_plain(type)->origin;

	if (origin->read_members)
		origin->read_members(origin->plain, &origin->members);
	origin->read_members = NULL;
	return &origin->members;
}

void data_type_enumerators(const struct data_type *type, struct arena *arena,
			   struct enumerators *enumerators)
{
	if (type->origin->read_enumerators)
		type->origin->read_enumerators(type, arena, enumerators);
}

void data_type_variants(const struct data_type *type, struct arena *arena,
			struct variants *variants)
{
	if (type->origin->read_variants)
		type->origin->read_variants(type, arena, variants);
}

/* A class's own members hide those of its bases. */
static bool find_member(const struct data_type *type, const char *name, struct data_member *found,
			int depth)
{
	const struct data_members *members = data_type_members(type);

	vec_each_ref(member, members) {
		if (member->name && streq(member->name, name)) {
			*found = *member;
			return true;
		}
	}
	vec_each_ref(member, members) {
		if (!member->name && depth < MAX_TYPE_DEPTH &&
		    find_member(member->type, name, found, depth + 1)) {
			found->bit_offset += member->bit_offset;
			return true;
		}
	}
	return false;
}

static void list_members(const struct data_type *type, struct strbuf *list,
			 struct suggestions *near, int depth)
{
	vec_each_ref(member, data_type_members(type)) {
		if (!member->name) {
			if (depth < MAX_TYPE_DEPTH)
				list_members(member->type, list, near, depth + 1);
			continue;
		}
		suggest(near, member->name);
		if (list->len < MAX_LIST_LENGTH)
			strbuf_addf(list, "%s%s", list->len ? ", " : "", member->name);
		else if (!ends_with(list->data, "..."))
			strbuf_adds(list, ", ...");
	}
}

int data_type_member(const struct data_type *type, const char *name, struct data_member *member,
		     struct failure *why)
{
	struct suggestions near = { .wanted = name };
	const char *guess;
	STRBUF(list);

	if (find_member(type, name, member, 0))
		return 0;
	if (type->incomplete) {
		failure_set(why, "%s does not say what is in '%s'", object_title(type->object),
			    data_type_spelling(type));
		return remedy(why, "use @cast() to name the type, and a file that defines it");
	}
	list_members(type, &list, &near, 0);
	failure_set(why, "'%s' has no member '%s'", data_type_spelling(type), name);
	if (!list.len)
		return -1;
	guess = suggestions_text(&near, arena_of(type));
	return remedy(why, "%s%sits members are %s", guess ?: "", guess ? " " : "", list.data);
}
