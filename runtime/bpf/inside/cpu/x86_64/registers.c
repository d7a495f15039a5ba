// SPDX-License-Identifier: GPL-2.0
/* The registers of a hit and of the current thread, by the numbers that DWARF gives them. */
#include "runtime/bpf/inside/registers.h"

#include "runtime/bpf/inside/tasks.h"
#include "runtime/core/cpu/x86_64/registers.h"
#include "runtime/core/stacks/stack.h"
#include "runtime/bpf/inside/waiting.h"

#define AT(name) offsetof(struct registers, name)

static u64 register_at(const struct registers *regs, u8 offset)
{
	return *(const u64 *)((const char *)regs + offset);
}

static OUT_OF_LINE s64 refuse(struct sonde_ctx *c, const char *format, s64 number)
{
	sonde_fail(c, SONDE_ERROR_FAULT, format, &(union sonde_value){ .l = number });
	return 0;
}

static OUT_OF_LINE s64 read_unusual(struct sonde_ctx *c, const struct registers *regs, s64 number)
{
	if (!regs)
		return refuse(c, NO_REGISTERS, 0);
	switch (number) {
	case DWARF_ORIG_AX:
		return (s64)regs->orig_ax;
	case DWARF_FLAGS:
		return (s64)regs->flags;
	case DWARF_CS:
		return (u16)regs->cs;
	case DWARF_SS:
		return (u16)regs->ss;
	case DWARF_FS_BASE:
		return (s64)STACK_FIELD(thread.fsbase);
	default:
		return refuse(c, "register %d cannot be read", number);
	}
}

static ALWAYS_INLINE s64 read_register(struct sonde_ctx *c, const struct registers *regs,
				       s64 number)
{
	static const u8 offsets[DWARF_IP + 1] = {
		AT(ax), AT(dx),	 AT(cx),  AT(bx),  AT(si),  AT(di),  AT(bp),  AT(sp), AT(r8),
		AT(r9), AT(r10), AT(r11), AT(r12), AT(r13), AT(r14), AT(r15), AT(ip),
	};

	if (likely(regs && (u64)number <= DWARF_IP))
		return (s64)register_at(regs, offsets[number]);
	return read_unusual(c, regs, number);
}

s64 sonde_p_register(struct sonde_ctx *c, s64 number)
{
	return read_register(c, c->regs, number);
}

bool read_user_registers(struct registers *regs)
{
	return !(STACK_FIELD(flags) & (PF_KTHREAD | PF_IO_WORKER)) &&
	       !bpf_read_kernel(regs, sizeof(*regs),
				visited_task() ? visited_user_registers() : bpf_user_registers());
}

s64 sonde_p_user_register(struct sonde_ctx *c, s64 number)
{
	struct registers regs;

	/* An NMI keeps them on a stack of its own. */
	if (sonde_p_user_mode(c))
		return read_register(c, c->regs, number);
	if (!read_user_registers(&regs))
		return refuse(c, "a kernel thread has no user-mode registers", 0);
	return read_register(c, &regs, number);
}

s64 sonde_p_has_registers(struct sonde_ctx *c)
{
	return !!c->regs;
}

s64 sonde_p_user_mode(struct sonde_ctx *c)
{
	return c->regs && in_user_mode(c->regs);
}

s64 sonde_p_argument(struct sonde_ctx *c, s64 n)
{
	static const u8 of_function[] = { AT(di), AT(si), AT(dx), AT(cx), AT(r8), AT(r9) };
	static const u8 of_system_call[] = { AT(di), AT(si), AT(dx), AT(r10), AT(r8), AT(r9) };
	static const u8 of_32_bit_call[] = { AT(bx), AT(cx), AT(dx), AT(si), AT(di), AT(bp) };
	const struct registers *regs = c->regs;
	bool is_system_call = regs && in_user_mode(regs) && (s64)regs->orig_ax >= 0;

	if (!regs)
		return refuse(c, NO_REGISTERS, 0);
	if (n < 1 || (n > REGISTER_ARGUMENTS && is_system_call))
		return refuse(c, "there is no argument %d", n);
	if (!sonde_has_arguments(c))
		return 0;
	/* The rest lie above the return address. */
	if (n > REGISTER_ARGUMENTS)
		return sonde_p_read(c, (s64)regs->sp + (n - REGISTER_ARGUMENTS) * 8, 8);
	if (!is_system_call)
		return (s64)register_at(regs, of_function[n - 1]);
	return (s64)register_at(regs,
				(in_compat_syscall() ? of_32_bit_call : of_system_call)[n - 1]);
}
