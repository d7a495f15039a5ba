// SPDX-License-Identifier: GPL-2.0
/*
 * A run-time address is a constant distance from an anchor: a row among the sites, which the
 * runtime locates. An object needs few of them, so handlers that use one variable come out equal.
 */
#include "translator/address.h"

#include "debuginfo/cpu/abi.h"
#include "debuginfo/layout.h"
#include "debuginfo/symtab.h"
#include "translator/passes.h"

struct builder {
	struct program *program;
	struct loc loc;
};

static struct node *number(const struct builder *b, int64_t value)
{
	struct node *node = node_number(b->program->arena, b->loc, value);

	node->type = TYPE_LONG;
	return node;
}

/* Arguments that the primitive does not take are NULL. */
static struct node *call(const struct builder *b, const char *name, struct node *first,
			 struct node *second)
{
	struct node *node = node_create(b->program->arena, NODE_PRIMITIVE, b->loc);

	node->text = name;
	node->primitive = primitive_find(name);
	node->type = TYPE_LONG;
	if (first)
		vec_push(b->program->arena, &node->list, first);
	if (second)
		vec_push(b->program->arena, &node->list, second);
	return node;
}

static struct node *sum(const struct builder *b, struct node *left, struct node *right)
{
	struct node *node = node_wrap(b->program, NODE_BINARY, left);

	node->op = OP_ADD;
	node->right = right;
	node->type = TYPE_LONG;
	return node;
}

static struct node *plus(const struct builder *b, struct node *base, int64_t offset)
{
	return offset ? sum(b, base, number(b, offset)) : base;
}

static bool same_text(const char *a, const char *b)
{
	return streq(a ?: "", b ?: "");
}

static uint32_t add_anchor(struct program *program, const struct site *wanted)
{
	vec_each(anchor, &program->anchors)
		if (same_text(anchor->object, wanted->object) &&
		    same_text(anchor->symbol, wanted->symbol) && anchor->offset == wanted->offset)
			return anchor_index;
	vec_push(program->arena, &program->anchors,
		 arena_memdup(program->arena, wanted, sizeof(*wanted)));
	return program->anchors.n - 1;
}

static int find_anchor(struct object *object, uint64_t address, struct site *anchor,
		       int64_t *distance, struct failure *why)
{
	uint64_t start;

	switch (object->kind) {
	case OBJECT_KERNEL:
		return kernel_distance(object, SONDE_KERNEL_ANCHOR, address, distance, why);
	case OBJECT_MODULE:
		anchor->object = object->name;
		return object_anchor(object, address, &anchor->symbol, distance, why);
	default:
		anchor->object = object->path;
		if (program_code_start(object, &start, &anchor->offset, why))
			return -1;
		*distance = (int64_t)(address - start);
		return 0;
	}
}

struct node *address_node(struct program *program, struct loc loc, struct object *object,
			  uint64_t address, struct failure *why)
{
	const struct builder b = { program, loc };
	struct site anchor = {
		.source = SONDE_SOURCE_ANCHOR,
		.point = object_title(object),
		.build_id = object->build_id,
	};
	int64_t distance;

	if (object->kind != OBJECT_PROGRAM && !program_can(program, SONDE_CAN_READ_KERNEL)) {
		program->env.lacks |= SONDE_CAN_READ_KERNEL;
		failure_set(why, "the variables of %s need the %s runtime", anchor.point,
			    backends_that_can(program->arena, SONDE_CAN_READ_KERNEL));
		failure_set_remedy(why, "run as root, or in a guest with --vm");
		return NULL;
	}
	if (find_anchor(object, address, &anchor, &distance, why))
		return NULL;
	return plus(&b, call(&b, "__anchor", number(&b, add_anchor(program, &anchor)), NULL),
		    distance);
}

/* Where the kernel counts its own per-CPU variables from 0, they do not move with it. */
static struct node *per_cpu_offset(const struct builder *b, struct object *object, uint64_t address,
				   struct failure *why)
{
	int64_t distance;

