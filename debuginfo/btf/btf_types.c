// SPDX-License-Identifier: GPL-2.0
/* Types from BTF. */
#include "debuginfo/btf/btf.h"
#include "debuginfo/object.h"
#include "debuginfo/types/type_origin.h"

static const struct data_type *read_type(const struct btf_file *btf, uint32_t id, int depth);

static void read_members(const struct data_type *type, struct data_members *members)
{
	const struct btf_file *btf = type->origin->btf;
	const struct btf_type *record = btf_type(btf, type->origin->id);
	const struct btf_member *at = (const struct btf_member *)(record + 1);

	for (unsigned int i = 0; i < btf_item_count(record); i++, at++) {
		const char *name = btf_string(btf, at->name_off);
		struct data_member member = { .name = *name ? name : NULL,
					      .type = type_from_btf(btf, at->type),
					      .bit_offset = at->offset };

		if (BTF_INFO_KFLAG(record->info)) {
			member.bit_offset = BTF_MEMBER_BIT_OFFSET(at->offset);
			member.bit_size = BTF_MEMBER_BITFIELD_SIZE(at->offset);
		}
		vec_push(type->object->data->arena, members, member);
	}
}

static struct data_type *create_record(struct object *object, bool is_union, uint64_t size,
				       const char *name)
{
	return type_tagged(object, is_union ? DATA_UNION : DATA_STRUCT, size,
			   is_union ? "union" : "struct", name);
}

static const struct data_type *read_declaration(struct object *object, bool is_union,
						const char *name)
{
	const struct data_type *defined =
		type_defined(object, is_union ? TAG_UNION : TAG_STRUCT, name);
	struct data_type *type;

	if (defined)
		return defined;
	type = create_record(object, is_union, 0, name);
	type->incomplete = true;
	return type;
}

static const struct data_type *read_record(const struct btf_file *btf, uint32_t id)
{
	const struct btf_type *raw = btf_type(btf, id);
	const char *name = btf_string(btf, raw->name_off);
	bool is_union = btf_kind(raw) == BTF_KIND_UNION;
	struct data_type *type;

	/* A module's own excerpt of the kernel's BTF has names and sizes, but no members. */
	if (btf != btf->object->data->btf && *name)
		return read_declaration(btf->object, is_union, name);
	type = create_record(btf->object, is_union, raw->size, name);
	type->origin->read_members = read_members;
	type->origin->btf = btf;
	type->origin->id = id;
	return type;
}

static const struct data_type *read_integer(struct object *object, const struct btf_type *raw,
					    const char *name)
{
	struct data_type *type = type_create(object, DATA_INTEGER, raw->size, name);

	type->is_signed = BTF_INT_ENCODING(*(const uint32_t *)(raw + 1)) & BTF_INT_SIGNED;
	type->is_bool = BTF_INT_ENCODING(*(const uint32_t *)(raw + 1)) & BTF_INT_BOOL;
	type->is_char = raw->size == 1 && strstr(name, "char");
	return type;
}

static struct enumerator enumerator_at(const struct btf_file *btf, const struct btf_type *raw,
				       unsigned int index)
{
	const struct btf_enum *narrow = (const struct btf_enum *)(raw + 1);
	const struct btf_enum64 *wide = (const struct btf_enum64 *)(raw + 1);

	if (btf_kind(raw) == BTF_KIND_ENUM64)
		return (struct enumerator){ btf_string(btf, wide[index].name_off),
					    (uint64_t)wide[index].val_hi32 << 32 |
						    wide[index].val_lo32 };
	return (struct enumerator){ btf_string(btf, narrow[index].name_off),
				    BTF_INFO_KFLAG(raw->info) ? (int64_t)narrow[index].val :
								(uint32_t)narrow[index].val };
}

static void read_enumerators(const struct data_type *type, struct arena *arena,
			     struct enumerators *enumerators)
{
	const struct btf_file *btf = type->origin->btf;
	const struct btf_type *raw = btf_type(btf, type->origin->id);

	for (unsigned int i = 0; i < btf_item_count(raw); i++)
		vec_push(arena, enumerators, enumerator_at(btf, raw, i));
}

static const struct data_type *read_enum(const struct btf_file *btf, uint32_t id, const char *name)
{
	const struct btf_type *raw = btf_type(btf, id);
	struct data_type *type = type_tagged(btf->object, DATA_ENUM, raw->size, "enum", name);

	type->is_signed = BTF_INFO_KFLAG(raw->info);
	type->origin->read_enumerators = read_enumerators;
	type->origin->btf = btf;
	type->origin->id = id;
	return type;
}

static void read_signature(const struct data_type *type, struct data_members *members)
{
	const struct btf_file *btf = type->origin->btf;
	const struct btf_type *raw = btf_type(btf, type->origin->id);
	const struct btf_param *at = (const struct btf_param *)(raw + 1);
	struct arena *arena = type->object->data->arena;

	vec_push(arena, members, { .type = type_from_btf(btf, raw->type) });
	for (unsigned int i = 0; i < btf_item_count(raw); i++, at++)
		vec_push(arena, members, { .type = type_from_btf(btf, at->type) });
}

static const struct data_type *read_function(const struct btf_file *btf, uint32_t id)
{
	struct data_type *type = type_create(btf->object, DATA_FUNCTION, 0, "<function>");

	type->origin->read_members = read_signature;
	type->origin->btf = btf;
	type->origin->id = id;
	return type;
}

