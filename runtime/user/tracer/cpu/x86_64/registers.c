// SPDX-License-Identifier: GPL-2.0
#include <asm/hwcap2.h>
#include <asm/perf_regs.h>
#include <linux/audit.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>

#include "lib/file.h"
#include "runtime/user/tracer/cpu.h"
#include "runtime/user/tracer/cpu/x86_64/decode.h"

#define USER_CS 0x33

const u32 cpu_audit_arch = AUDIT_ARCH_X86_64;

bool registers_get(const struct task *task, struct registers *registers)
{
	return !task_ptrace(task, PTRACE_GETREGS, NULL, (u64)&registers->all);
}

bool registers_set(const struct task *task, const struct registers *registers)
{
	return !task_ptrace(task, PTRACE_SETREGS, NULL, (u64)&registers->all);
}

u64 *registers_pc(struct registers *registers)
{
	return &registers->all.rip;
}

u64 *registers_sp(struct registers *registers)
{
	return &registers->all.rsp;
}

u64 *registers_thread_pointer(struct registers *registers)
{
	return &registers->all.fs_base;
}

void registers_export(const struct registers *registers, u64 *to)
{
	const struct user_regs_struct *r = &registers->all;
	const u64 values[N_REGISTERS] = { r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
					  r->rbp, r->rsp, r->r8,  r->r9,  r->r10, r->r11,
					  r->r12, r->r13, r->r14, r->r15, r->rip };

	memcpy(to, values, sizeof(values));
}

const u64 registers_sample_mask = ((2 << PERF_REG_X86_IP) - 1) | 0xff << PERF_REG_X86_R8;

const u64 *registers_from_sample(const u64 *sample, u64 *to)
{
	static const u8 numbers[N_REGISTERS] = { 0, 3, 2,  1,  4,  5,  6,  7, 16,
						 8, 9, 10, 11, 12, 13, 14, 15 };

	for (int i = 0; i < N_REGISTERS; i++)
		to[numbers[i]] = *sample++;
	return sample;
}

bool registers_are_native(const struct registers *registers)
{
	return registers->all.cs == USER_CS;
}

long registers_syscall(const struct registers *registers)
{
	return (long)registers->all.orig_rax;
}

long registers_next_syscall(const struct registers *registers, const u8 code[2])
{
	return memcmp(code, SYSCALL_INSTRUCTION, SYSCALL_SIZE) ? -1 : (int)registers->all.rax;
}

u64 *registers_argument(struct registers *registers, u32 index)
{
	struct user_regs_struct *r = &registers->all;

	return (u64 *[]){ &r->rdi, &r->rsi, &r->rdx, &r->r10, &r->r8, &r->r9 }[index];
}

static bool names(const ZydisDecodedOperand *operand, ZydisRegister whole)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return operand->mem.base == whole || operand->mem.index == whole;
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) ==
		       whole;
}

/* No function has to preserve it, so it is dead at a call or a return. Errors may branch off. */
bool registers_need_argument(const struct task *task, const struct registers *registers, u32 index)
{
	static const ZydisRegister arguments[] = { ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RSI,
						   ZYDIS_REGISTER_RDX, ZYDIS_REGISTER_R10,
						   ZYDIS_REGISTER_R8,  ZYDIS_REGISTER_R9 };
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;
	u8 code[96];

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!memory_read(task->memory, registers->all.rip, code, sizeof(code)))
		return true;
	for (size_t at = 0; ZYAN_SUCCESS(ZydisDecoderDecodeFull(
		     &decoder, code + at, sizeof(code) - at, &instruction, operands));
	     at += instruction.length) {
		for (u32 i = 0; i < instruction.operand_count; i++)
			if (names(&operands[i], arguments[index]))
				return true;
		if (instruction.meta.category == ZYDIS_CATEGORY_RET ||
		    instruction.meta.category == ZYDIS_CATEGORY_CALL)
			return false;
		if (instruction.meta.category == ZYDIS_CATEGORY_UNCOND_BR ||
		    (is_direct_branch(&instruction) && instruction.raw.imm[0].value.s < 0))
			break;
	}
	return true;
}

long registers_result(const struct registers *registers)
{
	return (long)registers->all.rax;
}

void registers_set_result(struct registers *registers, long result)
{
	registers->all.rax = result;
}

/* The flags follow it, and then the segments. */
bool cpu_is_signal_pc(const u64 words[SIGNAL_PC_WORDS])
{
	return (words[1] & ~0x3f7fd5ULL) == 2 && (u16)words[2] == USER_CS;
}

bool cpu_can_read_thread_pointer(void)
{
	return getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
}

bool cpu_has_shadow_stacks(void)
{
	STRBUF(text);

	return !file_read("/proc/cpuinfo", &text, 64 * MIB) &&
	       strstr(strbuf_str(&text), " user_shstk");
}
