// SPDX-License-Identifier: GPL-2.0
#include "runtime/core/stacks/eh_frame.h"
#include "runtime/core/host.h"

#define BUDGET 100000
/* Reading memory takes about as long as this many instructions. */
#define READ_COST 8
#define MAX_OPERANDS 8
#define MAX_FRAME_SIZE (8 << 20)

static bool is_past_copy(const struct sonde_unwinder *unwinder, u64 address)
{
	return unwinder->copy_size &&
	       (address < unwinder->copy_start ||
		address - unwinder->copy_start + sizeof(u64) > unwinder->copy_size);
}

static bool read_word(struct sonde_unwinder *unwinder, u64 address, u64 *value)
{
	unwinder->budget -= READ_COST;
	unwinder->is_cut = unwinder->budget <= 0 || is_past_copy(unwinder, address) ||
			   !host_read(value, address, sizeof(*value), true);
	return !unwinder->is_cut;
}

/* Most saved registers are never needed, so none is read before it is. */
static bool get_register(struct sonde_unwinder *unwinder, u64 number, u64 *value)
{
	const struct unwind_registers *registers = &unwinder->registers;

	if (number >= UNWIND_N_REGISTERS || !(registers->known >> number & 1))
		return false;
	*value = registers->values[number];
	return !(registers->saved >> number & 1) || read_word(unwinder, *value, value);
}

enum {
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08,
	OP_CONST8S = 0x0f,
	OP_CONSTU,
	OP_CONSTS,
	OP_DUP,
	OP_DROP,
	OP_AND = 0x1a,
	OP_MINUS = 0x1c,
	OP_MUL = 0x1e,
	OP_OR = 0x21,
	OP_PLUS,
	OP_PLUS_UCONST,
	OP_SHL,
	OP_SHR,
	OP_GE = 0x2a,
	OP_LIT0 = 0x30,
	OP_LIT31 = 0x4f,
	OP_BREG0 = 0x70,
	OP_BREG31 = 0x8f,
};

/* Signal frames, PLTs and functions that realign their stacks have expressions. None branches. */
struct evaluation {
	struct cursor code;
	u32 depth;
	u64 operands[MAX_OPERANDS];
};

static void push(struct evaluation *e, u64 value)
{
	if (e->depth == MAX_OPERANDS)
		e->code.bad = true;
	else
		e->operands[e->depth++] = value;
}

static u64 pop(struct evaluation *e)
{
	e->code.bad |= !e->depth;
	return e->depth ? e->operands[--e->depth] : 0;
}

static u64 combine(struct evaluation *e, u8 op)
{
	u64 right = pop(e), left = pop(e);

	switch (op) {
	case OP_AND:
		return left & right;
	case OP_MINUS:
		return left - right;
	case OP_MUL:
		return left * right;
	case OP_OR:
		return left | right;
	case OP_PLUS:
		return left + right;
	case OP_SHL:
		return right < 64 ? left << right : 0;
	case OP_SHR:
		return right < 64 ? left >> right : 0;
	default:
		e->code.bad |= op != OP_GE;
		return (s64)left >= (s64)right;
	}
}

/* Returns the value to push. */
static u64 operate(struct sonde_unwinder *unwinder, struct evaluation *e, u8 op)
{
	u64 value = 0;
	u32 size;

	switch (op) {
	case OP_LIT0 ... OP_LIT31:
		return op - OP_LIT0;
	case OP_CONST1U ... OP_CONST8S:
		size = 1U << (op - OP_CONST1U) / 2;
		return op & 1 ? (u64)sonde_take_signed(&e->code, size) :
				sonde_take_unsigned(&e->code, size);
	case OP_CONSTU:
		return sonde_take_uleb(&e->code);
	case OP_CONSTS:
		return (u64)sonde_take_sleb(&e->code);
	case OP_BREG0 ... OP_BREG31:
		e->code.bad |= !get_register(unwinder, op - OP_BREG0, &value);
		return value + (u64)sonde_take_sleb(&e->code);
	case OP_DEREF:
		if (!read_word(unwinder, pop(e), &value))
			e->code.bad = true;
		return value;
	case OP_DUP:
		value = pop(e);
		push(e, value);
		return value;
	case OP_PLUS_UCONST:
		return pop(e) + sonde_take_uleb(&e->code);
	default:
		return combine(e, op);
	}
}

