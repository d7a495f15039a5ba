// SPDX-License-Identifier: GPL-2.0
/* Follows a function's result into its callers, to learn whether the compiler had to keep it. */
#include "debuginfo/code/code.h"
#include "debuginfo/cpu/code.h"
#include "debuginfo/object.h"
#include "debuginfo/variables/variable_origin.h"

#define MAX_STEPS 256 /* on all paths after one call */
#define MAX_CALLERS_DEEP 4

/* What looks like a direct call or jump to the start of a function. */
struct reference {
	uint64_t target;
	const struct symtab_entry *from;
};

/* In order of target. */
struct references {
	VEC_FIELDS(struct reference);
};

struct tracked_result {
	struct object *object;
	int number; /* of the register */
	int depth;
};

static bool is_used(struct tracked_result tracked, const struct symtab_entry *function);

static void add_references(struct object *object, const struct symtab_entry *from,
			   struct references *references)
{
	const struct bytes code = symbol_code(object, from);

	for (size_t i = 0; i < code.size; i++) {
		uint64_t target = cpu_code(object->cpu)->possible_target(code, from->address, i);
		const struct symtab_entry *to;

		if (!target || target - from->address - 1 < code.size - 1)
			continue;
		to = symtab_before(object_symtab(object), target);
		if (to && to->address == target)
			vec_push(object->data->arena, references, { target, from });
	}
}

static int compare_references(const void *a, const void *b)
{
	const struct reference *left = a, *right = b;

	return COMPARE(left->target, right->target) ?: COMPARE(left->from, right->from);
}

static const struct references *references_of(struct object *object)
{
	const struct symtab *symtab = object_symtab(object);
	struct object_data *data = object->data;

	if (data->references)
		return data->references;
	data->references = arena_new(data->arena, struct references);
	for (const struct symtab_entry *at = symtab_begin(symtab); at < symtab_end(symtab); at++)
		if (at->kind == SYMBOL_FUNCTION)
			add_references(object, at, data->references);
	vec_sort(data->references, compare_references);
	return data->references;
}

static bool is_register(const struct piece *piece, int number)
{
	return piece->formula && piece->formula->kind == FORMULA_REGISTER &&
	       piece->formula->number == number;
}

/* Whether what a caller has in the register as it returns is a result that it had to keep. */
static bool is_handed_on(struct tracked_result tracked, const struct symtab_entry *caller)
{
	struct variable result = {};
	struct failure ignored;
	struct place entry;

	if (++tracked.depth > MAX_CALLERS_DEEP ||
	    find_function_at(tracked.object, caller->address, &entry, &ignored) ||
	    place_usual_result(&entry, &result, &ignored))
		return false;
	vec_each_ref(piece, &result.pieces)
		if (is_register(piece, tracked.number))
			return !result_depends_on_callers(&entry) || is_used(tracked, caller);
	return false;
}

struct walk {
	struct tracked_result tracked;
	const struct symtab_entry *caller;
	struct instructions code;
	int steps_left;
};

static bool is_read_from(struct walk *walk, uint64_t address)
{
	const struct object *object = walk->tracked.object;
	const struct instruction *at;

	while ((at = instruction_at(&walk->code, address)) && walk->steps_left-- > 0) {
		enum register_use use =
			cpu_code(object->cpu)
				->use_of_result(at, object->pointer_size, walk->tracked.number);

		if (use != REGISTER_UNUSED || at->flow == FLOW_CALL)
			return use == REGISTER_READ;
		if (at->flow == FLOW_RETURN)
			return is_handed_on(walk->tracked, walk->caller);
		if (at->flow == FLOW_JUMP && at->conditions == JUMPS_ALWAYS) {
			address = at->target;
			continue;
		}
		if (at->flow == FLOW_JUMP && at->target > address && is_read_from(walk, at->target))
			return true;
		address += at->size;
	}
	return false;
}

/* Returns 1 if a caller uses the register, 0 if not, and -1 if it is no caller after all. */
static int is_used_by(struct tracked_result tracked, const struct reference *reference)
{
	struct arena scratch __cleanup(arena_deinit) = {};
	struct walk walk = { .tracked = tracked, .caller = reference->from };
	int verdict = -1;

	decode_function(tracked.object, walk.caller, &scratch, &walk.code);
	vec_each(call, &walk.code) {
		if (call.target != reference->target)
			continue;
		walk.steps_left = MAX_STEPS;
		if (call.flow == FLOW_CALL)
			verdict = is_read_from(&walk, call.address + call.size);
		else if (walk.caller->address != call.target)
			verdict = is_handed_on(tracked, walk.caller);
		if (verdict > 0)
			break;
	}
	return verdict;
}

/* A function that nothing calls directly is called through pointers, and so keeps its type. */
static bool is_used(struct tracked_result tracked, const struct symtab_entry *function)
{
	const struct references *all = references_of(tracked.object);
	uint32_t first = COUNT_PASSING(i, all->n, all->v[i].target < function->address);
	int verdict = -1;

	for (uint32_t i = first; verdict < 1 && i < all->n && all->v[i].target == function->address;
	     i++)
		if (i == first || all->v[i].from != all->v[i - 1].from)
			verdict = MAX(verdict, is_used_by(tracked, &all->v[i]));
	return verdict && symbol_code(tracked.object, function).size;
}

bool callers_use_result(const struct place *place, const struct variable *result)
{
	vec_each(piece, &result->pieces)
		if (piece.formula->kind == FORMULA_REGISTER &&
		    !is_used(
			    (struct tracked_result){ place->object, (int)piece.formula->number, 0 },
			    place->symbol))
			return false;
	return true;
}
