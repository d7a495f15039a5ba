/* SPDX-License-Identifier: GPL-2.0 */
/* The current thread's system call. Its registers are read one by one, as they are asked for. */
#ifndef SONDE_BPF_INSIDE_SYSCALLS_SYSCALL_H
#define SONDE_BPF_INSIDE_SYSCALLS_SYSCALL_H

#include "runtime/bpf/common/syscalls.h"
#include "runtime/bpf/inside/registers.h"

#include "port_syscall.h"

/* What sys_enter and sys_exit leave in a context's words. */
enum {
	WORD_REGISTERS,
	WORD_NUMBER,
	WORD_RESULT = WORD_NUMBER,
};

/* The hooks may be on events of perf's there, which have only the second word. */
static ALWAYS_INLINE u64 syscall_registers(const struct context *context)
{
	return HAS(tracepoint_ext, faultable) ? bpf_user_registers() :
						context->words[WORD_REGISTERS];
}

/* Returns what a hit's c->regs is to be: a copy, if the script could look at it. */
static ALWAYS_INLINE struct registers *copy_syscall_registers(struct context *context,
							      struct registers *copy)
{
	if (!SETTING(uses_registers))
		return NULL;
	bpf_read_kernel(copy, sizeof(*copy), syscall_registers(context));
	return copy;
}

#endif
