// SPDX-License-Identifier: GPL-2.0
/* Writes the operations of a routine as BPF, a subprogram for each part. */
#include "runtime/bpf/compiler/registers.h"

/* Counts the turns of a short loop. */
#define TURNS_REGISTER BPF_REG_7

struct lowering {
	struct allocator r;
	struct assembly *a;
	const struct routine *routine;
	s32 frame_size;
	u32 part, position;
	u32 suspension; /* the label of what ends one, or 0 */
	u32 loop_end;
	u32 n_calls;		 /* on the way here */
	u32 finished, suspended; /* labels in place of returns, in a copy that is never resumed */
	bool is_reachable;
	VEC(struct choice_case) resumptions;
};

struct edge {
	struct edge *next;
	struct register_cache cache;
	u32 n_calls;
	u32 start; /* the label that its jump goes to */
};

static const struct register_cache nothing_cached;

static bool fits(struct operand operand, u8 size)
{
	return !operand.variable && (size < 8 || operand.number == (s32)operand.number);
}

static u32 resume_code(const struct lowering *l, u32 position)
{
	return (l->routine->first_part + position / PART_LENGTH) << 16 |
	       position % PART_LENGTH << 1 | 1;
}

static void note_resumption(struct lowering *l, s32 frame, u32 code)
{
	asm_store_number(l->a, 4, FRAME_REGISTER, frame + (s32)offsetof(struct frame, resume_at),
			 (s32)code);
}

static void resume_here(struct lowering *l, u32 label)
{
	asm_label(l->a, label);
	vec_push(l->a->arena, &l->resumptions,
		 (struct choice_case){ resume_code(l, l->position), label });
}

static void pass_suspension_on(struct lowering *l)
{
	if (l->suspended)
		asm_jump(l->a, l->suspended);
	else
		asm_exit(l->a);
}

/* r0 has the address of a frame. */
static void return_suspended(struct lowering *l)
{
	asm_alu_number(l->a, BPF_LSH, 8, BPF_REG_0, 32);
	asm_alu_number(l->a, BPF_OR, 8, BPF_REG_0, SUSPENDED);
	pass_suspension_on(l);
}

static void suspend(struct lowering *l, u32 code)
{
	l->suspension = l->suspension ?: asm_new_label(l->a);
	note_resumption(l, 0, code);
	asm_jump(l->a, l->suspension);
}

static u32 start_of(struct lowering *l, struct label *label)
{
	return label->start = label->start ?: asm_new_label(l->a);
}

/* Takes the way to a label. Returns what is left to jump to, or 0. */
static u32 approach(struct lowering *l, struct label *label)
{
	if (!label->is_resumed) {
		struct edge edge = { label->edges, l->r.cache, l->n_calls, asm_new_label(l->a) };

		label->edges = arena_memdup(l->a->arena, &edge, sizeof(edge));
		return edge.start;
	}
	conform(&l->r, &nothing_cached, label->live);
	if (label->position / PART_LENGTH == l->part && label->position >= l->position)
		return start_of(l, label);
	if (label->turns > 1) {
		asm_alu_number(l->a, BPF_SUB, 8, TURNS_REGISTER, 1);
		asm_branch_number(l->a, BPF_JNE, 8, TURNS_REGISTER, 0, label->again);
	}
	suspend(l, resume_code(l, label->position));
	return 0;
}

static void lower_jump(struct lowering *l, struct label *label)
{
	u32 target = approach(l, label);

	if (target)
		asm_jump(l->a, target);
	l->is_reachable = false;
}

/* What has to be done on the way is done out of line. Returns where the branch is to go. */
static u32 prepare_branch(struct lowering *l, struct label *label)
{
	struct register_cache cache = l->r.cache;
	struct assembly *a = l->a;
	u32 detour = asm_new_label(a), before = a->lines[SECTION_COLD].n, target;

	a->section = SECTION_COLD;
	asm_label(a, detour);
	target = approach(l, label);
	if (a->lines[SECTION_COLD].n == before + 1) {
		a->lines[SECTION_COLD].n = before;
		detour = target;
	} else if (target) {
		asm_jump(a, target);
	}
	a->section = SECTION_HOT;
	l->r.cache = cache;
	return detour;
}

