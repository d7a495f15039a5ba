/* SPDX-License-Identifier: GPL-2.0 */
/* The x86-64 side of runtime/bpf/inside/registers.h, which alone may include this. */
#ifndef SONDE_BPF_INSIDE_PORT_REGISTERS_H
#define SONDE_BPF_INSIDE_PORT_REGISTERS_H

/* As the kernel has them. */
struct registers {
	u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	u64 orig_ax, ip, cs, flags, sp, ss;
};

#define USER_CS 0x33
#define TS_COMPAT 2

static inline bool in_user_mode(const struct registers *regs)
{
	return regs->cs & 3;
}

/* It is the way into the kernel that counts: a 64-bit program can use `int $0x80`. */
static inline bool in_compat_syscall(void)
{
	return CURRENT(thread_info.status) & TS_COMPAT;
}

#endif
