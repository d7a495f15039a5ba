// SPDX-License-Identifier: GPL-2.0
/* C's rules for members, elements, pointers and addresses. */
#include "translator/address.h"
#include "translator/values/values.h"

static void set_part(struct lowering *lw, struct value *value, enum piece_kind kind,
		     struct node *node)
{
	value->parts = arena_new(lw->program->arena, struct part);
	value->parts[0] = (struct part){ .kind = kind, .node = node, .reg = NO_REGISTER };
	value->n_parts = 1;
	value->bit_offset = value->bit_size = 0;
	value->is_cast = value->is_referent = false;
	value->supplied = NULL;
}

struct value value_of_node(struct lowering *lw, struct node *node, struct c_type type)
{
	struct value value = { .type = type.type, .name = "this", .in_process = type.in_process };

	set_part(lw, &value, PIECE_VALUE, node);
	return value;
}

static struct node *formula_node(struct lowering *lw, struct object *object,
				 const struct formula *formula);

static struct node *operation_node(struct lowering *lw, struct object *object,
				   const struct formula *formula)
{
	static const enum op ops[] = {
		[FORMULA_ADD] = OP_ADD,	  [FORMULA_SUB] = OP_SUB,     [FORMULA_MUL] = OP_MUL,
		[FORMULA_DIV] = OP_DIV,	  [FORMULA_MOD] = OP_MOD,     [FORMULA_AND] = OP_BIT_AND,
		[FORMULA_OR] = OP_BIT_OR, [FORMULA_XOR] = OP_BIT_XOR, [FORMULA_SHL] = OP_SHL,
		[FORMULA_SHR] = OP_SHR,	  [FORMULA_EQ] = OP_EQ,	      [FORMULA_NE] = OP_NE,
		[FORMULA_LT] = OP_LT,	  [FORMULA_LE] = OP_LE,
	};
	struct node *a = formula_node(lw, object, formula->a), *b, *choice;

	if (!a)
		return NULL;
	if (formula->kind == FORMULA_LOAD)
		return make_primitive(lw, object->kind == OBJECT_PROGRAM ? "__uread" : "__kread", a,
				      make_number(lw, formula->number), NULL);
	b = formula_node(lw, object, formula->b);
	if (!b)
		return NULL;
	if (formula->kind != FORMULA_SELECT)
		return make_binary(lw, ops[formula->kind], a, b);
	choice = node_wrap(lw->program, NODE_TERNARY, a);
	choice->then = b;
	choice->otherwise = formula_node(lw, object, formula->c);
	return choice->otherwise ? choice : NULL;
}

static struct node *register_node(struct lowering *lw, const struct object *object, int64_t number)
{
	const struct backend *backend = lw->program->options->backend;

	if (can_read_register(backend, object, number))
		return make_primitive(lw, "__register", make_number(lw, number), NULL, NULL);
	refuse_register(lw->program->arena, backend, lw->why);
	return NULL;
}

static struct node *formula_node(struct lowering *lw, struct object *object,
				 const struct formula *formula)
{
	switch (formula->kind) {
	case FORMULA_CONSTANT:
		return make_number(lw, formula->number);
	case FORMULA_REGISTER:
		return register_node(lw, object, formula->number);
	case FORMULA_ADDRESS:
		return address_node(lw->program, lw->loc, object, formula->number, lw->why);
	case FORMULA_PER_CPU:
		return per_cpu_node(lw->program, lw->loc, object, formula->number, lw->why);
	case FORMULA_THREAD:
		return thread_node(lw->program, lw->loc, object, formula->number, lw->why);
	default:
		return operation_node(lw, object, formula);
	}
}

/* A C++ reference stands for what it refers to. */
static int pass_reference(struct lowering *lw, struct value *value)
{
	if (!value->type || !value->type->is_reference)
		return 0;
	if (value_follow(lw, value))
		return -1;
	value->is_referent = true;
	return 0;
}

int value_of_variable(struct lowering *lw, struct object *object, const struct variable *variable,
		      struct value *value)
{
	value->type = variable->type;
	value->n_parts = variable->pieces.n;
	value->parts = arena_array(lw->program->arena, struct part, value->n_parts);
	vec_each(piece, &variable->pieces) {
		struct part *part = &value->parts[piece_index];

		*part = (struct part){ piece.kind, piece.bit_size, NULL, NO_REGISTER };
		if (piece.kind == PIECE_ABSENT)
			continue;
		if (piece.formula->kind == FORMULA_REGISTER)
			part->reg = (int)piece.formula->number;
		if (!can_read_register(lw->program->options->backend, object, part->reg))
			part->kind = PIECE_ABSENT;
		else if (!(part->node = formula_node(lw, object, piece.formula)))
			return -1;
	}
	return pass_reference(lw, value);
}

int value_follow(struct lowering *lw, struct value *value)
{
	struct node *address = read_bits(lw, value);

	if (!address)
		return -1;
	set_part(lw, value, PIECE_MEMORY, address);
	value->type = data_type_target(value->type);
	return 0;
}