static void lower_branch(struct lowering *l, const struct operation *branch)
{
	struct operand other = branch->operands[1];
	u8 left = read_operand(&l->r, branch->operands[0]);

	if (fits(other, branch->size)) {
		asm_branch_number(l->a, branch->code, branch->size, left, (s32)other.number,
				  prepare_branch(l, branch->label));
	} else {
		u8 right = read_operand(&l->r, other);

		asm_branch(l->a, branch->code, branch->size, left, right,
			   prepare_branch(l, branch->label));
	}
	keep_live(&l->r.cache, branch->live);
	l->r.pinned = 0;
}

/* An edge that has to change registers does so out of line. */
static void join_edge(struct lowering *l, const struct edge *edge, struct label *label,
		      const struct register_cache *wanted)
{
	struct assembly *a = l->a;
	u32 before = a->lines[SECTION_COLD].n;

	a->section = SECTION_COLD;
	asm_label(a, edge->start);
	l->r.cache = edge->cache;
	conform(&l->r, wanted, label->live);
	if (a->lines[SECTION_COLD].n == before + 1) {
		a->lines[SECTION_COLD].n = before;
		a->section = SECTION_HOT;
		asm_label(a, edge->start);
		return;
	}
	asm_jump(a, start_of(l, label));
	a->section = SECTION_HOT;
}

static u32 count_cached(struct register_cache cache, const u64 *live)
{
	u32 count = 0;

	keep_live(&cache, live);
	for (u8 reg = 0; reg < N_CACHED; reg++)
		count += !!cache.regs[reg].variable;
	return count;
}

/* The usual way makes the fewest calls. Among such, one that fails has had no use for much. */
static bool is_as_usual(const struct edge *edge, const struct edge *other, const u64 *live)
{
	if (edge->n_calls != other->n_calls)
		return edge->n_calls < other->n_calls;
	return count_cached(edge->cache, live) >= count_cached(other->cache, live);
}

static void join_edges(struct lowering *l, struct label *label)
{
	struct edge usual = { .cache = l->r.cache, .n_calls = l->is_reachable ? l->n_calls : ~0U };

	for (const struct edge *edge = label->edges; edge; edge = edge->next)
		if (is_as_usual(edge, &usual, label->live))
			usual = *edge;
	keep_live(&usual.cache, label->live);
	if (l->is_reachable)
		conform(&l->r, &usual.cache, label->live);
	for (const struct edge *edge = label->edges; edge; edge = edge->next)
		join_edge(l, edge, label, &usual.cache);
	asm_label(l->a, start_of(l, label));
	l->r.cache = usual.cache;
	l->n_calls = usual.n_calls;
	l->is_reachable |= label->edges != NULL;
}

static void lower_label(struct lowering *l, struct label *label)
{
	if (!label->is_resumed) {
		join_edges(l, label);
		return;
	}
	if (l->is_reachable)
		approach(l, label);
	l->is_reachable = !l->suspended || label->start;
	if (!l->is_reachable)
		return;
	l->r.cache = nothing_cached;
	resume_here(l, start_of(l, label));
	if (label->turns > 1) {
		label->again = asm_new_label(l->a);
		asm_number(l->a, TURNS_REGISTER, label->turns);
		asm_label(l->a, label->again);
		l->r.reserved = 1U << TURNS_REGISTER;
		l->loop_end = label->last_jump;
	}
}

static u8 lower_move(struct lowering *l, const struct operation *move)
{
	struct operand from = move->operands[0];
	s64 large = from.variable && from.number != (s32)from.number ? from.number : 0;
	u8 to;

	from.number -= large;
	to = consume_operand(&l->r, from);
	if (large)
		asm_alu(l->a, BPF_ADD, 8, to, read_operand(&l->r, constant(large)));
	if (move->size == 4)
		asm_alu(l->a, BPF_MOV, 4, to, to);
	return to;
}

