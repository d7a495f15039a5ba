// SPDX-License-Identifier: GPL-2.0
/* Decodes the instructions that compute, load and store. */
#include "runtime/bpf/compiler/decoder.h"

/* The instructions on 32 bits have twins on 64, in the same order. */
#define TO_WIDE_TEST (WASM_I64_EQZ - WASM_I32_EQZ)
#define TO_WIDE_ALU (WASM_I64_CLZ - WASM_I32_CLZ)
#define ATOMIC_VARIANTS (WASM_I32_ATOMIC_RMW_SUB - WASM_I32_ATOMIC_RMW_ADD)

static u64 fold(u8 code, u8 size, u64 a, u64 b)
{
	u32 spare = 64 - 8 * size;

	switch (code) {
	case BPF_ADD:
		return a + b;
	case BPF_SUB:
		return a - b;
	case BPF_MUL:
		return a * b;
	case BPF_DIV:
		return b ? a / b : 0;
	case BPF_MOD:
		return b ? a % b : a;
	case BPF_AND:
		return a & b;
	case BPF_OR:
		return a | b;
	case BPF_XOR:
		return a ^ b;
	case BPF_LSH:
		return a << b;
	case BPF_RSH:
		return a >> b;
	default:
		return (u64)((s64)(a << spare) >> spare >> b);
	}
}

static bool is_shift(u8 code)
{
	return code == BPF_LSH || code == BPF_RSH || code == BPF_ARSH;
}

static bool commutes(u8 code)
{
	return code == BPF_ADD || code == BPF_MUL || code == BPF_AND || code == BPF_OR ||
	       code == BPF_XOR;
}

static struct operand compute(struct decoder *d, u8 code, u8 size, struct operand a,
			      struct operand b)
{
	struct operation *operation;
	struct operand both[2];

	if (commutes(code) && !a.variable && b.variable)
		return compute(d, code, size, b, a);
	if (is_shift(code) && !b.variable)
		b.number &= 8 * size - 1;
	if (!a.variable && !b.variable) {
		u64 result = fold(code, size, a.number, b.number);

		return constant(size == 8 ? (s64)result : (u32)result);
	}
	if (size == 8 && !b.variable && (code == BPF_ADD || code == BPF_SUB)) {
		a.number = (s64)fold(code, size, a.number, b.number);
		return a;
	}
	both[0] = settle(d, value_of(a));
	both[1] = settle(d, value_of(b));
	operation = add_operation(d, DO_ALU, 2, both);
	operation->code = code;
	operation->size = size;
	operation->result = new_variable(d);
	return variable(operation->result);
}

static struct operand extend_sign(struct decoder *d, struct operand operand, u8 from, u8 to)
{
	struct operand distance = constant(8L * (to - from));

	return compute(d, BPF_ARSH, to, compute(d, BPF_LSH, to, operand, distance), distance);
}

static struct operand narrow(struct decoder *d, struct operand operand)
{
	struct operation *move;

	if (!operand.variable)
		return constant((u32)operand.number);
	operand = settle(d, value_of(operand));
	move = add_operation(d, DO_MOVE, 1, &operand);
	move->size = 4;
	move->result = new_variable(d);
	return variable(move->result);
}

static struct operand rotate(struct decoder *d, bool left, u8 size, struct operand a,
			     struct operand b)
{
	struct operand rest = compute(d, BPF_SUB, size, constant(8L * size), b);
	struct operand one = compute(d, left ? BPF_LSH : BPF_RSH, size, a, b);

	return compute(d, BPF_OR, size, one, compute(d, left ? BPF_RSH : BPF_LSH, size, a, rest));
}

/* BPF has none of these on every kernel. The library has them for 64 bits. */
static struct operand by_library(struct decoder *d, enum wasm_code code, u8 size, struct operand a,
				 struct operand b)
{
	bool divides = code == WASM_I64_DIV_S || code == WASM_I64_REM_S;

	if (size == 4 && divides) {
		a = extend_sign(d, a, 4, 8);
		b = extend_sign(d, b, 4, 8);
	} else if (size == 4 && code == WASM_I64_CTZ) {
		a = compute(d, BPF_OR, 8, a, constant(1L << 32));
	}
	push_operand(d, a);
	if (divides)
		push_operand(d, b);
	call_library(d, code == WASM_I64_DIV_S ? "signed_quotient" :
			code == WASM_I64_REM_S ? "signed_remainder" :
			code == WASM_I64_CLZ   ? "leading_zeroes" :
			code == WASM_I64_CTZ   ? "trailing_zeroes" :
						 "count_ones");
	a = pop_sum(d);
	if (size == 4 && code == WASM_I64_CLZ)
		a = compute(d, BPF_SUB, 8, a, constant(32));
	return size == 4 ? narrow(d, a) : a;
}

