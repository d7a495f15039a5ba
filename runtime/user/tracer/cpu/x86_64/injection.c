// SPDX-License-Identifier: GPL-2.0
/*
 * A system call in a thread's name. The tracer may be killed at any point of that, so the thread is
 * given a way back: some code in the unused end of the vDSO, and its own state on its stack.
 */
#include <sys/syscall.h>

#include "runtime/user/tracer/cpu.h"
#include "runtime/user/tracer/cpu/x86_64/decode.h"

/* In the order that sonde_inside_injected takes them. */
struct way_back {
	u64 mask, rax, rdi, rsi, rdx, r10, r8, r9, rcx, r11;
	u64 rip, cs, flags, rsp, ss;
};

/* What that has replaced. A goroutine's stack may end just beyond the red zone. */
static struct {
	u64 address;
	struct way_back bytes;
} covered;

/* Returns the offset into the vDSO, or 0. */
static u64 find_room(void)
{
	const u64 size = vdso_size();

	return -size % PAGE >= INJECTED_SIZE ? ROUND_UP(size, PAGE) - INJECTED_SIZE : 0;
}

static bool pave_way_back(const struct task *task, struct user_regs_struct *r, u64 mask)
{
	const u64 code = task->memory->vdso + find_room();
	const u64 sp = (r->rsp - RED_ZONE - ARGUMENT_ROOM - sizeof(struct way_back)) & -sizeof(u64);
	struct way_back back = { mask,	 r->rax, r->rdi, r->rsi, r->rdx,    r->r10, r->r8, r->r9,
				 r->rcx, r->r11, r->rip, r->cs,	 r->eflags, r->rsp, r->ss };

	/* The kernel would have done this on the way out. */
	if ((long)r->orig_rax >= 0 && is_restart((long)r->rax)) {
		back.rax =
			(long)r->rax == -ERESTART_RESTARTBLOCK ? SYS_restart_syscall : r->orig_rax;
		back.rip -= SYSCALL_SIZE;
	}
	if (!find_room() || !memory_read(task->memory, sp, &covered.bytes, sizeof(back)) ||
	    !memory_write(task->memory, code, (void *)landmarks.injected, INJECTED_SIZE))
		return false;
	covered.address = sp;
	if (!memory_write(task->memory, sp, &back, sizeof(back)))
		return false;
	r->rsp = sp;
	r->rip = code;
	return true;
}

/* A thread that ends may have no stack. It makes do with an instruction of the vDSO's own. */
u64 injection_start(const struct task *task, struct registers *registers, u64 mask, long number,
		    const u64 args[6])
{
	const u64 offset = vdso_find(SYSCALL_INSTRUCTION, SYSCALL_SIZE);
	struct user_regs_struct *r = &registers->all;

	if (!task->memory->vdso || !offset)
		return 0;
	if (!pave_way_back(task, r, mask))
		r->rip = task->memory->vdso + offset;
	r->orig_rax = -1;
	r->rax = number;
	for (u32 i = 0; i < 6; i++)
		*registers_argument(registers, i) = args[i];
	return r->rip + SYSCALL_SIZE;
}

void injection_end(const struct task *task)
{
	static const u8 zeroes[INJECTED_SIZE];

	if (!covered.address)
		return;
	memory_write(task->memory, covered.address, &covered.bytes, sizeof(covered.bytes));
	memory_write(task->memory, task->memory->vdso + find_room(), zeroes, sizeof(zeroes));
	covered.address = 0;
}
