/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What probing code needs of a CPU. Its port_code.h also defines CPU_BREAKPOINT, the first byte of
 * a uprobe, and CPU_INSTRUCTION_HEAD, how many bytes tell whether an instruction may have one.
 */
#ifndef SONDE_KERNEL_CPU_CODE_H
#define SONDE_KERNEL_CPU_CODE_H

#include "port_code.h"

/* The lowest address of the stack in use, or 0 if that is unknown. Interrupts must be off. */
static __always_inline unsigned long cpu_stack_end(void);

/* Whether the CPU may check a task's return addresses against copies. */
static inline bool cpu_has_shadow_stack(const struct task_struct *task);

/* Where the function at this address would call ftrace, or 0 if it cannot. */
unsigned long cpu_ftrace_call(unsigned long function);

/* With kCFI: whether a function has the type that a short caller checks for. It may be NULL. */
bool cpu_may_call(const void *caller, const void *function);

/* The flags that a conditional jump tests, as the number of a bit in SONDE_PARAM_CONDITIONS. */
static inline unsigned int cpu_flag_combination(const struct pt_regs *regs);

/* These three are about the current task's program. */
static inline unsigned long cpu_thread_pointer(void);
static inline unsigned long cpu_user_word_size(struct pt_regs *regs);
/* Of the registers that a function must leave as it found them. */
static inline u64 cpu_hash_preserved(struct pt_regs *regs);

#endif