static u8 lower_alu(struct lowering *l, const struct operation *alu)
{
	struct operand other = alu->operands[1];
	u8 to, from;

	/* The verifier refuses a division by a constant 0, even where it is never made. */
	if (fits(other, alu->size) && other.number) {
		to = consume_operand(&l->r, alu->operands[0]);
		asm_alu_number(l->a, alu->code, alu->size, to, (s32)other.number);
		return to;
	}
	from = read_operand(&l->r, other);
	to = consume_operand(&l->r, alu->operands[0]);
	asm_alu(l->a, alu->code, alu->size, to, from);
	return to;
}

static u8 lower_load(struct lowering *l, const struct operation *load)
{
	struct operand address = load->operands[0];
	s32 offset;
	u8 base = point_at(&l->r, address, &offset);
	u8 to = base < N_CACHED && (address.is_last || !address.variable) ? base :
									    take_register(&l->r);

	asm_load(l->a, load->size, to, base, offset);
	return to;
}

static void store_operand(struct lowering *l, u8 size, struct operand address, struct operand value)
{
	bool is_number = fits(value, size);
	u8 from = is_number ? 0 : read_operand(&l->r, value), base;
	s32 offset;

	base = point_at(&l->r, address, &offset);
	if (is_number)
		asm_store_number(l->a, size, base, offset, (s32)value.number);
	else
		asm_store(l->a, size, base, offset, from);
}

/* The verifier wants to see that the address is aligned. */
static u8 lower_atomic(struct lowering *l, const struct operation *atomic)
{
	struct operand value = atomic->operands[1], address = atomic->operands[0];
	bool compares = atomic->code == BPF_CMPXCHG;
	s32 offset = is_variable(address) ? (s32)address.number & -atomic->size : 0;
	u8 from, base;

	if (compares) {
		vacate_register(&l->r, BPF_REG_0);
		copy_operand(&l->r, BPF_REG_0, atomic->operands[2]);
	}
	value.is_last &= value.variable != address.variable;
	from = consume_operand(&l->r, value);
	address.number -= offset;
	base = consume_operand(&l->r, address);
	asm_confine(l->a, base, atomic->size);
	asm_atomic(l->a, atomic->code | (atomic->result ? BPF_FETCH : 0), atomic->size, base,
		   offset, from);
	return compares ? BPF_REG_0 : from;
}

static void load_frame_number(struct lowering *l, u8 to, s32 offset)
{
	asm_load(l->a, 8, to, BPF_REG_10, FRAME_NUMBER_SLOT);
	if (offset)
		asm_alu_number(l->a, BPF_ADD, 8, to, offset);
}

/* Saves all that is cached, and has the callee's frame lead back here. Leaves r0 alone. */
static void await_callee(struct lowering *l)
{
	for (u8 reg = BPF_REG_1; reg < N_CACHED; reg++)
		if (l->r.cache.regs[reg].is_dirty)
			asm_store(l->a, 8, FRAME_REGISTER, home_of(l->r.cache.regs[reg].variable),
				  reg);
	note_resumption(l, 0, resume_code(l, l->position));
	load_frame_number(l, BPF_REG_1, 0);
	asm_store(l->a, 4, FRAME_REGISTER, l->frame_size + (s32)offsetof(struct frame, caller),
		  BPF_REG_1);
}

static void resume_after_call(struct lowering *l)
{
	resume_here(l, asm_new_label(l->a));
	for (u8 reg = BPF_REG_1; reg < N_CACHED; reg++) {
		const struct cached *cached = &l->r.cache.regs[reg];

		if (cached->variable)
			asm_load(l->a, 8, reg, FRAME_REGISTER, home_of(cached->variable));
		if (cached->is_pointer)
			asm_confine(l->a, reg, 1);
	}
	asm_load(l->a, 8, BPF_REG_0, FRAME_REGISTER, offsetof(struct frame, result));
}

/* Forgets what the call has used up or clobbered, and the value that its result replaces. */
static void leave_call(struct lowering *l, const struct operation *call)
{
	finish_operation(&l->r, call, BPF_REG_0);
	forget_call_clobbered(&l->r);
}

