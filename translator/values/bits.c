// SPDX-License-Identifier: GPL-2.0
/* Gets at the bits of a scalar, wherever its parts lie. The machine is little-endian. */
#include "translator/address.h"
#include "translator/values/values.h"

/* Some bits of one part. */
struct field {
	const struct part *part;
	uint64_t offset;
	uint32_t size;
};

static uint32_t width_of(const struct value *value)
{
	return value->bit_size ?: (uint32_t)value->type->size * 8;
}

static bool is_in_process(const struct value *value)
{
	return value->in_process || value->type->object->kind == OBJECT_PROGRAM;
}

/* Finds the part that holds a bit, and as many of the wanted bits as follow it there. */
static int find_field(struct lowering *lw, const struct value *value, uint64_t offset,
		      uint32_t wanted, struct field *field)
{
	for (const struct part *part = value->parts; part < value->parts + value->n_parts; part++) {
		if (part->bit_size && offset >= part->bit_size) {
			offset -= part->bit_size;
			continue;
		}
		if (part->kind == PIECE_ABSENT && part->reg != NO_REGISTER) {
			refuse_register(lw->program->arena, lw->program->options->backend, lw->why);
			return -1;
		}
		if (part->kind == PIECE_ABSENT)
			break;
		*field = (struct field){ part, offset, wanted };
		if (part->bit_size)
			field->size = MIN(wanted, part->bit_size - offset);
		/* One access is at most 8 bytes. */
		field->size = MIN(field->size, 64 - offset % 8);
		return 0;
	}
	failure_set(lw->why, "'%s' is optimised out here", value->name);
	return remedy(lw->why, "probe another line, or compile that code with less optimisation");
}

/*
 * Chooses the bytes to access, aligned if that is possible. Leaves field->offset relative
 * to them.
 */
static struct node *locate(struct lowering *lw, struct field *field, uint32_t *bytes)
{
	uint64_t first = field->offset / 8, last = (field->offset + field->size - 1) / 8;

	for (*bytes = 1; *bytes < last - first + 1;)
		*bytes *= 2;
	if (first / *bytes == last / *bytes)
		first -= first % *bytes;
	field->offset -= first * 8;
	return make_binary(lw, OP_ADD, make_copy(lw, field->part->node),
			   make_number(lw, (int64_t)first));
}

static struct node *load(struct lowering *lw, const struct value *value, struct node *address,
			 uint32_t bytes)
{
	return make_primitive(lw, is_in_process(value) ? "__uread" : "__read", address,
			      make_number(lw, bytes), NULL);
}

static struct node *shift(struct lowering *lw, enum op op, struct node *node, uint64_t count)
{
	return make_binary(lw, op, node, make_number(lw, (int64_t)count));
}

static struct node *keep(struct lowering *lw, struct node *node, uint64_t mask)
{
	return ~mask ? make_binary(lw, OP_BIT_AND, node, make_number(lw, (int64_t)mask)) : node;
}

static uint64_t low_bits(uint32_t count)
{
	return UINT64_MAX >> (64 - count);
}

static struct node *extend_sign(struct lowering *lw, struct node *node, uint32_t width)
{
	return shift(lw, OP_SHR, shift(lw, OP_SHL, node, 64 - width), 64 - width);
}

static struct node *read_field(struct lowering *lw, const struct value *value, struct field field)
{
	struct node *node;
	uint32_t bytes = 8;

	if (field.part->kind == PIECE_MEMORY) {
		node = locate(lw, &field, &bytes);
		node = load(lw, value, node, bytes);
	} else {
		node = make_copy(lw, field.part->node);
	}
	if (field.size == bytes * 8)
		return node;
	return keep(lw, shift(lw, OP_SHR, node, field.offset), low_bits(field.size));
}

struct node *read_bits(struct lowering *lw, const struct value *value)
{
	uint32_t width = width_of(value);
	struct node *all = NULL;
	struct field field;

	for (uint32_t done = 0; done < width; done += field.size) {
		struct node *some;

		if (find_field(lw, value, value->bit_offset + done, width - done, &field))
			return NULL;
		some = shift(lw, OP_SHL, read_field(lw, value, field), done);
		all = all ? make_binary(lw, OP_BIT_OR, all, some) : some;
	}
	return value->type->is_signed ? extend_sign(lw, all, width) : all;
}

static struct node *merge(struct lowering *lw, struct node *old, struct field field,
			  struct node *bits)
{
	uint64_t mask = low_bits(field.size) << field.offset;

	return make_binary(lw, OP_BIT_OR, keep(lw, old, ~mask),
			   keep(lw, shift(lw, OP_SHL, bits, field.offset), mask));
}

/* Of the kernel's memory, XDP can change only the packet. */
static const char *writer_of(const struct lowering *lw, const struct value *value)
{
	if (is_in_process(value))
		return "__uwrite";
	return lowers_for(lw, SONDE_SOURCE_XDP) ? "__packet_write" : "__kwrite";
}

static struct node *write_memory(struct lowering *lw, const struct value *value, struct field field,
				 struct node *bits)
{
	uint32_t bytes;
	struct node *address = locate(lw, &field, &bytes);

	if (field.size != bytes * 8)
		bits = merge(lw, load(lw, value, make_copy(lw, address), bytes), field, bits);
	return make_primitive(lw, writer_of(lw, value), address, make_number(lw, bytes), bits);
}

static struct node *write_register(struct lowering *lw, const struct value *value,
				   struct field field, struct node *bits)
{
	/* Code may count on a small variable having been widened in its register. */
	if (field.part->bit_size > field.size)
		bits = merge(lw, make_copy(lw, field.part->node), field, bits);
	else if (value->type->is_signed)
		bits = extend_sign(lw, bits, field.size);
	else
		bits = keep(lw, bits, low_bits(field.size));
	return make_primitive(lw, "__set_register", make_number(lw, field.part->reg), bits, NULL);
}

struct node *write_bits(struct lowering *lw, const struct value *value, struct node *bits)
{
	uint32_t width = width_of(value);
	struct node *all = NULL;
	struct field field;

	for (uint32_t done = 0; done < width; done += field.size) {
		struct node *some = shift(lw, OP_SHR, make_copy(lw, bits), done);

		if (find_field(lw, value, value->bit_offset + done, width - done, &field))
			return NULL;
		if (field.part->kind == PIECE_MEMORY) {
			some = write_memory(lw, value, field, some);
		} else if (field.part->reg != NO_REGISTER) {
			some = write_register(lw, value, field, some);
		} else {
			failure_set(lw->why,
				    "'%s' cannot be changed: it is computed here, not stored",
				    value->name);
			return NULL;
		}
		all = make_sequence(lw, all, some);
	}
	return all;
}

struct node *address_of_bits(struct lowering *lw, const struct value *value)
{
	struct field field;

	if (find_field(lw, value, value->bit_offset, 1, &field))
		return NULL;
	if (field.part->kind == PIECE_MEMORY && !value->bit_size)
		return make_binary(lw, OP_ADD, make_copy(lw, field.part->node),
				   make_number(lw, (int64_t)(field.offset / 8)));
	failure_set(lw->why, "'%s' has no address: it is %s", value->name,
		    value->bit_size ? "a bit field" : "not in memory here");
	return NULL;
}
