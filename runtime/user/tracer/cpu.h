/* SPDX-License-Identifier: GPL-2.0 */
/* The registers of a stopped task. */
#ifndef SONDE_USER_TRACER_CPU_H
#define SONDE_USER_TRACER_CPU_H

#include <sys/user.h>

#include "runtime/user/tracer/tracer.h"

struct registers {
	struct user_regs_struct all;
};

bool registers_get(const struct task *task, struct registers *registers);
bool registers_set(const struct task *task, const struct registers *registers);

u64 *registers_pc(struct registers *registers);
u64 *registers_sp(struct registers *registers);
/* Where this_thread() looks. */
u64 *registers_thread(struct registers *registers);
/* In the order of struct thread's. */
void registers_export(const struct registers *registers, u64 *to);
/* What a perf event's samples are to hold. The function exports those, and returns their end. */
extern const u64 registers_sample_mask;
const u64 *registers_from_sample(const u64 *sample, u64 *to);
/* False in a 32-bit program. */
bool registers_are_native(const struct registers *registers);

/* The number of the system call that it is in, or -1; and that call's first argument. */
long registers_syscall(const struct registers *registers, u64 *first);
long registers_result(const struct registers *registers);
void registers_set_result(struct registers *registers, long result);
/* Makes the next instruction a system call. Returns the address after it, or 0 if it cannot. */
u64 registers_call(struct registers *registers, u64 vdso, long number, const u64 args[6]);

/* Becomes the thread that had these registers. */
__noreturn void registers_assume(const struct registers *registers);

#endif
