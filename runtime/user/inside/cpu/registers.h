/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the code inside a program needs of a CPU. Besides these functions, its port_registers.h
 * defines:
 *
 * - REGISTER_SP, REGISTER_PC and N_REGISTERS, by DWARF's numbers, and RED_ZONE;
 * - struct frame, which the way into a hit puts on the program's stack;
 * - the kernel's struct signal_action and struct signal_context;
 * - CYCLES_CLOCKSOURCE, the kernel's name for the counter of cpu_cycles();
 * - the sizes, offsets and permissions that the port's assembly shares with C.
 */
#ifndef SONDE_USER_INSIDE_CPU_REGISTERS_H
#define SONDE_USER_INSIDE_CPU_REGISTERS_H

#include "port_registers.h"

struct thread;

/* These copy the registers that lie in a frame to those of a thread, and back. */
static inline void frame_export(const struct frame *frame, u64 *registers);
static inline void frame_import(struct frame *frame, const u64 *registers);
/* The flags that a conditional jump tests, as the number of a bit in SONDE_PARAM_CONDITIONS. */
static inline u32 frame_flag_combination(const struct frame *frame);

/* The way out of the hit then leads into it again. */
void frame_repeat_hit(struct frame *frame);
/*
 * If a signal has come as such a hit unblocked it, takes the rest of the way out, and leaves the
 * program's own registers in the context. Only the program counter is still in the trampoline.
 */
bool context_leave_repeated_hit(struct signal_context *context);

/* Of the registers that a function must leave as it found them. */
static inline u64 hash_preserved(const u64 *registers);
/* Returns false for a register that there is not, or that cannot be had here. */
bool other_register(const struct thread *thread, s64 number, u64 *value);

/* For a hit just before a system call. The first three arguments are those of a function too. */
static inline long call_number(const u64 *registers);
static inline u64 call_argument(const u64 *registers, u32 index);
/* The trampoline then goes on after the instruction, or returns. */
static inline void call_skip(u64 *registers, long result);

static inline u64 cpu_stack_pointer(void);
/* Only with MAY_READ_POINTER. */
static inline u64 cpu_thread_pointer(void);
static inline u64 cpu_cycles(void);
static inline u64 cpu_counter(u32 number);
static inline void cpu_pause(void);

/* The assembly finds a thread by the same hash. */
static inline u32 thread_bucket(u64 key);
/* Where the return address was, given where the return leaves the stack pointer. */
static inline u64 return_slot(u64 sp);
/* Where the long jump at an address leads, or 0 if there is none. */
static inline u64 jump_target(u64 pc);

long sonde_inside_syscall(long number, long a, long b, long c, long d, long e);

#endif
