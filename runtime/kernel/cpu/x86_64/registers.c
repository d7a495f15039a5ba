// SPDX-License-Identifier: GPL-2.0
/* The registers of a hit and of the current thread, by the numbers that DWARF gives them. */
#include <linux/compat.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>
#include <asm/fpu/types.h>
#include <asm/fsgsbase.h>

#include "runtime/core/core.h"
#include "runtime/core/cpu/x86_64/registers.h"
#include "runtime/core/stacks/stack.h"
#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/sources/waiting.h"

#define AT(name) offsetof(struct pt_regs, name)

static const u8 offsets[DWARF_IP + 1] = {
	AT(ax), AT(dx),	 AT(cx),  AT(bx),  AT(si),  AT(di),  AT(bp),  AT(sp), AT(r8),
	AT(r9), AT(r10), AT(r11), AT(r12), AT(r13), AT(r14), AT(r15), AT(ip),
};

static unsigned long *slot(struct pt_regs *regs, s64 number)
{
	return (void *)regs + offsets[number];
}

static s64 refuse(struct sonde_ctx *c, const char *format, s64 number)
{
	const union sonde_value value = { .l = number };

	sonde_fail(c, SONDE_ERROR_FAULT, format, &value);
	return 0;
}

#define XMM_CASE(n)                                                 \
	case n:                                                     \
		asm volatile("movq %%xmm" #n ", %0" : "=r"(value)); \
		break;

static u64 live_xmm(unsigned int index)
{
	u64 value = 0;

	switch (index) {
		/* clang-format off */
	XMM_CASE(0) XMM_CASE(1) XMM_CASE(2) XMM_CASE(3) XMM_CASE(4) XMM_CASE(5) XMM_CASE(6)
	XMM_CASE(7) XMM_CASE(8) XMM_CASE(9) XMM_CASE(10) XMM_CASE(11) XMM_CASE(12) XMM_CASE(13)
	XMM_CASE(14) XMM_CASE(15)
		/* clang-format on */
	}
	return value;
}

/* A thread's own values stay in the CPU until it is switched out or the kernel needs the room. */
static u64 user_xmm(unsigned int index)
{
	const struct xregs_state *saved = &compat_task_fpu(current)->fpstate->regs.xsave;

	if (!test_thread_flag(TIF_NEED_FPU_LOAD))
		return live_xmm(index);
	if (boot_cpu_has(X86_FEATURE_XSAVE) && !(saved->header.xfeatures & XFEATURE_MASK_SSE))
		return 0;
	return ((const u64 *)saved->i387.xmm_space)[2 * index];
}

static noinline s64 read_unusual(struct sonde_ctx *c, struct pt_regs *regs, s64 number)
{
	if (!regs)
		return refuse(c, NO_REGISTERS, 0);
	switch (number) {
	case DWARF_ORIG_AX:
		return regs->orig_ax;
	case DWARF_FLAGS:
		return regs->flags;
	case DWARF_CS:
		return (u16)regs->cs;
	case DWARF_SS:
		return (u16)regs->ss;
	case DWARF_FS_BASE:
		return stack_task() == current ? x86_fsbase_read_cpu() :
						 stack_task()->thread.fsbase;
	case DWARF_XMM0 ... DWARF_XMM15:
		/* Elsewhere, the hit may be in the middle of saving them. */
		if (c->regs == regs && user_mode(regs))
			return user_xmm(number - DWARF_XMM0);
		return refuse(c, "xmm%d can be read only in user code", number - DWARF_XMM0);
	default:
		return refuse(c, "register %d cannot be read", number);
	}
}

static __always_inline s64 read_register(struct sonde_ctx *c, struct pt_regs *regs, s64 number)
{
	if (likely(regs && (u64)number <= DWARF_IP))
		return *slot(regs, number);
	return read_unusual(c, regs, number);
}

s64 sonde_p_register(struct sonde_ctx *c, s64 number)
{
	return read_register(c, c->regs, number);
}

s64 sonde_p_user_register(struct sonde_ctx *c, s64 number)
{
	struct pt_regs *regs = c->regs;

	/* An NMI keeps them on a stack of its own. */
	if (regs && user_mode(regs))
		return read_register(c, regs, number);
	if (stack_task()->flags & (PF_KTHREAD | PF_IO_WORKER))
		return refuse(c, "a kernel thread has no user-mode registers", 0);
	return read_register(c, task_pt_regs(stack_task()), number);
}

void sonde_p_set_register(struct sonde_ctx *c, s64 number, s64 value)
{
	struct pt_regs *regs = c->regs;

	if (!regs)
		refuse(c, NO_REGISTERS, 0);
	else if ((u64)number >= DWARF_IP || (number == DWARF_SP && !user_mode(regs)))
		refuse(c, "register %d cannot be changed", number);
	else
		*slot(regs, number) = value;
}

s64 sonde_p_has_registers(struct sonde_ctx *c)
{
	return !!c->regs;
}

s64 sonde_p_user_mode(struct sonde_ctx *c)
{
	return c->regs && user_mode(c->regs);
}

static bool is_system_call(struct pt_regs *regs)
{
	return user_mode(regs) && (long)regs->orig_ax >= 0;
}

static bool has_argument(struct sonde_ctx *c, s64 n)
{
	if (!c->regs)
		refuse(c, NO_REGISTERS, 0);
	else if (n < 1 || (n > REGISTER_ARGUMENTS && is_system_call(c->regs)))
		refuse(c, "there is no argument %d", n);
	else
		return sonde_has_arguments(c);
	return false;
}

static unsigned long *argument_slot(struct pt_regs *regs, s64 n)
{
	static const u8 of_function[] = { AT(di), AT(si), AT(dx), AT(cx), AT(r8), AT(r9) };
	static const u8 of_system_call[] = { AT(di), AT(si), AT(dx), AT(r10), AT(r8), AT(r9) };
	static const u8 of_32_bit_call[] = { AT(bx), AT(cx), AT(dx), AT(si), AT(di), AT(bp) };

	if (!is_system_call(regs))
		return (void *)regs + of_function[n - 1];
	return (void *)regs + (in_ia32_syscall() ? of_32_bit_call : of_system_call)[n - 1];
}

/* The rest lie above the return address. */
static unsigned long argument_address(const struct pt_regs *regs, s64 n)
{
	return regs->sp + (n - REGISTER_ARGUMENTS) * sizeof(long);
}

s64 sonde_p_argument(struct sonde_ctx *c, s64 n)
{
	if (!has_argument(c, n))
		return 0;
	if (n <= REGISTER_ARGUMENTS)
		return *argument_slot(c->regs, n);
	if (user_mode(c->regs))
		return sonde_p_uread(c, argument_address(c->regs, n), sizeof(long));
	return sonde_p_kread(c, argument_address(c->regs, n), sizeof(long));
}

void sonde_p_set_argument(struct sonde_ctx *c, s64 n, s64 value)
{
	if (!has_argument(c, n))
		return;
	if (n <= REGISTER_ARGUMENTS)
		*argument_slot(c->regs, n) = value;
	else if (user_mode(c->regs))
		sonde_p_uwrite(c, argument_address(c->regs, n), sizeof(long), value);
	else
		sonde_p_kwrite(c, argument_address(c->regs, n), sizeof(long), value);
}
