/* SPDX-License-Identifier: GPL-2.0 */
/* System calls by number and by name. "Compat" calls are those of 32-bit programs. */
#ifndef SONDE_CORE_EVENTS_SYSCALL_TABLE_H
#define SONDE_CORE_EVENTS_SYSCALL_TABLE_H

#include "runtime/abi/syscall.h"
#include "runtime/abi/types.h"

#define SONDE_SYSCALL_NUMBERS 512

struct sonde_syscall_row {
	char name[25];
	u8 result; /* enum sonde_syscall_format, as are these: */
	u8 formats[SONDE_SYSCALL_ARGS];
};

extern const struct sonde_syscall_row sonde_syscalls[SONDE_N_SYSCALLS];
extern const u16 sonde_syscall_rows[2][SONDE_SYSCALL_NUMBERS];

static inline enum sonde_syscall sonde_syscall_find(u64 number, bool compat)
{
	if (number >= SONDE_SYSCALL_NUMBERS)
		return SONDE_SYSCALL_unknown;
	return sonde_syscall_rows[compat][number];
}

void sonde_syscall_name(struct sonde_ctx *c, char *out, enum sonde_syscall row);

#endif