static const struct data_type *convert(const struct btf_file *btf, uint32_t id, int depth)
{
	const struct btf_type *raw = btf_type(btf, id);
	const struct btf_array *array = (const struct btf_array *)(raw + 1);
	const char *name = btf_string(btf, raw->name_off);

	switch (btf_kind(raw)) {
	case BTF_KIND_INT:
		return read_integer(btf->object, raw, name);
	case BTF_KIND_FLOAT:
		return type_create(btf->object, DATA_FLOAT, raw->size, name);
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		return read_enum(btf, id, name);
	case BTF_KIND_PTR:
		return data_type_pointer(read_type(btf, raw->type, depth));
	case BTF_KIND_ARRAY:
		return type_array(read_type(btf, array->type, depth), array->nelems);
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
		return read_record(btf, id);
	case BTF_KIND_FWD:
		return read_declaration(btf->object, BTF_INFO_KFLAG(raw->info), name);
	case BTF_KIND_TYPEDEF:
		return type_renamed(read_type(btf, raw->type, depth), name);
	case BTF_KIND_CONST:
		return type_qualified(read_type(btf, raw->type, depth), "const");
	case BTF_KIND_VOLATILE:
		return type_qualified(read_type(btf, raw->type, depth), "volatile");
	case BTF_KIND_RESTRICT:
	case BTF_KIND_TYPE_TAG:
	case BTF_KIND_VAR:
		return read_type(btf, raw->type, depth);
	case BTF_KIND_FUNC_PROTO:
		return read_function(btf, id);
	default:
		return type_unknown(btf->object);
	}
}

static const struct data_type *read_type(const struct btf_file *btf, uint32_t id, int depth)
{
	const struct btf_type *raw = btf_type(btf, id);

	if (id < btf_first_id(btf) && btf->base)
		btf = btf->base;
	if (!id)
		return type_void(btf->object);
	if (!raw || depth > MAX_TYPE_DEPTH)
		return type_unknown(btf->object);
	return type_recall(btf->object, raw) ?:
		       type_remember(btf->object, raw, convert(btf, id, depth + 1));
}

const struct data_type *type_from_btf(const struct btf_file *btf, uint32_t id)
{
	return read_type(btf, id, 0);
}

const struct data_type *btf_prototype(const struct btf_file *btf, uint32_t id, struct arena *arena,
				      struct data_members *parameters)
{
	const struct btf_type *prototype = btf_type(btf, btf_type(btf, id)->type);
	const struct btf_param *at;

	if (!prototype || btf_kind(prototype) != BTF_KIND_FUNC_PROTO)
		return type_unknown(btf->object);
	at = (const struct btf_param *)(prototype + 1);
	/* One without a type stands for "...". */
	for (unsigned int i = 0; i < btf_item_count(prototype) && at->type; i++, at++) {
		const char *name = btf_string(btf, at->name_off);

		vec_push(arena, parameters,
			 (struct data_member){ .name = *name ? name : NULL,
					       .type = type_from_btf(btf, at->type) });
	}
	return type_from_btf(btf, prototype->type);
}

int find_parameters(struct object *object, const char *function, struct data_members *parameters,
		    struct failure *why)
{
	const struct btf_file *btf = object_btf(object, why);
	uint32_t id = btf ? btf_find(btf, function, BTF_KIND_FUNC) : 0;

	if (!btf)
		return -1;
	if (!id)
		return fail(why, "the BTF of %s does not describe '%s'", object_title(object),
			    function);
	btf_prototype(btf, id, object->data->arena, parameters);
	return 0;
}

/* The tag under which a type is found by name, or N_TYPE_TAGS. */
static enum type_tag tag_of(const struct btf_type *raw)
{
	switch (btf_kind(raw)) {
	case BTF_KIND_INT:
	case BTF_KIND_FLOAT:
	case BTF_KIND_TYPEDEF:
		return TAG_NONE;
	case BTF_KIND_STRUCT:
		return TAG_STRUCT;
	case BTF_KIND_UNION:
		return TAG_UNION;
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		return TAG_ENUM;
	default:
		return N_TYPE_TAGS;
	}
}

static const struct data_type *find(struct object *object, enum type_tag tag, const char *name)
{
	const struct btf_file *btf = object_btf_if_any(object);
	struct catalog_range range;

	if (!btf)
		return NULL;
	range = catalog_named(&btf->catalog, name);
	for (uint32_t i = 0; i < range.count; i++) {
		uint32_t id = btf_first_id(btf) + range.indexes[i];

		if (tag_of(btf_type(btf, id)) == tag)
			return type_from_btf(btf, id);
	}
	return NULL;
}

static void find_in_enum(const struct btf_file *btf, const struct btf_type *raw, const char *name,
			 struct enumerator_values *values)
{
	for (unsigned int i = 0; i < btf_item_count(raw); i++) {
		const struct enumerator enumerator = enumerator_at(btf, raw, i);

		if (streq(enumerator.name, name))
			enumerator_values_add(values, enumerator.value);
	}
}

static void find_enumerator_in_btf(struct object *object, const char *name,
				   struct enumerator_values *values)
{
	const struct btf_file *btf = object_btf_if_any(object);

	for (uint32_t i = 0; btf && i < btf->catalog.n_rows && values->n < values->most; i++) {
		const struct btf_type *raw = btf_type(btf, btf_first_id(btf) + i);

		if (tag_of(raw) == TAG_ENUM)
			find_in_enum(btf, raw, name, values);
	}
}

static void suggest_types(struct object *object, struct suggestions *near)
{
	const struct btf_file *btf = object_btf_if_any(object);

	for (uint32_t i = 0; btf && i < btf->catalog.n_rows; i++) {
		const struct btf_type *raw = btf_type(btf, btf_first_id(btf) + i);

		if (raw->name_off && tag_of(raw) != N_TYPE_TAGS)
			suggest(near, btf_string(btf, raw->name_off));
	}
}

const struct type_reader btf_type_reader = {
	.find = find,
	.find_enumerator = find_enumerator_in_btf,
	.suggest = suggest_types,
};
