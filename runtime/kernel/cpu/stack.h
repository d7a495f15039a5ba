/* SPDX-License-Identifier: GPL-2.0 */
/* What walking stacks needs of a CPU. Its port_stack.h also includes the kernel's unwinder. */
#ifndef SONDE_KERNEL_CPU_STACK_H
#define SONDE_KERNEL_CPU_STACK_H

#include "port_stack.h"

/* Whether the frame was interrupted, as against having made a call. */
static inline bool cpu_frame_is_exact(struct unwind_state *state);

/* Where a function found the stack pointer, given where its return leaves it. */
static inline unsigned long cpu_sp_at_entry(unsigned long sp);

/* False in 32-bit code, whose stacks are not unwound. */
static inline bool cpu_user_is_native(const struct sonde_ctx *c);

/* Where a process has its vdso, and a number that tells the vdsos of different ABIs apart. */
static inline unsigned long cpu_vdso(const struct mm_struct *mm);
static inline u64 cpu_vdso_variant(const struct mm_struct *mm);

#endif