/* The value comes in as the CFA, if that is known. */
static bool evaluate(struct sonde_unwinder *unwinder, const struct sonde_eh_frame *section,
		     u32 offset, u64 *value)
{
	struct cursor all = { section, offset, section->size, false };
	struct evaluation e = { sonde_take_block(&all), 1, { *value } };

	while (e.code.at < e.code.end && !e.code.bad) {
		u8 op = (u8)sonde_take_unsigned(&e.code, 1);

		if (op == OP_DROP)
			pop(&e);
		else
			push(&e, operate(unwinder, &e, op));
		e.code.bad |= --unwinder->budget < 0;
	}
	*value = pop(&e);
	return !e.code.bad;
}

/* The value comes in as the CFA, and goes out as the register or as its address. */
static bool apply(struct sonde_unwinder *unwinder, const struct sonde_eh_frame *section,
		  const struct unwind_rule *rule, u64 *value)
{
	switch (rule->kind) {
	case RULE_REGISTER:
		if (!get_register(unwinder, rule->base, value))
			return false;
		break;
	case RULE_AT_OFFSET:
	case RULE_IS_OFFSET:
		break;
	case RULE_AT_EXPRESSION:
	case RULE_IS_EXPRESSION:
		return evaluate(unwinder, section, (u32)rule->value, value);
	default:
		return false;
	}
	*value += (u64)(s64)rule->value;
	return true;
}

static void set_register(struct unwind_registers *registers, u32 number, u64 value, bool saved)
{
	registers->values[number] = value;
	registers->known |= 1U << number;
	registers->saved = (registers->saved & ~(1U << number)) | (u32)saved << number;
}

static bool step_by_rules(struct sonde_unwinder *unwinder, const struct sonde_eh_frame *section)
{
	const struct unwind_rules *rules = &unwinder->rules;
	struct unwind_registers *next = &unwinder->next;
	u64 cfa = 0;

	if (rules->of[UNWIND_PC].kind == RULE_SAME || !apply(unwinder, section, &rules->cfa, &cfa))
		return false;
	*next = unwinder->registers;
	set_register(next, UNWIND_SP, cfa, false);
	for (u32 i = 0; i < UNWIND_N_REGISTERS; i++) {
		const struct unwind_rule *rule = &rules->of[i];
		u64 value = cfa;

		/* A slot below the copy has been popped, so the register has its value again. */
		if (rule->kind == RULE_SAME || (rule->kind == RULE_AT_OFFSET && i != UNWIND_PC &&
						cfa + (u64)(s64)rule->value < unwinder->copy_start))
			continue;
		if (apply(unwinder, section, rule, &value))
			set_register(next, i, value,
				     rule->kind == RULE_AT_OFFSET ||
					     rule->kind == RULE_AT_EXPRESSION);
		else
			next->known &= ~(1U << i);
	}
	unwinder->registers = *next;
	return true;
}

/* For Go and for JIT compilers. The register may hold anything, so it must look like a frame's. */
static bool step_by_frame_pointer(struct sonde_unwinder *unwinder)
{
	struct unwind_registers *registers = &unwinder->registers;
	u64 sp, fp;

	if (!get_register(unwinder, UNWIND_SP, &sp) || !get_register(unwinder, UNWIND_FP, &fp) ||
	    fp - sp > MAX_FRAME_SIZE || fp % sizeof(u64))
		return false;
	registers->known = 0;
	set_register(registers, UNWIND_FP, fp, true);
	set_register(registers, UNWIND_PC, fp + sizeof(u64), true);
	set_register(registers, UNWIND_SP, fp + 2 * sizeof(u64), false);
	return true;
}

/* Under -X perf, this calls Python's loop. Its frame has one word, which may be the frame pointer.
 */
static bool step_over_trampoline(struct sonde_unwinder *unwinder)
{
	u64 sp, fp;

	if (!get_register(unwinder, UNWIND_SP, &sp))
		return false;
	if (get_register(unwinder, UNWIND_FP, &fp) && fp == sp)
		set_register(&unwinder->registers, UNWIND_FP, sp, true);
	set_register(&unwinder->registers, UNWIND_PC, sp + sizeof(u64), true);
	set_register(&unwinder->registers, UNWIND_SP, sp + 2 * sizeof(u64), false);
	return true;
}

static bool step_without_rules(struct sonde_unwinder *unwinder, const struct sonde_mapping *mapping)
{
	return unwinder->left_python_loop && !mapping->image ? step_over_trampoline(unwinder) :
							       step_by_frame_pointer(unwinder);
}

static bool is_python_loop(const struct sonde_mapping *mapping, u64 pc)
{
	return mapping->image &&
	       pc - mapping->bias - mapping->image->python.loop < mapping->image->python.loop_size;
}