void value_enter(struct value *value, const struct data_member *member)
{
	value->type = member->type;
	value->bit_offset += member->bit_offset;
	value->bit_size = member->bit_size;
	value->is_referent = false;
	value->supplied = NULL;
}

static int suggest_cast(struct lowering *lw)
{
	return remedy(lw->why, "say what it points to, as in @cast(pointer, \"struct file\")");
}

int value_member(struct lowering *lw, struct value *value, const char *name)
{
	const struct data_type *declared = value->type;
	struct data_member member;

	while (value->type->kind == DATA_POINTER)
		if (value_follow(lw, value))
			return -1;
	if (!is_aggregate(value->type)) {
		failure_set(lw->why, "'%s' has no members: its type is '%s'", value->name,
			    data_type_spelling(declared));
		if (declared->kind == DATA_ARRAY)
			return remedy(lw->why, "choose an element first, as in [0]->%s", name);
		return suggest_cast(lw);
	}
	if (data_type_member(value->type, name, &member, lw->why))
		return -1;
	value_enter(value, &member);
	value->name = name;
	return pass_reference(lw, value);
}

static int index_in_place(struct lowering *lw, struct value *value, int64_t index)
{
	const struct data_type *array = value->type, *element = data_type_target(array);

	if (index < 0 || (uint64_t)index >= array->count)
		return fail(lw->why, "'%s' has %llu elements, so none is number %lld", value->name,
			    (unsigned long long)array->count, (long long)index);
	value_enter(value, &(struct data_member){ .type = element,
						  .bit_offset = index * element->size * 8 });
	return 0;
}

int value_index(struct lowering *lw, struct value *value, struct node *index)
{
	const struct data_type *type = value->type, *element;
	struct node *start;

	if (type->kind != DATA_ARRAY && type->kind != DATA_POINTER) {
		failure_set(lw->why, "'%s' cannot be indexed: its type is '%s'", value->name,
			    data_type_spelling(type));
		return suggest_cast(lw);
	}
	element = data_type_target(type);
	if (element->kind == DATA_VOID || element->kind == DATA_FUNCTION || element->incomplete) {
		failure_set(lw->why, "'%s' cannot be indexed: the size of '%s' is not known",
			    value->name, data_type_spelling(element));
		return suggest_cast(lw);
	}
	if (!element->size) {
		failure_set(
			lw->why,
			"'%s' cannot be indexed: the size of its elements is known only at run time",
			value->name);
		return remedy(lw->why,
			      "work out the index yourself, as in @cast(%s, \"int\")[i * $n + j]",
			      value->name);
	}
	/* An array of one element at the end of a struct often goes on beyond it. */
	if (type->kind == DATA_ARRAY && type->count > 1 && index->kind == NODE_NUMBER)
		return index_in_place(lw, value, index->number);
	start = type->kind == DATA_ARRAY ? address_of_bits(lw, value) : read_bits(lw, value);
	if (!start)
		return -1;
	index = make_binary(lw, OP_MUL, index, make_number(lw, (int64_t)element->size));
	set_part(lw, value, PIECE_MEMORY, make_binary(lw, OP_ADD, start, index));
	value->type = element;
	return 0;
}

int value_address(struct lowering *lw, struct value *value)
{
	struct node *address;

	if (value->is_cast)
		return 0;
	address = address_of_bits(lw, value);
	if (!address)
		return -1;
	set_part(lw, value, PIECE_VALUE, address);
	if (value->type->kind == DATA_ARRAY)
		value->type = data_type_target(value->type);
	value->type = data_type_pointer(value->type);
	return 0;
}

struct node *value_read(struct lowering *lw, struct value *value)
{
	const struct data_type *type = value->type;
	struct node *bits;

	if (!type)
		return value->parts[0].node;
	if (type->kind == DATA_ARRAY || type->kind == DATA_FUNCTION ||
	    (value->is_referent && is_aggregate(type)))
		return value_address(lw, value) ? NULL : value->parts[0].node;
	if (type->kind == DATA_VOID && type->incomplete) {
		failure_set(lw->why, "nothing describes the type of '%s' in %s", value->name,
			    object_title(type->object));
		failure_set_remedy(
			lw->why,
			"install its debuginfo, or name the type, as in @cast(&@var(\"%s\"), \"long\")[0]",
			value->name);
		return NULL;
	}
	if (is_aggregate(type) || !type->size || (type->size > 8 && !value->bit_size)) {
		failure_set(lw->why, "'%s' does not fit in a number: its type is '%s'", value->name,
			    data_type_spelling(type));
		failure_set_remedy(lw->why, "%stake its address with &",
				   is_aggregate(type) ?
					   "name a member with ->, add $ to get it as text, or " :
					   "");
		return NULL;
	}
	bits = read_bits(lw, value);
	/* The fp_ functions work on doubles. */
	if (bits && type->kind == DATA_FLOAT && type->size == 4)
		return make_primitive(lw, "__fp32_to_fp64", bits, NULL, NULL);
	return bits;
}