static struct operand decode_alu(struct decoder *d, enum wasm_code code, u8 size)
{
	static const u8 codes[] = {
		[WASM_I64_ADD] = BPF_ADD,    [WASM_I64_SUB] = BPF_SUB,	 [WASM_I64_MUL] = BPF_MUL,
		[WASM_I64_DIV_U] = BPF_DIV,  [WASM_I64_REM_U] = BPF_MOD, [WASM_I64_AND] = BPF_AND,
		[WASM_I64_OR] = BPF_OR,	     [WASM_I64_XOR] = BPF_XOR,	 [WASM_I64_SHL] = BPF_LSH,
		[WASM_I64_SHR_S] = BPF_ARSH, [WASM_I64_SHR_U] = BPF_RSH,
	};
	struct operand b = code >= WASM_I64_ADD ? pop_sum(d) : constant(0), a = pop_sum(d);

	if (code < WASM_I64_ADD || code == WASM_I64_DIV_S || code == WASM_I64_REM_S)
		return by_library(d, code, size, a, b);
	if (code >= WASM_I64_ROTL)
		return rotate(d, code == WASM_I64_ROTL, size, a, b);
	return compute(d, codes[code], size, a, b);
}

static void decode_test(struct decoder *d, enum wasm_code code, u8 size)
{
	static const u8 codes[] = {
		[WASM_I64_EQZ] = BPF_JEQ,   [WASM_I64_EQ] = BPF_JEQ,	[WASM_I64_NE] = BPF_JNE,
		[WASM_I64_LT_S] = BPF_JSLT, [WASM_I64_LT_U] = BPF_JLT,	[WASM_I64_GT_S] = BPF_JSGT,
		[WASM_I64_GT_U] = BPF_JGT,  [WASM_I64_LE_S] = BPF_JSLE, [WASM_I64_LE_U] = BPF_JLE,
		[WASM_I64_GE_S] = BPF_JSGE, [WASM_I64_GE_U] = BPF_JGE,
	};
	struct value b = code == WASM_I64_EQZ ? value_of(constant(0)) : pop_value(d);
	struct value a = pop_value(d);

	vec_push(d->arena, &d->stack, compare(d, codes[code], size, a, b));
}

bool decode_arithmetic(struct decoder *d, const struct wasm_instruction *instruction)
{
	enum wasm_code code = instruction->code;

	if (code == WASM_I32_CONST)
		push_operand(d, constant((u32)instruction->immediate));
	else if (code == WASM_I64_CONST)
		push_operand(d, constant(instruction->immediate));
	else if (code >= WASM_I32_EQZ && code <= WASM_I32_GE_U)
		decode_test(d, code + TO_WIDE_TEST, 4);
	else if (code >= WASM_I64_EQZ && code <= WASM_I64_GE_U)
		decode_test(d, code, 8);
	else if (code >= WASM_I32_CLZ && code <= WASM_I32_ROTR)
		push_operand(d, decode_alu(d, code + TO_WIDE_ALU, 4));
	else if (code >= WASM_I64_CLZ && code <= WASM_I64_ROTR)
		push_operand(d, decode_alu(d, code, 8));
	else if (code == WASM_I32_WRAP_I64)
		push_operand(d, narrow(d, pop_sum(d)));
	else if (code == WASM_I32_EXTEND8_S || code == WASM_I32_EXTEND16_S)
		push_operand(d, extend_sign(d, pop_sum(d), 1 << (code - WASM_I32_EXTEND8_S), 4));
	else if (code >= WASM_I64_EXTEND8_S && code <= WASM_I64_EXTEND32_S)
		push_operand(d, extend_sign(d, pop_sum(d), 1 << (code - WASM_I64_EXTEND8_S), 8));
	else if (code == WASM_I64_EXTEND_I32_S)
		push_operand(d, extend_sign(d, pop_sum(d), 4, 8));
	else
		return code == WASM_I64_EXTEND_I32_U;
	return true;
}

static struct operand pop_address(struct decoder *d, s64 offset)
{
	struct operand address = compute(d, BPF_ADD, 8, pop_sum(d), constant(offset));
	s64 least = address.variable == FRAME_MEMORY ? 0 : -HEAP_LOW_MARGIN;

