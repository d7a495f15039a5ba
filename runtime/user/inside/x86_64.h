/* SPDX-License-Identifier: GPL-2.0 */
/* What the C, the assembly and the tracer agree on. */
#ifndef SONDE_USER_INSIDE_X86_64_H
#define SONDE_USER_INSIDE_X86_64_H

/* Where the fields of struct thread lie. The GS segment, which programs leave alone, is that. */
#define THREAD_SELF 0
#define THREAD_TRACER 8
#define THREAD_CLOCK 16
#define THREAD_REMOTE 24
#define THREAD_BUSY 28
#define THREAD_HELD 29
#define THREAD_HELD_MASK 32
#define THREAD_FRAME 40
#define THREAD_CLOCK_FRAME 48
#define THREAD_RESUME 56
#define THREAD_REGISTER(number) (64 + 8 * (number))

#define RED_ZONE 128

/* A trampoline's call to sonde_inside_enter() returns this far after the pointer to its probe. */
#define PROBE_DISTANCE 19

#define THUNK_SIZE 16

#ifndef __ASSEMBLER__

#include "runtime/core/base.h"

/* As DWARF numbers them. */
enum {
	REGISTER_SP = 7,
	REGISTER_PC = 16,
	N_REGISTERS,
};

/* What sonde_inside_enter() and sonde_inside_return() have put on the program's stack. */
struct frame {
	u64 flags, ax;
	u64 back; /* into the trampoline or the thunk */
};

static inline struct thread *this_thread(void)
{
	struct thread *thread;

	__asm__("mov %%gs:%c1, %0" : "=r"(thread) : "i"(THREAD_SELF));
	return thread;
}

/* The kernel's name for this counter. */
#define CYCLES_CLOCKSOURCE "tsc"

static inline u64 cpu_cycles(void)
{
	return __builtin_ia32_rdtsc();
}

static inline u64 cpu_counter(u32 number)
{
	return __builtin_ia32_rdpmc((int)number);
}

/* Where the return address was, given where the return leaves the stack pointer. */
static inline u64 return_slot(u64 sp)
{
	return sp - sizeof(u64);
}

long sonde_inside_syscall(long number, long a, long b, long c, long d, long e);
/* Returns false if either address is bad. */
bool sonde_inside_copy(void *to, const void *from, u64 size, bool writing);
u64 sonde_inside_clock(int clock);
/* Stops this thread until the tracer has looked at the process's mappings. */
void sonde_inside_notify(u32 pid, u32 tid);

/* Returns false for a register that there is not, or that cannot be had here. */
bool other_register(const struct thread *thread, s64 number, u64 *value);

#endif
#endif
