// SPDX-License-Identifier: GPL-2.0
#include <asm/prctl.h>
#include <asm/unistd.h>

#include "runtime/core/registers_x86_64.h"
#include "runtime/core/stack.h"
#include "runtime/user/inside/inside.h"

#define CHECK_OFFSET(field, offset) \
	_Static_assert(offsetof(struct thread, field) == (offset), "the assembly misplaces " #field)

CHECK_OFFSET(self, THREAD_SELF);
CHECK_OFFSET(tracer, THREAD_TRACER);
CHECK_OFFSET(clock, THREAD_CLOCK);
CHECK_OFFSET(remote, THREAD_REMOTE);
CHECK_OFFSET(busy, THREAD_BUSY);
CHECK_OFFSET(held, THREAD_HELD);
CHECK_OFFSET(held_mask, THREAD_HELD_MASK);
CHECK_OFFSET(frame, THREAD_FRAME);
CHECK_OFFSET(clock_frame, THREAD_CLOCK_FRAME);
CHECK_OFFSET(resume, THREAD_RESUME);
CHECK_OFFSET(registers, THREAD_REGISTER(0));

#define OVERFLOW_BIT 11
#define INTERRUPT_FLAG 0x200

s64 sonde_p_cycles(struct sonde_ctx *c)
{
	(void)c;
	return (s64)cpu_cycles();
}

/* The program's values are still in them. */
#define XMM(n)                                                           \
	case DWARF_XMM0 + (n):                                           \
		__asm__ volatile("movq %%xmm" #n ", %0" : "=r"(*value)); \
		return true;

/* NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes it */
bool other_register(const struct thread *thread, s64 number, u64 *value)
{
	if (thread->remote)
		return false;
	switch (number) {
		/* clang-format off */
	XMM(0) XMM(1) XMM(2) XMM(3) XMM(4) XMM(5) XMM(6) XMM(7)
	XMM(8) XMM(9) XMM(10) XMM(11) XMM(12) XMM(13) XMM(14) XMM(15)
			/* clang-format on */
			case DWARF_FLAGS
		    : *value = (u8)(thread->frame->flags >> 8) | INTERRUPT_FLAG |
			       (thread->frame->flags & 1) << OVERFLOW_BIT;
		return true;
	case DWARF_ORIG_AX:
		*value = -1;
		return true;
	case DWARF_CS:
		__asm__("mov %%cs, %0" : "=r"(*value));
		return true;
	case DWARF_SS:
		__asm__("mov %%ss, %0" : "=r"(*value));
		return true;
	case DWARF_FS_BASE:
		return !sonde_inside_syscall(__NR_arch_prctl, ARCH_GET_FS, (long)value, 0, 0, 0);
	default:
		return false;
	}
}

static const u8 argument_registers[REGISTER_ARGUMENTS] = { 5, 4, 1, 2, 8, 9 };

static bool has_argument(struct sonde_ctx *c, s64 n)
{
	if (!c->regs || n < 1)
		sonde_fail(c, SONDE_ERROR_FAULT, c->regs ? "there is no argument %d" : NO_REGISTERS,
			   &(union sonde_value){ .l = n });
	return !c->error && sonde_has_arguments(c);
}

/* The rest lie above the return address. */
static s64 argument_address(struct sonde_ctx *c, s64 n)
{
	return (s64)(sonde_p_register(c, DWARF_SP) + (n - REGISTER_ARGUMENTS) * sizeof(u64));
}

s64 sonde_p_argument(struct sonde_ctx *c, s64 n)
{
	if (!has_argument(c, n))
		return 0;
	if (n <= REGISTER_ARGUMENTS)
		return sonde_p_register(c, argument_registers[n - 1]);
	return sonde_p_uread(c, argument_address(c, n), sizeof(u64));
}

void sonde_p_set_argument(struct sonde_ctx *c, s64 n, s64 value)
{
	if (!has_argument(c, n))
		return;
	if (n <= REGISTER_ARGUMENTS)
		sonde_p_set_register(c, argument_registers[n - 1], value);
	else
		sonde_p_uwrite(c, argument_address(c, n), sizeof(u64), value);
}