static void call_through_driver(struct lowering *l, const struct operation *call)
{
	pass_arguments(&l->r, call, BPF_REG_2, 0);
	leave_call(l, call);
	await_callee(l);
	note_resumption(l, l->frame_size, call->callee->first_part << 16);
	load_frame_number(l, BPF_REG_0, l->frame_size);
	return_suspended(l);
	if (l->suspended)
		l->is_reachable = false;
	else
		resume_after_call(l);
}

static void call_directly(struct lowering *l, const struct operation *call, u32 in_registers)
{
	struct assembly *a = l->a;
	u32 suspended = asm_new_label(a), done = asm_new_label(a);

	pass_arguments(&l->r, call, BPF_REG_2, in_registers);
	load_frame_number(l, BPF_REG_1, l->frame_size);
	asm_call(a, call->callee->start);
	leave_call(l, call);
	if (!call->callee->is_resumable)
		return;
	asm_branch_number(a, BPF_JEQ, 4, BPF_REG_0, SUSPENDED, suspended);
	asm_label(a, done);

	a->section = SECTION_COLD;
	asm_label(a, suspended);
	await_callee(l);
	pass_suspension_on(l);
	if (!l->suspended) {
		resume_after_call(l);
		asm_jump(a, done);
	}
	a->section = SECTION_HOT;
}

static void lower_call(struct lowering *l, const struct operation *call)
{
	u32 in_registers = call->is_driven ? 0 : MIN(call->n_operands, REGISTER_ARGUMENTS);

	l->n_calls++;
	for (u32 i = in_registers; i < call->n_operands; i++) {
		struct operand home = { FRAME_MEMORY,
					.number = l->frame_size + home_of(i + 1) - l->r.memory };

		store_operand(l, 8, home, call->operands[i]);
		l->r.pinned = 0;
	}
	if (call->is_driven)
		call_through_driver(l, call);
	else
		call_directly(l, call, in_registers);
	finish_operation(&l->r, &(struct operation){ .result = call->result }, BPF_REG_0);
}

/* A result that could be taken for a suspension goes by way of the driver. */
static void lower_return(struct lowering *l, struct operand result)
{
	struct assembly *a = l->a;

	l->is_reachable = false;
	if (l->finished) {
		asm_jump(a, l->finished);
		return;
	}
	copy_operand(&l->r, BPF_REG_0, result);
	if (l->routine->is_resumable && (result.variable || (u32)result.number == SUSPENDED)) {
		u32 ambiguous = asm_new_label(a);

		asm_branch_number(a, BPF_JEQ, 4, BPF_REG_0, SUSPENDED, ambiguous);
		a->section = SECTION_COLD;
		asm_label(a, ambiguous);
		asm_store(a, 8, FRAME_REGISTER, offsetof(struct frame, result), BPF_REG_0);
		suspend(l, HAS_RETURNED);
		a->section = SECTION_HOT;
	}
	asm_exit(a);
}

static void lower_operation(struct lowering *l, const struct operation *operation)
{
	struct allocator *r = &l->r;

	switch (operation->kind) {
	case DO_MOVE:
		if (!rename_variable(r, operation))
			finish_operation(r, operation, lower_move(l, operation));
		break;
	case DO_ALU:
		finish_operation(r, operation, lower_alu(l, operation));
		break;
	case DO_LOAD:
		finish_operation(r, operation, lower_load(l, operation));
		break;
	case DO_STORE:
		store_operand(l, operation->size, operation->operands[0], operation->operands[1]);
		finish_operation(r, operation, 0);
		break;
	case DO_ATOMIC:
		finish_operation(r, operation, lower_atomic(l, operation));
		break;
	case DO_BRANCH:
		lower_branch(l, operation);
		break;
	case DO_JUMP:
		lower_jump(l, operation->label);
		break;
	case DO_LABEL:
		lower_label(l, operation->label);
		break;
	case DO_CALL:
		lower_call(l, operation);
		break;
	case DO_HELPER:
		lower_helper(r, operation);
		forget_call_clobbered(r);
		finish_operation(r, operation, BPF_REG_0);
		break;
	case DO_RETURN:
		lower_return(l, operation->operands[0]);
		break;
	}
}

