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
u64 *registers_thread_pointer(struct registers *registers);
/* In the order of struct thread's. */
void registers_export(const struct registers *registers, u64 *to);
/* What a perf event's samples are to hold. The function exports those, and returns their end. */
extern const u64 registers_sample_mask;
const u64 *registers_from_sample(const u64 *sample, u64 *to);
/* False in a 32-bit program. */
bool registers_are_native(const struct registers *registers);

/* The number of the system call that it is in, or -1. */
long registers_syscall(const struct registers *registers);
/* The same if its next instruction, whose bytes these are, makes one. */
long registers_next_syscall(const struct registers *registers, const u8 code[2]);
u64 *registers_argument(struct registers *registers, u32 index);
/* Whether the code that goes on after the call may still want that register. */
bool registers_need_argument(const struct task *task, const struct registers *registers, u32 index);
long registers_result(const struct registers *registers);
void registers_set_result(struct registers *registers, long result);

/*
 * Makes the task's next instruction a system call. Returns the address after it, or 0 if it cannot.
 * Left to itself after that, the task gets back these registers and this signal mask.
 */
u64 injection_start(const struct task *task, struct registers *registers, u64 mask, long number,
		    const u64 args[6]);
void injection_end(const struct task *task);

/*
 * How far the frame pointer lies above the stack pointer, at an offset in a function's code; or -1
 * if that is not always the same.
 */
s64 frame_size(const u8 *code, u32 size, u32 offset);

/* Whether these words of a stack are where a signal's frame has the address to go back to. */
#define SIGNAL_PC_WORDS 3
bool cpu_is_signal_pc(const u64 words[SIGNAL_PC_WORDS]);
bool cpu_can_read_thread_pointer(void);
bool cpu_has_shadow_stacks(void);
extern const u32 cpu_audit_arch;

#endif
