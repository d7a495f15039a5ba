/* SPDX-License-Identifier: GPL-2.0 */
/* The system call that a handler is looking at, in a module or in BPF. */
#ifndef SONDE_SYSCALLS_CALL_H
#define SONDE_SYSCALLS_CALL_H

#include "runtime/core/core.h"
#include "runtime/core/events/syscall_table.h"

#define SYSCALL_MAX_ERRNO 4095

struct syscall_hit {
	void *regs; /* the kernel's struct pt_regs */
	long number;
	enum sonde_syscall row;
	bool compat;
	bool returned;
};

/* Each runtime has this. It fails the handler, and returns NULL, if that is on no system call. */
const struct syscall_hit *host_syscall(struct sonde_ctx *c);

static inline const struct syscall_hit *syscall_refuse(struct sonde_ctx *c)
{
	sonde_fail(c, SONDE_ERROR_VALUE, "this probe is not on a system call", NULL);
	return NULL;
}

/* Fails the handler if no call can have it. */
static inline bool syscall_has_argument(struct sonde_ctx *c, s64 index)
{
	if (sonde_unlikely((u64)index >= SONDE_SYSCALL_ARGS))
		sonde_fail(c, SONDE_ERROR_VALUE, "a system call has six arguments at most", NULL);
	return (u64)index < SONDE_SYSCALL_ARGS;
}

/* Returns -1 if such programs have no such call. */
static inline long syscall_number_of(enum sonde_syscall row, bool compat)
{
	for (long number = 0; number < SONDE_SYSCALL_NUMBERS; number++)
		if (sonde_syscall_find(number, compat) == row)
			return number;
	return -1;
}

enum syscall_width {
	WIDTH_ULONG,
	WIDTH_LONG,
	WIDTH_UINT,
	WIDTH_INT,
	WIDTH_USHORT,
	WIDTH_INT64, /* takes two registers in a 32-bit program */
};

extern const u8 syscall_widths[SONDE_N_SYSCALL_FORMATS];

/* Drops the bits that the kernel would not look at, and extends the sign. */
static inline s64 syscall_narrow(u64 value, enum sonde_syscall_format format, bool compat)
{
	switch (syscall_widths[format]) {
	case WIDTH_ULONG:
		return compat ? (u32)value : value;
	case WIDTH_LONG:
		return compat ? (s32)value : (s64)value;
	case WIDTH_UINT:
		return (u32)value;
	case WIDTH_INT:
		return (s32)value;
	case WIDTH_USHORT:
		return (u16)value;
	default:
		return value;
	}
}

static inline bool syscall_takes_two_slots(const struct syscall_hit *hit, u32 index)
{
	return hit->compat &&
	       syscall_widths[sonde_syscalls[hit->row].formats[index]] == WIDTH_INT64;
}

/* Which of the six registers has an argument or, if high, its upper half; beyond them if none. */
static inline u32 syscall_slot(const struct syscall_hit *hit, u32 index, bool high)
{
	u32 slot = index + high;

	if (high && !syscall_takes_two_slots(hit, index))
		return SONDE_SYSCALL_ARGS;
	for (u32 i = 0; hit->compat && i < index; i++)
		slot += syscall_takes_two_slots(hit, i);
	return slot;
}

static inline bool syscall_is_error(s64 result)
{
	return (u64)result >= (u64)-SYSCALL_MAX_ERRNO;
}

static inline s64 syscall_widen_result(s64 value, bool compat)
{
	return compat && syscall_is_error((s32)value) ? (s32)value : value;
}

#endif
