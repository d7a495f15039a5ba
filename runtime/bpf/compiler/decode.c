// SPDX-License-Identifier: GPL-2.0
/* Decodes a function's blocks, branches and locals. */
#include "runtime/bpf/common/context.h"
#include "runtime/bpf/compiler/decoder.h"

/* A function may move the start of its memory down by this much, to align it. */
#define ALIGNMENT_SLACK 48
#define MAX_MEMORY 6144

static bool is_local(const struct scope *scope, struct operand operand)
{
	return operand.variable >= scope->first_local && operand.variable < scope->first_temporary;
}

/* Copies what the stack has of a local, or of any for NO_VARIABLE, before that changes. */
static void protect_stack(struct decoder *d, u32 local)
{
	for (u32 i = vec_last(&d->scope->blocks).height; i < d->stack.n; i++) {
		struct value value = d->stack.v[i];
		u32 copy;

		if (local ? value.operand.variable != local && value.other.variable != local :
			    !is_local(d->scope, value.operand) && !is_local(d->scope, value.other))
			continue;
		copy = new_variable(d);
		add_move(d, copy, value);
		d->stack.v[i] = value_of(variable(copy));
	}
}

static void forget_local(struct scope *scope, struct operand *known, u32 index)
{
	known[index] = variable(scope->first_local + index);
}

/* The variables of outer scopes do not change while this one runs. */
static void set_local(struct decoder *d, u32 index, struct value value)
{
	struct scope *scope = d->scope;

	protect_stack(d, scope->first_local + index);
	add_move(d, scope->first_local + index, value);
	if (!value.test &&
	    (!is_variable(value.operand) || value.operand.variable < scope->first_local))
		scope->known[index] = value.operand;
	else
		forget_local(scope, scope->known, index);
}

static struct operand *copy_known(struct decoder *d)
{
	return arena_memdup(d->arena, d->scope->known, d->scope->n_locals * sizeof(struct operand));
}

static void merge_known(struct decoder *d, struct block *block)
{
	struct scope *scope = d->scope;

	if (!block->known)
		block->known = copy_known(d);
	for (u32 i = 0; i < scope->n_locals; i++)
		if (block->known[i].variable != scope->known[i].variable ||
		    block->known[i].number != scope->known[i].number)
			forget_local(scope, block->known, i);
}

static void branch_out(struct decoder *d, u64 depth, struct value condition)
{
	struct block *block;

	if (depth >= d->scope->blocks.n) {
		decoder_reject(d);
		return;
	}
	block = &d->scope->blocks.v[d->scope->blocks.n - 1 - depth];
	if (add_branch(d, condition, block->head ?: block->end) && !block->head)
		merge_known(d, block);
}

static void decode_return(struct decoder *d)
{
	if (d->scope->function->type->has_result)
		set_local(d, d->scope->n_locals - 1, pop_value(d));
	branch_out(d, d->scope->blocks.n - 1, value_of(constant(1)));
}

/* The last of the depths is for all greater numbers too. */
static void branch_by_number(struct decoder *d, struct operand number, const u64 *depths, u32 low,
			     u32 high)
{
	u32 middle = (low + high) / 2, same = low;
	struct label *upper;

	while (same < high && depths[same] == depths[low])
		same++;
	if (same == high) {
		branch_out(d, depths[low], value_of(constant(1)));
		return;
	}
	upper = new_label(d);
	add_branch(d, compare(d, BPF_JGE, 4, value_of(number), value_of(constant(middle))), upper);
	branch_by_number(d, number, depths, low, middle);
	place_label(d, upper);
	branch_by_number(d, number, depths, middle, high);
}

static void decode_table(struct decoder *d, const struct wasm_instruction *instruction)
{
	struct operand number = settle(d, pop_value(d));
	struct bytes labels = instruction->labels;
	u32 last = (u32)instruction->immediate;
	u64 *depths = arena_array(d->arena, u64, last + 1);

	for (u32 i = 0; i <= last; i++)
		depths[i] = bytes_take_uleb128(&labels);
	if (number.variable)
		branch_by_number(d, number, depths, 0, last + 1);
	else
		branch_out(d, depths[MIN((u64)number.number, last)], value_of(constant(1)));
}

static bool opens_block(enum wasm_code code)
{
	return code == WASM_BLOCK || code == WASM_LOOP || code == WASM_IF;
}

