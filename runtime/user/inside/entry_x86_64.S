/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ways into a hit, and the few routines whose every instruction the tracer must know. No code
 * that runs here touches a vector register, so only the general ones and the flags are saved.
 */
#include <asm/unistd.h>

#include "runtime/user/inside/x86_64.h"

#define FUTEX_OWNER_DIED 0x40000000
#define SIG_SETMASK 2
#define SIGSTOP 19

.macro label name
	.globl \name
\name:
.endm

.macro routine name
	.p2align 4
	.type \name, @function
	label \name
.endm

/* %rax travels in the frame, and %rsp is worked out from it. */
.macro each_register action
	\action %rdx, 1
	\action %rcx, 2
	\action %rbx, 3
	\action %rsi, 4
	\action %rdi, 5
	\action %rbp, 6
	.irp n, 8, 9, 10, 11, 12, 13, 14, 15
	\action %r\n, \n
	.endr
.endm

.macro save register, number
	mov \register, %gs:THREAD_REGISTER(\number)
.endm

.macro restore register, number
	mov %gs:THREAD_REGISTER(\number), \register
.endm

/* Not pushf: that is slow, and would pick up the flag with which the tracer steps. */
.macro make_frame
	push %rax
	lahf
	seto %al
	push %rax
.endm

.macro leave_frame
	pop %rax
	add $0x7f, %al
	sahf
	pop %rax
	ret
.endm

/* Calls a C function on the thread's own stack, which lies just below its struct. */
.macro hit function
	movb $1, %gs:THREAD_BUSY
	each_register save
	mov 8(%rsp), %rax
	save %rax, 0
	mov %rsp, %gs:THREAD_FRAME
	mov %rsp, %rsi
	mov %gs:THREAD_SELF, %rdi
	mov %rdi, %rsp
	call \function
	movb $0, %gs:THREAD_BUSY
	cmpb $0, %gs:THREAD_HELD
	je 1f
	call unblock
1:	mov %gs:THREAD_FRAME, %rsp
	restore %rax, 0
	mov %rax, 8(%rsp)
	each_register restore
.endm

	.text

/* Without a tracer, new threads share the GS of the old, and nothing would catch a bad read. */
routine sonde_inside_enter
	make_frame
	mov %gs:THREAD_TRACER, %rax
	testl $FUTEX_OWNER_DIED, (%rax)
	jnz 2f
	hit inside_entered
2:	leave_frame

routine sonde_inside_return
	make_frame
	hit inside_returned
	leave_frame

unblock:
	movb $0, %gs:THREAD_HELD
	mov $__NR_rt_sigprocmask, %eax
	mov $SIG_SETMASK, %edi
	mov %gs:THREAD_SELF, %rsi
	add $THREAD_HELD_MASK, %rsi
	xor %edx, %edx
	mov $8, %r10d
	syscall
	ret

/* It changes none of its arguments, so the tracer can start it again as well as make it fail. */
routine sonde_inside_copy
	cmpl $0, %gs:THREAD_REMOTE
	jne inside_copy_remote
	xor %r8d, %r8d
1:	lea 8(%r8), %r9
	cmp %rdx, %r9
	ja 2f
	mov (%rsi, %r8), %rax
	mov %rax, (%rdi, %r8)
	mov %r9, %r8
	jmp 1b
2:	test $4, %dl
	jz 3f
	mov (%rsi, %r8), %eax
	mov %eax, (%rdi, %r8)
	add $4, %r8
3:	test $2, %dl
	jz 4f
	movzwl (%rsi, %r8), %eax
	mov %ax, (%rdi, %r8)
	add $2, %r8
4:	test $1, %dl
	jz 5f
	movzbl (%rsi, %r8), %eax
	mov %al, (%rdi, %r8)
5:	mov $1, %eax
	ret
label sonde_inside_copy_failed
	xor %eax, %eax
	ret

/* Each process has the vDSO somewhere else, so a hit that moves to another starts the call anew. */
routine sonde_inside_clock
	.irp register, rbx, rbp, r12, r13, r14, r15, rdi
	push %\register
	.endr
	sub $16, %rsp
	mov %rsp, %gs:THREAD_CLOCK_FRAME
label sonde_inside_clock_again
	mov 16(%rsp), %edi
	mov %rsp, %rsi
	call *%gs:THREAD_CLOCK
	imul $1000000000, (%rsp), %rax
	add 8(%rsp), %rax
	add $24, %rsp
	.irp register, r15, r14, r13, r12, rbp, rbx
	pop %\register
	.endr
	ret

/* The one signal that a thread cannot have blocked. The tracer swallows it. */
routine sonde_inside_notify
	mov $__NR_tgkill, %eax
	mov $SIGSTOP, %edx
	syscall
label sonde_inside_notified
	ret

routine sonde_inside_syscall
	mov %rdi, %rax
	mov %rsi, %rdi
	mov %rdx, %rsi
	mov %rcx, %rdx
	mov %r8, %r10
	mov %r9, %r8
	xor %r9d, %r9d
	syscall
	ret

	.section .note.GNU-stack, "", @progbits