void sonde_unwind_start(struct sonde_unwinder *unwinder, bool exact)
{
	unwinder->registers.saved = 0;
	unwinder->first = unwinder->registers;
	unwinder->first_is_exact = exact;
	unwinder->copy_start = unwinder->copy_size = 0;
	unwinder->n_mappings = 0;
	unwinder->python.image = NULL;
	unwinder->is_cut = unwinder->left_python_loop = false;
	unwinder->budget = BUDGET;
	unwinder->exact = exact;
}

void sonde_unwind_restart(struct sonde_unwinder *unwinder)
{
	unwinder->registers = unwinder->first;
	unwinder->budget = BUDGET;
	unwinder->exact = unwinder->first_is_exact;
}

bool sonde_unwind_register(struct sonde_unwinder *unwinder, u32 number, u64 *value)
{
	return get_register(unwinder, number, value);
}

static bool find_mapping(struct sonde_unwinder *unwinder, const struct sonde_process *process,
			 u64 address, struct sonde_mapping *mapping)
{
	for (u32 i = 0; i < unwinder->n_mappings; i++) {
		const struct sonde_mapping *met = &unwinder->mappings[i];

		if (address - met->bias - met->image->start < met->image->end - met->image->start) {
			*mapping = *met;
			return true;
		}
	}
	if (!process->find(address, mapping))
		return false;
	if (mapping->image->python.support && !unwinder->python.image)
		unwinder->python = *mapping;
	if (unwinder->n_mappings < UNWIND_MAX_MAPPINGS)
		unwinder->mappings[unwinder->n_mappings++] = *mapping;
	return true;
}

/* Code in no image may be a return probe's trampoline, which stands for the real caller. */
static bool find_code(struct sonde_unwinder *unwinder, const struct sonde_process *process, u64 *pc,
		      struct sonde_mapping *mapping)
{
	u64 sp, displaced;

	if (find_mapping(unwinder, process, *pc, mapping))
		return true;
	displaced = get_register(unwinder, UNWIND_SP, &sp) ? process->displaced(sp) : 0;
	if (!displaced)
		return false;
	*pc = displaced;
	unwinder->exact = false;
	return find_mapping(unwinder, process, *pc, mapping);
}

static enum rules_result find_rules(struct sonde_unwinder *unwinder, struct sonde_image *image,
				    u64 address, const struct sonde_eh_frame **section)
{
	enum rules_result result = bulk_rules(&image->eh_frame, address, unwinder);

	*section = &image->eh_frame;
	if (image->is_unread)
		return RULES_UNREAD;
	if (result != RULES_ABSENT || !image->may_have_more_rules)
		return result;
	*section = load_acquire(&image->more_rules);
	if (*section)
		return bulk_rules(*section, address, unwinder);
	store_relaxed(&image->missed, true);
	return result;
}

bool sonde_unwind_next(struct sonde_unwinder *unwinder, const struct sonde_process *process,
		       struct sonde_frame *frame)
{
	enum rules_result result = RULES_ABSENT;
	const struct sonde_eh_frame *section = NULL;
	struct sonde_mapping mapping = {};
	bool is_signal;
	u64 pc;

	if (!get_register(unwinder, UNWIND_PC, &pc) || !pc) {
		unwinder->is_cut &= unwinder->had_rules;
		return false;
	}
	if (find_code(unwinder, process, &pc, &mapping))
		result = find_rules(unwinder, mapping.image, pc - mapping.bias - !unwinder->exact,
				    &section);
	if (pc == SONDE_CALLER_UNKNOWN) {
		unwinder->is_cut = true;
		return false;
	}
	/* Nothing called the code that a signal handler returns to, or was called by what it
	 * resumes. */
	is_signal = result == RULES_FOUND && unwinder->in_signal_frame;
	*frame = (struct sonde_frame){ pc,
				       unwinder->exact || is_signal ? SONDE_FRAME_EXACT :
								      SONDE_FRAME_RETURN,
				       mapping.layer };
	unwinder->exact = is_signal;
	unwinder->had_rules = result == RULES_FOUND || result == RULES_UNREAD;
	unwinder->is_cut |= result == RULES_UNREAD;
	if (!(result == RULES_FOUND ?
		      step_by_rules(unwinder, section) :
		      result == RULES_ABSENT && step_without_rules(unwinder, &mapping)))
		unwinder->registers.known = 0;
	unwinder->left_python_loop = is_python_loop(&mapping, pc);
	return true;
}