/* Returns the code from the `else` or `end` of the innermost block on. */
static struct bytes skip_block(struct scope *scope, bool forget_assigned)
{
	struct bytes code = scope->code, before = code;
	struct wasm_instruction instruction;

	for (u32 depth = 0; wasm_take_instruction(&code, &instruction); before = code) {
		if (!depth && (instruction.code == WASM_END || instruction.code == WASM_ELSE))
			break;
		depth += opens_block(instruction.code) - (instruction.code == WASM_END);
		if (forget_assigned && (u64)instruction.immediate < scope->n_locals &&
		    (instruction.code == WASM_LOCAL_SET || instruction.code == WASM_LOCAL_TEE))
			forget_local(scope, scope->known, (u32)instruction.immediate);
	}
	return before;
}

/* A block has a type only where it ends its function, and its end cannot be reached. */
static void open_block(struct decoder *d, enum wasm_code code)
{
	struct value condition = code == WASM_IF ? negate(d, pop_value(d)) : (struct value){};
	struct block block = { .end = new_label(d), .height = d->stack.n };

	protect_stack(d, NO_VARIABLE);
	if (code == WASM_LOOP) {
		skip_block(d->scope, true);
		block.head = new_label(d);
		place_label(d, block.head);
	} else if (code == WASM_IF) {
		block.otherwise = new_label(d);
		if (add_branch(d, condition, block.otherwise))
			block.known_before = copy_known(d);
	}
	vec_push(d->arena, &d->scope->blocks, block);
}

static void decode_else(struct decoder *d)
{
	struct block *block = &vec_last(&d->scope->blocks);

	d->stack.n = block->height;
	if (!block->known_before && !d->is_reachable)
		return;
	if (d->is_reachable)
		branch_out(d, 0, value_of(constant(1)));
	if (block->known_before) {
		place_label(d, block->otherwise);
		d->scope->known = block->known_before;
		block->known_before = NULL;
	}
}

static void close_block(struct decoder *d)
{
	struct scope *scope = d->scope;
	struct block *block = &vec_last(&scope->blocks);

	if (scope->blocks.n == 1 && d->is_reachable && scope->function->type->has_result)
		set_local(d, scope->n_locals - 1, pop_value(d));
	if (block->known_before)
		decode_else(d);
	if (block->known) {
		if (d->is_reachable)
			merge_known(d, block);
		place_label(d, block->end);
		scope->known = block->known;
	}
	d->stack.n = block->height;
	scope->blocks.n--;
}

static void decode_select(struct decoder *d)
{
	struct value condition = pop_value(d), otherwise = pop_value(d), then = pop_value(d);
	struct label *end = new_label(d);
	u32 result;

	if (is_constant(condition)) {
		vec_push(d->arena, &d->stack, condition.operand.number ? then : otherwise);
		return;
	}
	result = new_variable(d);
	add_move(d, result, then);
	add_branch(d, condition, end);
	add_move(d, result, otherwise);
	place_label(d, end);
	push_operand(d, variable(result));
}

/*
 * The only global is the pointer to the stack of locals that have an address. A function reads it
 * once, and subtracts a constant. It gets that much of the frame instead.
 */
static void decode_stack_pointer(struct decoder *d)
{
	struct wasm_instruction next = { .code = WASM_LOCAL_TEE };
	struct bytes code = d->scope->code;
	struct routine *routine = d->routine;

	while (next.code == WASM_LOCAL_TEE && wasm_take_instruction(&code, &next))
		;
	if (next.code == WASM_I64_CONST && next.immediate > 0)
		routine->memory_size += ROUND_UP((u16)next.immediate, 16) + ALIGNMENT_SLACK;
	if (routine->memory_size > MAX_MEMORY)
		compiler_fail(d->compiler, "the frame of %s is too large",
			      d->scope->function->name);
	push_operand(d, (struct operand){ FRAME_MEMORY, .number = routine->memory_size });
}

static void decode_local(struct decoder *d, enum wasm_code code, u64 index)
{
	if (index >= d->scope->function->n_locals) {
		decoder_reject(d);
		return;
	}
	if (code != WASM_LOCAL_GET)
		set_local(d, (u32)index, pop_value(d));
	if (code != WASM_LOCAL_SET)
		push_operand(d, d->scope->known[index]);
}

