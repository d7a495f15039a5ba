/* SPDX-License-Identifier: GPL-2.0 */
/* The x86-64 side of runtime/kernel/cpu/syscall.h. */
#ifndef SONDE_KERNEL_CPU_X86_64_PORT_SYSCALL_H
#define SONDE_KERNEL_CPU_X86_64_PORT_SYSCALL_H

#include <linux/compat.h>
#include <linux/ptrace.h>
#include <asm/unistd.h>

#include "runtime/syscalls/call.h"

/* It is the way into the kernel that counts: a 64-bit program can use `int $0x80`. */
static __always_inline bool cpu_syscall_is_compat(void)
{
	return in_ia32_syscall();
}

/* A return from a signal handler wipes out its own number. */
static __always_inline long cpu_finished_syscall(const struct pt_regs *regs, bool compat)
{
	int number = regs->orig_ax;

	if (unlikely(number == -1) && (long)regs->ax != -ENOSYS)
		return syscall_number_of(SONDE_SYSCALL_rt_sigreturn, compat);
	return number;
}

static inline unsigned long *cpu_syscall_slot(struct pt_regs *regs, enum sonde_syscall row,
					      bool compat, unsigned int slot)
{
#define AT(name) offsetof(struct pt_regs, name)
	static const u8 offsets[2][SONDE_SYSCALL_ARGS] = {
		{ AT(di), AT(si), AT(dx), AT(r10), AT(r8), AT(r9) },
		{ AT(bx), AT(cx), AT(dx), AT(si), AT(di), AT(bp) },
	};
#undef AT

	/* The 32-bit clone takes its last two the other way round. */
	if (compat && row == SONDE_SYSCALL_clone && (slot == 3 || slot == 4))
		slot = 7 - slot;
	return (void *)regs + offsets[compat][slot];
}

#endif
