// SPDX-License-Identifier: GPL-2.0
/* Types from DWARF. */
#include "debuginfo/dwarf/die.h"
#include "debuginfo/dwarf/dwarf_file.h"
#include "debuginfo/names.h"
#include "debuginfo/object.h"
#include "debuginfo/types/type_origin.h"

#define MAX_DIMENSIONS 32

static const enum index_kind index_kinds[N_TYPE_TAGS] = {
	[TAG_NONE] = INDEX_TYPEDEF,
	[TAG_STRUCT] = INDEX_STRUCT,
	[TAG_UNION] = INDEX_UNION,
	[TAG_ENUM] = INDEX_ENUM,
};

static const struct data_type *read_type(struct object *object, Dwarf_Die *die, int depth);

static const struct data_type *read_target(struct object *object, Dwarf_Die *die, int depth)
{
	Dwarf_Die target;

	if (die_follow(die, DW_AT_type, &target))
		return read_type(object, &target, depth);
	return dwarf_hasattr_integrate(die, DW_AT_type) ? type_unknown(object) : type_void(object);
}

const struct data_type *type_of_die(struct object *object, Dwarf_Die *die)
{
	return read_target(object, die, 0);
}

/* Returns false for a virtual base, whose place only the running program knows. */
static bool find_byte_offset(Dwarf_Die *die, uint64_t *offset)
{
	Dwarf_Attribute location;
	Dwarf_Op *ops;
	size_t count;

	*offset = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &location) ||
	    !dwarf_formudata(&location, offset))
		return true;
	if (dwarf_getlocation(&location, &ops, &count) || count != 1 ||
	    ops->atom != DW_OP_plus_uconst)
		return false;
	*offset = ops->number;
	return true;
}

static bool read_member(struct object *object, Dwarf_Die *die, struct data_member *member)
{
	uint64_t offset;

	if (!find_byte_offset(die, &offset))
		return false;
	member->name = dwarf_diename(die);
	member->type = type_of_die(object, die);
	member->bit_size = die_number(die, DW_AT_bit_size, 0);
	member->bit_offset = die_number(die, DW_AT_data_bit_offset, 8 * offset);
	/* The older way counts from the top of a word to the top of the field. */
	if (dwarf_hasattr(die, DW_AT_bit_offset))
		member->bit_offset += 8 * die_number(die, DW_AT_byte_size, member->type->size) -
				      die_number(die, DW_AT_bit_offset, 0) - member->bit_size;
	return true;
}

/* A static member is only declared. */
static bool is_part_of_record(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_inheritance ||
	       (dwarf_tag(die) == DW_TAG_member && !dwarf_hasattr(die, DW_AT_declaration));
}

static void read_members(const struct data_type *type, struct data_members *members)
{
	struct data_member member;

	die_each_child(child, &type->origin->die)
		if (is_part_of_record(&child) && read_member(type->object, &child, &member))
			vec_push(type->object->data->arena, members, member);
}

static void read_variant_part(struct object *object, Dwarf_Die *part, struct arena *arena,
			      struct variants *variants)
{
	Dwarf_Die tag, member;

	if (die_follow(part, DW_AT_discr, &tag))
		read_member(object, &tag, &variants->tag);
	die_each_child(child, part) {
		struct variant variant = { .tag = (int64_t)die_number(&child, DW_AT_discr_value, 0),
					   .is_default =
						   !dwarf_hasattr(&child, DW_AT_discr_value) };

		if (dwarf_tag(&child) == DW_TAG_variant && !dwarf_child(&child, &member) &&
		    read_member(object, &member, &variant.member) && variant.member.name)
			vec_push(arena, variants, variant);
	}
}

static void read_variants(const struct data_type *type, struct arena *arena,
			  struct variants *variants)
{
	die_each_child(child, &type->origin->die)
		if (dwarf_tag(&child) == DW_TAG_variant_part)
			read_variant_part(type->object, &child, arena, variants);
}

