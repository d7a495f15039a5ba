// SPDX-License-Identifier: GPL-2.0
/* Calls of the kernel's helpers, and of ours, which use pointers that the verifier knows. */
#include "runtime/bpf/compiler/registers.h"

/* The verifier allows no arithmetic on a pointer, but forgets what has gone through the heap. */
static void make_number(struct assembly *a, u8 reg)
{
	asm_store(a, 8, FRAME_REGISTER, offsetof(struct frame, result), reg);
	asm_load(a, 8, reg, FRAME_REGISTER, offsetof(struct frame, result));
}

/* Of what r0 points to. The operands are an offset and a size. */
static void load_field(struct assembly *a, const struct operand *operands)
{
	asm_load(a, (u8)operands[1].number, BPF_REG_0, BPF_REG_0, (s32)operands[0].number);
	if (operands[1].number == 8)
		make_number(a, BPF_REG_0);
}

static void call_own(struct allocator *r, const struct operation *call)
{
	const struct operand *operands = call->operands;
	struct assembly *a = r->a;

	pass_arguments(r, call, BPF_REG_1,
		       strpbrk(call->helper->arguments, "nb") ? call->n_operands : 0);
	switch (call->helper->kind) {
	case HELPER_TASK_FIELD:
		asm_helper(a, BPF_FUNC_get_current_task_btf);
		load_field(a, operands);
		break;
	case HELPER_USER_REGISTERS:
	case HELPER_USER_REGISTER:
		asm_helper(a, BPF_FUNC_get_current_task_btf);
		asm_move(a, BPF_REG_1, BPF_REG_0);
		asm_helper(a, BPF_FUNC_task_pt_regs);
		if (call->n_operands)
			asm_load(a, 8, BPF_REG_0, BPF_REG_0, (s32)operands[0].number);
		else
			make_number(a, BPF_REG_0);
		break;
	case HELPER_KERNEL_ADDRESS:
		asm_confine_argument(a, BPF_REG_1, 'b');
		asm_move(a, BPF_REG_0, BPF_REG_1);
		make_number(a, BPF_REG_0);
		break;
	case HELPER_THIS_CPU:
		asm_variable_address(a, BPF_REG_1, (u32)operands[0].number);
		asm_helper(a, BPF_FUNC_this_cpu_ptr);
		load_field(a, operands + 1);
		break;
	default:
		asm_variable_address(a, BPF_REG_1, (u32)operands[0].number);
		asm_helper(a, BPF_FUNC_per_cpu_ptr);
		make_number(a, BPF_REG_0);
		if (call->helper->kind == HELPER_PER_CPU)
			break;
		asm_variable_address(a, BPF_REG_1, (u32)operands[0].number);
		make_number(a, BPF_REG_1);
		asm_alu(a, BPF_SUB, 8, BPF_REG_0, BPF_REG_1);
	}
}

void lower_helper(struct allocator *r, const struct operation *call)
{
	const char *letters = call->helper->arguments;

	for (u32 i = 0; i < call->n_operands; i++)
		if (strchr("fmk", letters[i]) && call->operands[i].variable)
			compiler_fail(r->a->compiler,
				      "the runtime gives a helper a variable for a constant");
	if (call->helper->kind != HELPER_OF_KERNEL) {
		call_own(r, call);
		return;
	}
	pass_arguments(r, call, BPF_REG_1, call->n_operands);
	for (u32 i = 0; i < call->n_operands; i++) {
		if (letters[i] == 'f')
			asm_text_address(r->a, BPF_REG_1 + i, call->operands[i].number);
		else if (letters[i] == 'm')
			asm_map(r->a, BPF_REG_1 + i, (int)call->operands[i].number);
		else
			asm_confine_argument(r->a, BPF_REG_1 + i, letters[i]);
	}
	asm_helper(r->a, call->helper->id);
}
