// SPDX-License-Identifier: GPL-2.0
#include <linux/percpu.h>
#include <asm/ibt.h>
#include <asm/nops.h>
#include <asm/text-patching.h>
#include <asm/unwind.h>

#include "runtime/kernel/cpu/code.h"

static DEFINE_PER_CPU(unsigned long, irq_stack_end);

/*
 * Only the unwinder tells a module where the interrupt and exception stacks are. Asking it is slow,
 * so the answer is kept for the one that is busy.
 */
unsigned long cpu_interrupt_stack_end(unsigned long sp)
{
	unsigned long end = __this_cpu_read(irq_stack_end);
	struct unwind_state state;

	if (sp - end < IRQ_STACK_SIZE)
		return end;
	unwind_start(&state, current, NULL, (unsigned long *)sp);
	if (!on_stack(&state.stack_info, (void *)sp, 1))
		return 0;
	end = (unsigned long)state.stack_info.begin;
	if (state.stack_info.type == STACK_TYPE_IRQ)
		__this_cpu_write(irq_stack_end, end);
	return end;
}

/* Where no pointer leads to a function, the kernel puts a no-op of its own choice over endbr64. */
static bool is_landing_pad(u32 code)
{
#ifdef CONFIG_X86_KERNEL_IBT
	return code == gen_endbr() || code == gen_endbr_poison();
#else
	return false;
#endif
}

unsigned long cpu_ftrace_call(unsigned long function)
{
	static const u8 nop[] = { BYTES_NOP5 };
	u8 code[sizeof(nop)];
	u32 first;

	if (get_kernel_nofault(first, (u32 *)function))
		return 0;
	if (is_landing_pad(first))
		function += sizeof(first);
	if (copy_from_kernel_nofault(code, (void *)function, sizeof(code)))
		return 0;
	/* Another tracer may have made it a call or a jump, or be doing so. */
	if (code[0] == CALL_INSN_OPCODE || code[0] == JMP32_INSN_OPCODE ||
	    code[0] == CPU_BREAKPOINT || !memcmp(code, nop, sizeof(nop)))
		return function;
	return 0;
}

#define PREAMBLE_SIZE (IS_ENABLED(CONFIG_FUNCTION_ALIGNMENT_64B) ? 64 : 16)
#define MAX_CALLER 512

/* Opcodes that load or subtract a 32-bit number. */
static bool takes_number(u8 opcode)
{
	return (opcode & ~7) == 0xb8 || opcode == 0x2d || opcode == 0xea;
}

static bool mentions(const u8 *caller, u32 hash)
{
	u32 number;

	for (int i = 0; i < MAX_CALLER && !get_kernel_nofault(number, (u32 *)(caller + i)); i++)
		if (number == hash || number == -hash)
			return true;
	return false;
}

/*
 * The hash of a type stands in the instructions before a function, and in those before a call.
 * Where exactly depends on the compiler, on the kernel, and on the scheme that it chose at boot.
 */
bool cpu_may_call(const void *caller, const void *function)
{
	u8 preamble[PREAMBLE_SIZE];
	u32 hash;

	if (!function ||
	    copy_from_kernel_nofault(preamble, function - PREAMBLE_SIZE, PREAMBLE_SIZE))
		return false;
	for (size_t i = 1; i + sizeof(hash) <= PREAMBLE_SIZE; i++) {
		memcpy(&hash, preamble + i, sizeof(hash));
		if (takes_number(preamble[i - 1]) && hash && mentions(caller, hash))
			return true;
	}
	return false;
}