/* Whether a method is a constructor that takes a reference to its own class, and no more. */
static bool copies(const struct data_type *record, Dwarf_Die *method)
{
	const char *name = dwarf_diename(method) ?: "";
	const char *class = dwarf_diename(&record->origin->die) ?: "";
	const struct data_type *only = NULL;
	unsigned int count = 0;

	if (strlen(name) != strcspn(class, "<") || !starts_with(class, name))
		return false;
	die_each_child(child, method) {
		if (dwarf_tag(&child) == DW_TAG_formal_parameter &&
		    !die_flag(&child, DW_AT_artificial)) {
			only = type_of_die(record->object, &child);
			count++;
		}
	}
	return count == 1 && only->is_reference &&
	       data_type_plain(data_type_target(only)) == record;
}

static bool has_pinning_method(const struct data_type *record)
{
	bool some_deleted = false, some_trivial = false;

	die_each_child(child, &record->origin->die) {
		bool trivial = die_number(&child, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class;
		bool deleted = die_flag(&child, DW_AT_deleted);
		bool copying;

		if (die_number(&child, DW_AT_virtuality, 0))
			return true;
		if (dwarf_tag(&child) != DW_TAG_subprogram || die_flag(&child, DW_AT_artificial))
			continue;
		copying = copies(record, &child);
		if ((copying || starts_with(dwarf_diename(&child) ?: "", "~")) && !trivial &&
		    !deleted)
			return true;
		some_deleted |= copying && deleted;
		some_trivial |= copying && trivial;
	}
	return some_deleted && !some_trivial;
}

/*
 * clang says whether a class is trivial for the purposes of calls; gcc leaves it to be
 * worked out.
 */
static bool is_nontrivial_within(const struct data_type *type, int depth)
{
	uint64_t convention;

	while (type->kind == DATA_ARRAY)
		type = data_type_target(type);
	type = data_type_plain(type);
	if (!type->origin->is_nontrivial || depth > MAX_TYPE_DEPTH)
		return false;
	convention = die_number(&type->origin->die, DW_AT_calling_convention, 0);
	if (convention)
		return convention == DW_CC_pass_by_reference;
	/* clang only declares std::string, and leaves its definition to the library's DWARF. */
	if (type->incomplete)
		return starts_with(dwarf_diename(&type->origin->die) ?: "", "basic_string<");
	vec_each_ref(member, data_type_members(type))
		if (is_nontrivial_within(member->type, depth + 1))
			return true;
	return has_pinning_method(type);
}

static bool is_nontrivial(const struct data_type *type)
{
	return is_nontrivial_within(type, 0);
}

/* The definition that another unit has for a declaration, or NULL. */
static const struct data_type *complete(struct object *object, Dwarf_Die *die, enum type_tag tag)
{
	if (!dwarf_hasattr(die, DW_AT_declaration))
		return NULL;
	return type_defined(object, tag, die_qualified_name(die, object->data->arena));
}

static const struct data_type *read_record(struct object *object, Dwarf_Die *die,
					   const char *keyword)
{
	bool is_union = dwarf_tag(die) == DW_TAG_union_type;
	const struct data_type *defined = complete(object, die, is_union ? TAG_UNION : TAG_STRUCT);
	struct data_type *type;

	if (defined)
		return defined;
	type = type_tagged(object, is_union ? DATA_UNION : DATA_STRUCT,
			   die_number(die, DW_AT_byte_size, 0), keyword, dwarf_diename(die));
	type->incomplete = dwarf_hasattr(die, DW_AT_declaration);
	type->origin->alignment = die_number(die, DW_AT_alignment, 0);
	type->origin->die = *die;
	type->origin->read_members = read_members;
	type->origin->read_variants = die_is_from_rust(die) ? read_variants : NULL;
	type->origin->is_nontrivial = die_is_from_c(die) ? NULL : is_nontrivial;
	return type;
}

static bool is_signed_encoding(uint64_t encoding)
{
	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

static void read_enumerators(const struct data_type *type, struct arena *arena,
			     struct enumerators *enumerators)
{
	die_each_child(child, &type->origin->die)
		if (dwarf_tag(&child) == DW_TAG_enumerator && dwarf_diename(&child))
			vec_push(arena, enumerators,
				 { dwarf_diename(&child),
				   die_number(&child, DW_AT_const_value, 0) });
}

static const struct data_type *read_enum(struct object *object, Dwarf_Die *die, int depth)
{
	const struct data_type *defined = complete(object, die, TAG_ENUM);
	const struct data_type *base = read_target(object, die, depth);
	struct data_type *type;
	Dwarf_Attribute value;

	if (defined)
		return defined;
	type = type_tagged(object, DATA_ENUM, die_number(die, DW_AT_byte_size, base->size), "enum",
			   dwarf_diename(die));
	type->is_signed = base->is_signed || is_signed_encoding(die_number(die, DW_AT_encoding, 0));
	type->origin->die = *die;
	type->origin->read_enumerators = read_enumerators;
	if (base->kind == DATA_VOID)
		die_each_child(child, die)
			type->is_signed |= dwarf_hasform(
				dwarf_attr(&child, DW_AT_const_value, &value), DW_FORM_sdata);
	return type;
}

static const struct data_type *read_base(struct object *object, Dwarf_Die *die)
{
	uint64_t encoding = die_number(die, DW_AT_encoding, 0);
	bool is_float = encoding == DW_ATE_float || encoding == DW_ATE_complex_float ||
			encoding == DW_ATE_decimal_float;
	struct data_type *type =
		type_create(object, is_float ? DATA_FLOAT : DATA_INTEGER,
			    die_number(die, DW_AT_byte_size, 0), dwarf_diename(die) ?: "<unknown>");

	type->is_signed = is_signed_encoding(encoding);
	type->is_char = encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char;
	type->is_exotic = is_float && encoding != DW_ATE_float;
	type->is_bool = encoding == DW_ATE_boolean;
	if (encoding == DW_ATE_complex_float)
		type->origin->alignment = type->size / 2;
	return type;
}

/* Other languages count from 1, go by columns, or keep the elements behind a descriptor. */
static bool is_laid_out_as_in_c(Dwarf_Die *array)
{
	Dwarf_Sword first = 0;
	Dwarf_Die unit;

	dwarf_default_lower_bound(dwarf_srclang(dwarf_diecu(array, &unit, NULL, NULL)), &first);
	die_each_child(child, array)
		if (dwarf_hasattr(&child, DW_AT_lower_bound) ?
			    die_number(&child, DW_AT_lower_bound, 1) :
			    (uint64_t)first)
			return false;
	return !dwarf_hasattr(array, DW_AT_data_location) &&
	       die_number(array, DW_AT_ordering, DW_ORD_row_major) == DW_ORD_row_major;
}

/* The length of an array of variable length is no number, and reads as unknown. */
static const struct data_type *read_array(struct object *object, Dwarf_Die *die, int depth)
{
	const struct data_type *element = read_target(object, die, depth);
	uint64_t counts[MAX_DIMENSIONS] = {};
	struct data_type *array;
	size_t n = 0;

	if (!is_laid_out_as_in_c(die))
		return type_unknown(object);
	die_each_child(child, die)
		if (dwarf_tag(&child) == DW_TAG_subrange_type && n < MAX_DIMENSIONS)
			counts[n++] = die_number(&child, DW_AT_count,
						 die_number(&child, DW_AT_upper_bound, -1) + 1);
	while (n > 1)
		element = type_array(element, counts[--n]);
	array = type_array(element, counts[0]);
	array->origin->is_vector = die_flag(die, DW_AT_GNU_vector);
	return array;
}

static const struct data_type *reference_to(const struct data_type *target, const char *sign)
{
	struct data_type *type = type_renamed(data_type_pointer(target),
					      arena_printf(target->object->data->arena, "%s%s",
							   data_type_spelling(target), sign));

	type->is_reference = true;
	type->origin->plain = type;
	return type;
}

/* One to a method holds an adjustment as well. */
static const struct data_type *pointer_to_member(const struct data_type *target)
{
	struct data_type *type = type_create(target->object, DATA_INTEGER,
					     (uint64_t)target->object->pointer_size *
						     (target->kind == DATA_FUNCTION ? 2 : 1),
					     "<member>*");

	type->is_signed = true;
	type->origin->alignment = target->object->pointer_size;
	return type;
}

static void read_signature(const struct data_type *type, struct data_members *members)
{
	struct arena *arena = type->object->data->arena;

	vec_push(arena, members, { .type = type_of_die(type->object, &type->origin->die) });
	die_each_child(child, &type->origin->die)
		vec_push(arena, members, { .type = type_of_die(type->object, &child) });
}

static const struct data_type *read_function(struct object *object, Dwarf_Die *die)
{
	struct data_type *type = type_create(object, DATA_FUNCTION, 0, "<function>");

	type->origin->read_members = read_signature;
	type->origin->die = *die;
	return type;
}

static const struct data_type *convert(struct object *object, Dwarf_Die *die, int depth)
{
	const char *name = dwarf_diename(die) ?: "<unknown>";

	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		return read_base(object, die);
	case DW_TAG_enumeration_type:
		return read_enum(object, die, depth);
	case DW_TAG_pointer_type:
		return data_type_pointer(read_target(object, die, depth));
	case DW_TAG_reference_type:
		return reference_to(read_target(object, die, depth), "&");
	case DW_TAG_rvalue_reference_type:
		return reference_to(read_target(object, die, depth), "&&");
	case DW_TAG_ptr_to_member_type:
		return pointer_to_member(read_target(object, die, depth));
	case DW_TAG_array_type:
		return read_array(object, die, depth);
	case DW_TAG_structure_type:
		return read_record(object, die, "struct");
	case DW_TAG_class_type:
		return read_record(object, die, "class");
	case DW_TAG_union_type:
		return read_record(object, die, "union");
	case DW_TAG_typedef:
		return type_renamed(read_target(object, die, depth), name);
	case DW_TAG_const_type:
		return type_qualified(read_target(object, die, depth), "const");
	case DW_TAG_volatile_type:
		return type_qualified(read_target(object, die, depth), "volatile");
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
	case DW_TAG_immutable_type:
	case DW_TAG_subrange_type:
		return read_target(object, die, depth);
	case DW_TAG_subroutine_type:
		return read_function(object, die);
	case DW_TAG_unspecified_type:
		if (strstr(name, "nullptr"))
			return type_renamed(data_type_pointer(type_void(object)), name);
		fallthrough;
	default:
		return type_unknown(object);
	}
}

static const struct data_type *read_type(struct object *object, Dwarf_Die *die, int depth)
{
	Dwarf_Die in_type_unit;

	if (depth++ > MAX_TYPE_DEPTH)
		return type_unknown(object);
	if (dwarf_hasattr(die, DW_AT_signature) && die_follow(die, DW_AT_signature, &in_type_unit))
		return read_type(object, &in_type_unit, depth);
	return type_recall(object, die->addr) ?:
		       type_remember(object, die->addr, convert(object, die, depth));
}

static bool find_die(struct object *object, enum index_kind kind, const char *name, Dwarf_Die *die)
{
	const struct catalog *index = object_index_if_any(object);
	const struct index_row *row;
	struct catalog_range range;
	struct failure ignored;

	if (!index)
		return false;
	for (range = catalog_named(index, name); (row = catalog_next(&range));)
		if (row->kind == kind)
			return !object_die(object, row->die, die, &ignored);
	return false;
}

static const struct data_type *find(struct object *object, enum type_tag tag, const char *name)
{
	Dwarf_Die die;

	return find_die(object, index_kinds[tag], name, &die) ? read_type(object, &die, 0) : NULL;
}

static void find_enumerator_in_dwarf(struct object *object, const char *name,
				     struct enumerator_values *values)
{
	const char *last = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
	const struct catalog *index = object_index_if_any(object);
	struct catalog_range range = index ? catalog_named(index, name) : (struct catalog_range){};
	const struct index_row *row;
	struct failure ignored;
	Dwarf_Die die;

	while (values->n < values->most && (row = catalog_next(&range))) {
		if (row->kind != INDEX_ENUMERATOR || object_die(object, row->die, &die, &ignored))
			continue;
		die_each_child(child, &die)
			if (streq(dwarf_diename(&child) ?: "", last))
				enumerator_values_add(values,
						      die_number(&child, DW_AT_const_value, 0));
	}
}

static void suggest_types(struct object *object, struct suggestions *near)
{
	const struct catalog *index = object_index_if_any(object);

	for (uint32_t i = 0; index && i < index->n_rows; i++) {
		const struct index_row *row = catalog_row(index, i);

		if (row->kind >= INDEX_STRUCT && row->kind <= INDEX_TYPEDEF)
			suggest(near, catalog_string(index, row->name));
	}
}

const struct type_reader dwarf_type_reader = {
	.find = find,
	.find_enumerator = find_enumerator_in_dwarf,
	.suggest = suggest_types,
};