static void decode_instruction(struct decoder *d, const struct wasm_instruction *instruction)
{
	const struct wasm_module *module = d->scope->function->module;
	u64 index = (u64)instruction->immediate;

	switch (instruction->code) {
	case WASM_NOP:
		break;
	case WASM_BLOCK:
	case WASM_LOOP:
	case WASM_IF:
		open_block(d, instruction->code);
		break;
	case WASM_ELSE:
		decode_else(d);
		break;
	case WASM_END:
		close_block(d);
		break;
	case WASM_BR:
		branch_out(d, index, value_of(constant(1)));
		break;
	case WASM_BR_IF:
		branch_out(d, index, pop_value(d));
		break;
	case WASM_BR_TABLE:
		decode_table(d, instruction);
		break;
	case WASM_UNREACHABLE:
		push_operand(d, constant(0));
		fallthrough;
	case WASM_RETURN:
		decode_return(d);
		break;
	case WASM_CALL:
		if (index < module->functions.n)
			decode_call(d, &module->functions.v[index]);
		else
			decoder_reject(d);
		break;
	case WASM_CALL_INDIRECT:
		if (index < module->types.n)
			decode_indirect_call(d, &module->types.v[index]);
		else
			decoder_reject(d);
		break;
	case WASM_DROP:
	case WASM_GLOBAL_SET:
		pop_value(d);
		break;
	case WASM_GLOBAL_GET:
		decode_stack_pointer(d);
		break;
	case WASM_SELECT:
		decode_select(d);
		break;
	case WASM_LOCAL_GET:
	case WASM_LOCAL_SET:
	case WASM_LOCAL_TEE:
		decode_local(d, instruction->code, index);
		break;
	default:
		if (!decode_arithmetic(d, instruction) && !decode_access(d, instruction))
			decoder_reject(d);
	}
}

static void decode_blocks(struct decoder *d)
{
	struct scope *scope = d->scope;
	u32 height = d->stack.n;

	while (scope->blocks.n && !d->compiler->has_failed) {
		struct wasm_instruction instruction;

		if (!d->is_reachable)
			scope->code = skip_block(scope, false);
		if (d->stack.n == height)
			d->next_variable = scope->first_temporary;
		if (wasm_take_instruction(&scope->code, &instruction))
			decode_instruction(d, &instruction);
		else
			decoder_reject(d);
	}
	d->stack.n = height;
}

/* Neither the compiler of the library nor the translator counts on a local's being 0 at first. */
struct operand decode_body(struct decoder *d, const struct wasm_function *function,
			   const struct operand *arguments)
{
	u32 result = new_variable(d);
	struct scope scope = {
		.outer = d->scope,
		.function = function,
		.code = function->code,
		.depth = d->scope ? d->scope->depth + 1 : 0,
		.n_locals = function->n_locals + 1,
		.first_local = d->next_variable,
		.known = arena_array(d->arena, struct operand, function->n_locals + 1),
	};
	struct operand known;

	for (u32 i = 0; i < scope.n_locals; i++)
		scope.known[i] = variable(new_variable(d));
	scope.first_temporary = d->next_variable;
	vec_push(d->arena, &scope.blocks, (struct block){ new_label(d), .height = d->stack.n });
	d->scope = &scope;
	for (u32 i = 0; i < function->type->n_params; i++)
		set_local(d, i, value_of(arguments[i]));
	decode_blocks(d);

	/* The caller goes on even after a loop that never ends. */
	d->is_reachable = true;
	known = function->type->has_result ? scope.known[scope.n_locals - 1] : constant(0);
	if (is_variable(known)) {
		add_move(d, result, value_of(known));
		known = variable(result);
	}
	d->scope = scope.outer;
	d->next_variable = result + 1;
	return known;
}

void decode_routine(struct compiler *compiler, struct routine *routine)
{
	struct decoder d = { compiler, compiler->arena, routine, .next_variable = 1,
			     .is_reachable = true };
	u32 n_params = routine->source->type->n_params;
	struct operand *params = arena_array(d.arena, struct operand, n_params);
	struct operand result;

	for (u32 i = 0; i < n_params; i++)
		params[i] = variable(new_variable(&d));
	if (routine == compiler->root)
		params[0] = (struct operand){ FRAME_START,
					      .number = -(s64)offsetof(struct context, stack) };
	if (routine == compiler->root && compiler->entry->kind == ENTRY_HIT &&
	    !compiler->entry->key_is_cookie)
		params[1] = constant((s64)compiler->entry->key);
	result = settle(&d, value_of(decode_body(&d, routine->source, params)));
	add_operation(&d, DO_RETURN, 1, &result);
}
