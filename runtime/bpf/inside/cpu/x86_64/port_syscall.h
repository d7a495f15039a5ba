/* SPDX-License-Identifier: GPL-2.0 */
/* The x86-64 side of runtime/bpf/inside/syscalls/syscall.h, which alone may include this. */
#ifndef SONDE_BPF_INSIDE_PORT_SYSCALL_H
#define SONDE_BPF_INSIDE_PORT_SYSCALL_H

#define NO_SUCH_CALL (-38)

#define USER_REGISTER(name) bpf_user_register(offsetof(struct registers, name))

static ALWAYS_INLINE s64 cpu_syscall_number(void)
{
	return (s32)USER_REGISTER(orig_ax);
}

static ALWAYS_INLINE s64 cpu_syscall_result(void)
{
	return (s64)USER_REGISTER(ax);
}

/* A return from a signal handler wipes out its own number. */
static ALWAYS_INLINE bool cpu_returns_from_signal(s64 number, s64 result)
{
	return number == -1 && result != NO_SUCH_CALL;
}

/* The 32-bit clone takes its last two the other way round. */
static ALWAYS_INLINE u32 cpu_syscall_order(enum sonde_syscall row, bool compat, u32 slot)
{
	return compat && row == SONDE_SYSCALL_clone && (slot == 3 || slot == 4) ? 7 - slot : slot;
}

static ALWAYS_INLINE u64 cpu_syscall_slot(bool compat, u32 slot)
{
	switch (slot) {
	case 0:
		return compat ? USER_REGISTER(bx) : USER_REGISTER(di);
	case 1:
		return compat ? USER_REGISTER(cx) : USER_REGISTER(si);
	case 2:
		return USER_REGISTER(dx);
	case 3:
		return compat ? USER_REGISTER(si) : USER_REGISTER(r10);
	case 4:
		return compat ? USER_REGISTER(di) : USER_REGISTER(r8);
	case 5:
		return compat ? USER_REGISTER(bp) : USER_REGISTER(r9);
	default:
		return 0;
	}
}

#endif