	if (object->kind != OBJECT_KERNEL || (int64_t)address < 0)
		return address_node(b->program, b->loc, object, address, why);
	if (kernel_distance(object, SONDE_KERNEL_ANCHOR, address, &distance, why))
		return NULL;
	return number(b, (int64_t)address);
}

struct node *per_cpu_node(struct program *program, struct loc loc, struct object *object,
			  uint64_t address, struct failure *why)
{
	const struct builder b = { program, loc };
	struct node *offset = per_cpu_offset(&b, object, address, why);

	return offset ? call(&b, "__per_cpu", offset, call(&b, "__cpu", NULL, NULL)) : NULL;
}

struct node *thread_node(struct program *program, struct loc loc, struct object *object,
			 uint64_t offset, struct failure *why)
{
	const struct builder b = { program, loc };
	struct node *thread = call(&b, "__user_register",
				   number(&b, cpu_abi(object->cpu)->thread_register), NULL);
	struct thread_block block;
	struct node *slot;

	if (program_thread_block(object, &block, why))
		return NULL;
	if (block.kind == THREAD_BLOCK_FIXED)
		return plus(&b, thread, block.offset + (int64_t)offset);
	slot = address_node(program, loc, object, block.slot, why);
	if (!slot)
		return NULL;
	slot = call(&b, "__uread", slot, number(&b, sizeof(uint64_t)));
	thread = block.kind == THREAD_BLOCK_STATIC ? sum(&b, thread, slot) :
						     call(&b, "__thread_block", thread, slot);
	return plus(&b, thread, block.offset + (int64_t)offset);
}

/* "NAME" is in the kernel, and "MODULE:NAME" in a module. */
static struct object *object_of_symbol(struct program *program, const char **name,
				       struct failure *why)
{
	const char *module = *name, *colon = strchr(module, ':');
	struct objects modules = {};

	if (!colon)
		return debuginfo_kernel(program->env.debuginfo, why);
	*name = colon + 1;
	module = arena_printf(program->arena, "%.*s", (int)(colon - module), module);
	return debuginfo_modules(program->env.debuginfo, module, &modules, why) ? NULL :
										  modules.v[0];
}

static struct node *symbol_node(const struct builder *b, const struct node *argument,
				struct failure *why)
{
	const char *name = argument->text;
	const struct symtab_entry *symbol;
	struct object *object;

	if (argument->kind != NODE_STRING) {
		failure_set(why, "the name of a symbol must be a string literal");
		return NULL;
	}
	object = object_of_symbol(b->program, &name, why);
	if (!object)
		return NULL;
	symbol = symtab_find(object_symtab(object), name);
	if (!symbol) {
		failure_set(why, "%s has no symbol '%s'", object_title(object), name);
		return NULL;
	}
	if (symbol->kind == SYMBOL_PER_CPU)
		return per_cpu_offset(b, object, symbol->address, why);
	return address_node(b->program, b->loc, object, symbol->address, why);
}

bool can_read_register(const struct backend *backend, const struct object *object, int64_t number)
{
	return backend_can(backend, SONDE_CAN_READ_VECTORS) ||
	       !cpu_abi(object->cpu)->register_is_vector(number);
}

int refuse_register(struct arena *arena, const struct backend *backend, struct failure *why)
{
	failure_set(why, "the value is in a vector register, which the %s runtime cannot read",
		    backend->name);
	return remedy(why, "use the %s runtime", backends_that_can(arena, SONDE_CAN_READ_VECTORS));
}

static bool locate_symbol(struct node *node, void *context)
{
	const struct builder b = { context, node->loc };
	struct failure why;
	struct node *address;

	if (node->kind != NODE_PRIMITIVE || !streq(node->primitive->name, "symbol"))
		return true;
	address = symbol_node(&b, node->list.v[0], &why);
	if (address)
		*node = *address;
	else
		diag_failure(b.program->diag, node->loc, &why);
	return false;
}

static void locate_in_function(struct program *program, struct function *function)
{
	node_walk(function->body, locate_symbol, program);
}

void locate_symbols(struct program *program)
{
	if (program_can(program, SONDE_CAN_READ_KERNEL))
		program_each_body(program, locate_in_function);
}
