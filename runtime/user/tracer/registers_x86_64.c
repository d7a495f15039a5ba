// SPDX-License-Identifier: GPL-2.0
#include <asm/perf_regs.h>
#include <sys/ptrace.h>
#include <ucontext.h>
#include <unistd.h>

#include "runtime/user/tracer/cpu.h"

#define USER_CS 0x33
#define TRAP_FLAG 0x100

bool registers_get(const struct task *task, struct registers *registers)
{
	return !task_ptrace(task, PTRACE_GETREGS, NULL, (u64)&registers->all);
}

bool registers_set(const struct task *task, const struct registers *registers)
{
	return !task_ptrace(task, PTRACE_SETREGS, NULL, (u64)&registers->all);
}

u64 *registers_pc(struct registers *registers)
{
	return &registers->all.rip;
}

u64 *registers_sp(struct registers *registers)
{
	return &registers->all.rsp;
}

u64 *registers_thread(struct registers *registers)
{
	return &registers->all.gs_base;
}

void registers_export(const struct registers *registers, u64 *to)
{
	const struct user_regs_struct *r = &registers->all;
	const u64 values[N_REGISTERS] = { r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
					  r->rbp, r->rsp, r->r8,  r->r9,  r->r10, r->r11,
					  r->r12, r->r13, r->r14, r->r15, r->rip };

	memcpy(to, values, sizeof(values));
}

const u64 registers_sample_mask = ((2 << PERF_REG_X86_IP) - 1) | 0xff << PERF_REG_X86_R8;

const u64 *registers_from_sample(const u64 *sample, u64 *to)
{
	static const u8 numbers[N_REGISTERS] = { 0, 3, 2,  1,  4,  5,  6,  7, 16,
						 8, 9, 10, 11, 12, 13, 14, 15 };

	for (int i = 0; i < N_REGISTERS; i++)
		to[numbers[i]] = *sample++;
	return sample;
}

bool registers_are_native(const struct registers *registers)
{
	return registers->all.cs == USER_CS;
}

long registers_syscall(const struct registers *registers, u64 *first)
{
	*first = registers->all.rdi;
	return (long)registers->all.orig_rax;
}

long registers_result(const struct registers *registers)
{
	return (long)registers->all.rax;
}

void registers_set_result(struct registers *registers, long result)
{
	registers->all.rax = result;
}

/* The vDSO has the instruction, so no code need be written. */
u64 registers_call(struct registers *registers, u64 vdso, long number, const u64 args[6])
{
	static const u8 instruction[] = { 0x0f, 0x05 };
	struct user_regs_struct *r = &registers->all;
	u64 offset = vdso_find(instruction, sizeof(instruction));

	r->rip = vdso + offset;
	r->orig_rax = -1;
	r->rax = number;
	r->rdi = args[0];
	r->rsi = args[1];
	r->rdx = args[2];
	r->r10 = args[3];
	r->r8 = args[4];
	r->r9 = args[5];
	return vdso && offset ? r->rip + sizeof(instruction) : 0;
}

static const struct user_regs_struct *assumed;

/* Returning from a signal is the one way to set all registers at once. */
static void assume(int signal __maybe_unused, siginfo_t *info __maybe_unused, void *context)
{
	const struct user_regs_struct *r = assumed;
	const u64 values[] = { r->r8,  r->r9,  r->r10, r->r11, r->r12, r->r13,
			       r->r14, r->r15, r->rdi, r->rsi, r->rbp, r->rbx,
			       r->rdx, r->rax, r->rcx, r->rsp, r->rip, r->eflags & ~TRAP_FLAG };

	_Static_assert(ARRAY_SIZE(values) == REG_EFL + 1, "the order is that of REG_R8 and so on");
	memcpy(((ucontext_t *)context)->uc_mcontext.gregs, values, sizeof(values));
}

void registers_assume(const struct registers *registers)
{
	assumed = &registers->all;
	sigaction(SIGUSR2, &(struct sigaction){ .sa_sigaction = assume, .sa_flags = SA_SIGINFO },
		  NULL);
	raise(SIGUSR2);
	_exit(1);
}
