/* SPDX-License-Identifier: GPL-2.0 */
/* The x86-64 side of runtime/user/inside/cpu/registers.h. The assembly includes this too. */
#ifndef SONDE_USER_INSIDE_CPU_X86_64_PORT_REGISTERS_H
#define SONDE_USER_INSIDE_CPU_X86_64_PORT_REGISTERS_H

/* Where some fields of struct thread and struct process lie. */
#define THREAD_LINK(index) (16 * (index))
#define LINK_NEXT 8
#define THREAD_FRAME 32
#define THREAD_WARY_START 40
#define THREAD_WARY_SIZE 48
#define THREAD_REGISTER(number) (56 + 8 * (number))

#define PROCESS_MAY 8
#define PROCESS_THREADS(index) (16 + (index) * (8 << THREAD_BUCKET_BITS))

#define THREAD_BUCKET_BITS 8
#define THREAD_HASH_FACTOR 0x61c88647

#define MAY_READ_POINTER 1
#define MAY_ASK_TID 2

#define RED_ZONE 128
#define FRAME_SIZE 48

/* A trampoline's call returns to a NOP, which holds at this offset how far away its probe is. */
#define PROBE_OFFSET 3

/* Stubs stand in for the addresses in a table: for return addresses, and for signals' handlers. */
#define STUB_SIZE 16
#define INJECTED_SIZE 48
#define MAX_CALLERS 8192
#define MAX_HANDLERS 256

#ifndef __ASSEMBLER__

#include "runtime/core/base.h"

/* As DWARF numbers them. */
enum {
	REGISTER_AX,
	REGISTER_DX,
	REGISTER_CX,
	REGISTER_BX,
	REGISTER_BP = 6,
	REGISTER_SP,
	REGISTER_PC = 16,
	N_REGISTERS,
};

struct frame {
	u64 held; /* the signals to unblock on the way out */
	u64 dx, cx, flags, ax;
	u64 back; /* into the trampoline or the stub */
};

static inline void frame_export(const struct frame *frame, u64 *registers)
{
	registers[REGISTER_AX] = frame->ax;
	registers[REGISTER_DX] = frame->dx;
	registers[REGISTER_CX] = frame->cx;
}

static inline void frame_import(struct frame *frame, const u64 *registers)
{
	frame->ax = registers[REGISTER_AX];
	frame->dx = registers[REGISTER_DX];
	frame->cx = registers[REGISTER_CX];
}

/* The carry, parity, zero, sign and overflow flags as one number, in this order from bit 0. */
static inline u32 frame_flag_combination(const struct frame *frame)
{
	u32 flags = (u32)frame->flags >> 8;

	return (flags & 1) | (flags >> 1 & 2) | (flags >> 4 & 12) | ((u32)frame->flags & 1) << 4;
}

static inline u64 hash_preserved(const u64 *registers)
{
	return registers[REGISTER_BX] + 3 * registers[REGISTER_BP] + 9 * registers[12] +
	       27 * registers[13] + 81 * registers[14] + 243 * registers[15];
}

static inline long call_number(const u64 *registers)
{
	return (int)registers[REGISTER_AX];
}

static inline u64 call_argument(const u64 *registers, u32 index)
{
	return registers[((const u8[]){ 5, 4, 1, 10, 8, 9 })[index]];
}

/* The trampoline tests %rcx, which neither a system call nor a return has a use for. */
static inline void call_skip(u64 *registers, long result)
{
	registers[REGISTER_AX] = result;
	registers[REGISTER_CX] = 0;
}

static inline u64 cpu_stack_pointer(void)
{
	u64 sp;

	__asm__("mov %%rsp, %0" : "=r"(sp));
	return sp;
}

static inline u64 cpu_thread_pointer(void)
{
	u64 pointer;

	__asm__ volatile("rdfsbase %0" : "=r"(pointer));
	return pointer;
}

static inline u32 thread_bucket(u64 key)
{
	return (u32)key * THREAD_HASH_FACTOR >> (32 - THREAD_BUCKET_BITS);
}

#define CYCLES_CLOCKSOURCE "tsc"

static inline u64 cpu_cycles(void)
{
	return __builtin_ia32_rdtsc();
}

static inline u64 cpu_counter(u32 number)
{
	return __builtin_ia32_rdpmc((int)number);
}

static inline void cpu_pause(void)
{
	__builtin_ia32_pause();
}

static inline u64 return_slot(u64 sp)
{
	return sp - sizeof(u64);
}

static inline u64 jump_target(u64 pc)
{
	s32 distance;

	if (*(const u8 *)pc != 0xe9)
		return 0;
	memcpy(&distance, (const u8 *)pc + 1, sizeof(distance));
	return pc + 1 + sizeof(distance) + distance;
}

/* The kernel's forms of these, as far as they are used. */
struct signal_action {
	u64 handler, flags, restorer, mask;
};

struct signal_context {
	u64 flags, link;
	u64 stack_start, stack_flags, stack_size;
	u64 r8, r9, r10, r11, r12, r13, r14, r15, di, si, bp, bx, dx, ax, cx, sp, pc, eflags;
	u64 machine[14];
	u64 mask;
};

#endif
#endif