	/* What is added must fit in an instruction, in a frame beside the variables' homes. */
	if (address.number < least || address.number > 8000)
		return settle(d, value_of(address));
	return address;
}

/* sign_size is 0 unless the sign is to be extended. */
static void decode_load(struct decoder *d, s64 offset, u8 size, u8 sign_size)
{
	struct operand address = pop_address(d, offset), result;
	u64 fixed;

	if (!address.variable && d->compiler->linkage->read_fixed(address.number, size, &fixed)) {
		result = constant((s64)fixed);
	} else {
		struct operation *load = add_operation(d, DO_LOAD, 1, &address);

		load->size = size;
		load->result = new_variable(d);
		result = variable(load->result);
	}
	push_operand(d, sign_size ? extend_sign(d, result, size, sign_size) : result);
}

static void decode_store(struct decoder *d, s64 offset, u8 size)
{
	struct operand both[2];

	both[1] = settle(d, pop_value(d));
	both[0] = pop_address(d, offset);
	add_operation(d, DO_STORE, 2, both)->size = size;
}

static void decode_atomic(struct decoder *d, const struct wasm_instruction *instruction)
{
	static const u8 codes[] = { BPF_ADD, BPF_ADD,  BPF_AND,	   BPF_OR,
				    BPF_XOR, BPF_XCHG, BPF_CMPXCHG };
	u32 row = (instruction->code - WASM_I32_ATOMIC_RMW_ADD) / ATOMIC_VARIANTS;
	u32 first = WASM_I32_ATOMIC_RMW_ADD + row * ATOMIC_VARIANTS;
	u8 size = instruction->code == first + 1 ? 8 : 4;
	struct operand operands[3] = { [1] = settle(d, pop_value(d)) };
	struct operation *atomic;

	if (first == WASM_I32_ATOMIC_RMW_SUB)
		operands[1] = compute(d, BPF_SUB, size, constant(0), operands[1]);
	if (codes[row] == BPF_CMPXCHG)
		operands[2] = settle(d, pop_value(d));
	operands[0] = pop_address(d, instruction->immediate);
	atomic = add_operation(d, DO_ATOMIC, 3, operands);
	atomic->code = codes[row];
	atomic->size = size;
	atomic->result = new_variable(d);
	push_operand(d, variable(atomic->result));
}

/* Atomic loads and stores become plain ones, which on x86 acquire and release. */
bool decode_access(struct decoder *d, const struct wasm_instruction *instruction)
{
	static const u8 atomic_sizes[] = { 4, 8, 1, 2, 1, 2, 4 };
	static const struct {
		u8 size, sign_size;
	} plain[] = {
		[WASM_I32_LOAD] = { 4 },	[WASM_I64_LOAD] = { 8 },
		[WASM_I32_LOAD8_S] = { 1, 4 },	[WASM_I32_LOAD8_U] = { 1 },
		[WASM_I32_LOAD16_S] = { 2, 4 }, [WASM_I32_LOAD16_U] = { 2 },
		[WASM_I64_LOAD8_S] = { 1, 8 },	[WASM_I64_LOAD8_U] = { 1 },
		[WASM_I64_LOAD16_S] = { 2, 8 }, [WASM_I64_LOAD16_U] = { 2 },
		[WASM_I64_LOAD32_S] = { 4, 8 }, [WASM_I64_LOAD32_U] = { 4 },
		[WASM_I32_STORE] = { 4 },	[WASM_I64_STORE] = { 8 },
		[WASM_I32_STORE8] = { 1 },	[WASM_I32_STORE16] = { 2 },
		[WASM_I64_STORE8] = { 1 },	[WASM_I64_STORE16] = { 2 },
		[WASM_I64_STORE32] = { 4 },
	};
	enum wasm_code code = instruction->code;
	s64 offset = instruction->immediate;

	if (code >= WASM_I32_ATOMIC_RMW_ADD)
		decode_atomic(d, instruction);
	else if (code >= WASM_I32_ATOMIC_STORE)
		decode_store(d, offset, atomic_sizes[code - WASM_I32_ATOMIC_STORE]);
	else if (code >= WASM_I32_ATOMIC_LOAD)
		decode_load(d, offset, atomic_sizes[code - WASM_I32_ATOMIC_LOAD], 0);
	else if (code >= WASM_I32_STORE && code <= WASM_I64_STORE32)
		decode_store(d, offset, plain[code].size);
	else if (code >= WASM_I32_LOAD && code <= WASM_I64_LOAD32_U)
		decode_load(d, offset, plain[code].size, plain[code].sign_size);
	else
		return false;
	return true;
}