static void write_resumption(struct lowering *l)
{
	asm_alu_number(l->a, BPF_SUB, 8, BPF_REG_1, 1);
	asm_store(l->a, 8, BPF_REG_10, FRAME_NUMBER_SLOT, BPF_REG_1);
	asm_load(l->a, 4, BPF_REG_0, FRAME_REGISTER, offsetof(struct frame, resume_at));
	asm_choose(l->a, BPF_REG_0, l->resumptions.v, l->resumptions.n);
}

/* This is written last, when it is known what the part needs. */
static void write_head(struct lowering *l)
{
	struct assembly *a = l->a;
	bool has_frame = l->resumptions.n || asm_uses(a, FRAME_REGISTER);
	bool has_heap = has_frame || asm_uses(a, HEAP_REGISTER),
	     has_number = asm_uses(a, BPF_REG_10);
	u32 resumption = asm_new_label(a);

	a->section = SECTION_HEAD;
	asm_label(a, l->routine->start + l->part);
	if (has_heap)
		asm_heap_address(a, HEAP_REGISTER, 0);
	if (has_frame) {
		asm_move(a, FRAME_REGISTER, BPF_REG_1);
		asm_confine(a, FRAME_REGISTER, 16);
	}
	if (l->part) {
		write_resumption(l);
		return;
	}
	if (l->resumptions.n)
		asm_branch_number(a, BPF_JSET, 4, BPF_REG_1, 1, resumption);
	if (has_number)
		asm_store(a, 8, BPF_REG_10, FRAME_NUMBER_SLOT, BPF_REG_1);
	if (l->resumptions.n) {
		a->section = SECTION_COLD;
		asm_label(a, resumption);
		write_resumption(l);
	}
}

static void lower_part(struct lowering *l)
{
	const struct routine *routine = l->routine;
	u32 n_params = MIN(routine->source->type->n_params, REGISTER_ARGUMENTS);
	u32 end = MIN((l->part + 1) * PART_LENGTH, routine->operations.n);

	for (u32 i = 0; i < n_params && !l->part; i++)
		l->r.cache.regs[BPF_REG_2 + i] = (struct cached){ i + 1, .is_dirty = true };
	keep_live(&l->r.cache, routine->live);
	l->suspension = l->resumptions.n = 0;
	for (; l->position < end; l->position++) {
		const struct operation *operation = &routine->operations.v[l->position];

		if (l->position > l->loop_end)
			l->r.reserved = 0;
		if (operation->kind == DO_LABEL || (l->is_reachable && !operation->is_dead))
			lower_operation(l, operation);
	}
	if (l->suspension) {
		l->a->section = SECTION_COLD;
		asm_label(l->a, l->suspension);
		load_frame_number(l, BPF_REG_0, 0);
		return_suspended(l);
	}
	l->a->section = SECTION_HOT;
}

static struct lowering start_lowering(struct assembly *a, const struct routine *routine)
{
	vec_each_ref(operation, &routine->operations) {
		if (operation->kind != DO_LABEL)
			continue;
		operation->label->start = 0;
		operation->label->edges = NULL;
	}
	return (struct lowering){
		.r = { a, .memory = (s32)(frame_size_of(routine) - routine->memory_size) },
		.a = a,
		.routine = routine,
		.frame_size = (s32)frame_size_of(routine),
		.is_reachable = true,
	};
}

void lower_routine(struct assembly *a, const struct routine *routine)
{
	u32 n_params = 1 + MIN(routine->source->type->n_params, REGISTER_ARGUMENTS);

	for (struct lowering l = start_lowering(a, routine); l.part < count_parts(routine);
	     l.part++) {
		lower_part(&l);
		write_head(&l);
		asm_end_subprogram(a,
				   (struct subprogram){ .n_params = n_params, .is_global = true });
	}
}

void lower_in_place(struct assembly *a, const struct routine *routine, u32 finished, u32 suspended)
{
	struct lowering l = start_lowering(a, routine);

	l.finished = finished;
	l.suspended = suspended;
	lower_part(&l);
}
