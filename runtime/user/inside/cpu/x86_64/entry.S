/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ways from the program into the runtime. No code that runs here touches a vector register, so
 * only the general ones and the flags are saved.
 */
#include <asm/unistd.h>

#include "runtime/user/inside/cpu/x86_64/port_registers.h"

#define FUTEX_OWNER_DIED 0x40000000
#define SIG_UNBLOCK 1
#define SIG_SETMASK 2

.macro routine name
	.p2align 4
	.type \name, @function
	.globl \name
\name:
.endm

/* A signal's handler may unwind the stack from any instruction. */
.macro put what:vararg
	.irp each, \what
	push \each
	.cfi_adjust_cfa_offset 8
	.endr
.endm

.macro take what:vararg
	.irp each, \what
	pop \each
	.cfi_adjust_cfa_offset -8
	.endr
.endm

/* %rax, %rcx and %rdx travel in the frame, and %rsp is worked out from it. */
.macro each_register action
	\action %rbx, 3
	\action %rsi, 4
	\action %rdi, 5
	\action %rbp, 6
	.irp n, 8, 9, 10, 11, 12, 13, 14, 15
	\action %r\n, \n
	.endr
.endm

.macro save register, number
	mov \register, THREAD_REGISTER(\number)(%rcx)
.endm

.macro restore register, number
	mov THREAD_REGISTER(\number)(%rsp), \register
.endm

/* Calls C on the program's stack, from within a frame. Only %rax comes back changed. */
.macro call_in_frame function
	put %rbp, %rsi, %rdi, %r8, %r9, %r10, %r11
	lea 56(%rsp), %rdi
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	.cfi_offset %rbp, -FRAME_SIZE - 8
	and $-16, %rsp
	call \function
	mov %rbp, %rsp
	.cfi_def_cfa_register %rsp
	take %r11, %r10, %r9, %r8, %rdi, %rsi, %rbp
	.cfi_restore %rbp
.endm

.macro unless_open otherwise
	mov sonde_inside_gate(%rip), %rax
	test %rax, %rax
	jz \otherwise
	testl $FUTEX_OWNER_DIED, (%rax)
	jnz \otherwise
.endm

/* Leaves in %rcx the thread whose key is in %rax. */
.macro find_thread index, otherwise
	imul $THREAD_HASH_FACTOR, %eax, %ecx
	shr $32 - THREAD_BUCKET_BITS, %ecx
	lea sonde_inside_process + PROCESS_THREADS(\index)(%rip), %rdx
	lea -THREAD_LINK(\index) - LINK_NEXT(%rdx, %rcx, 8), %rcx
1:	mov THREAD_LINK(\index) + LINK_NEXT(%rcx), %rcx
	test %rcx, %rcx
	jz \otherwise
	cmp %rax, THREAD_LINK(\index)(%rcx)
	jne 1b
.endm

.macro find_by_pointer otherwise
	testb $MAY_READ_POINTER, sonde_inside_process + PROCESS_MAY(%rip)
	jz \otherwise
	rdfsbase %rax
	find_thread 0, \otherwise
.endm

/* Calls a C function on the thread's own stack, which lies just below its struct. */
.macro hit function
	.cfi_startproc
	put %rax
	lahf /* not pushf, which is slow */
	seto %al
	put %rax, %rcx, %rdx, $0
	unless_open 4f
	find_by_pointer 5f
	mov %rsp, %rax
	sub THREAD_WARY_START(%rcx), %rax
	cmp THREAD_WARY_SIZE(%rcx), %rax
	jb 5f
	cmpq $0, THREAD_FRAME(%rcx)
	jne 5f
2:	mov %rsp, THREAD_FRAME(%rcx)
	each_register save
	mov %rsp, %rsi
	mov %rcx, %rdi
	mov %rcx, %rsp
	.cfi_undefined %rip
	call \function
	each_register restore
	mov %rsp, %rcx
	mov THREAD_FRAME(%rcx), %rsp
	.cfi_offset %rip, -8 /* libgcc takes .cfi_restore for "same value" */
	movq $0, THREAD_FRAME(%rcx)
	cmpq $0, (%rsp)
	jne unblock
4:	leave_frame
	.cfi_def_cfa_offset FRAME_SIZE
5:	call_in_frame inside_admit
	mov %rax, %rcx
	test %rcx, %rcx
	jnz 2b
	jmp 4b
	.cfi_endproc
.endm

.macro leave_frame
	take %rdx, %rdx, %rcx, %rax
	add $0x7f, %al
	sahf
	take %rax
	ret
.endm

	.text

routine sonde_inside_enter
	hit inside_entered

routine land
	hit inside_landed

unblock:
	.cfi_startproc
	.cfi_def_cfa_offset FRAME_SIZE
	put %rsi, %rdi, %r10, %r11
	mov $__NR_rt_sigprocmask, %eax
	mov $SIG_UNBLOCK, %edi
	lea 32(%rsp), %rsi
	xor %edx, %edx
	mov $8, %r10d
	syscall
	.globl inside_unblocked
	.hidden inside_unblocked
inside_unblocked:
	take %r11, %r10, %rdi, %rsi
	leave_frame
	.cfi_endproc

/* In place of a thread's last system call. Its stack may be gone, or be another's, by now. */
routine sonde_inside_exit
	.cfi_startproc
	.cfi_undefined %rip
	mov %rdi, %rbx
	unless_open 4f
	find_by_pointer 5f
2:	cmpq $0, THREAD_FRAME(%rcx)
	jne 4f
	lea -FRAME_SIZE(%rcx), %rax
	mov %rax, THREAD_FRAME(%rcx)
	mov %rax, %rsp
	mov %rcx, %rdi
	call inside_exiting
4:	mov %rbx, %rdi
	mov $__NR_exit, %eax
	syscall
	jmp 4b
5:	testb $MAY_ASK_TID, sonde_inside_process + PROCESS_MAY(%rip)
	jz 4b
	mov $__NR_gettid, %eax
	syscall
	find_thread 1, 4b
	jmp 2b
	.cfi_endproc

/* Goes on to the handler that C names, as if the kernel had; or ends the signal if that is none. */
routine take_signal
	.cfi_startproc
	put %rdi, %rsi, %rdx
	call inside_signalled
	take %rdx, %rsi, %rdi
	mov %rax, %r11
	xor %eax, %eax
	test %r11, %r11
	jz 1f
	jmp *%r11
1:	pop %rax /* the program's own way back may have a probe */
	.cfi_undefined %rip
	mov $__NR_rt_sigreturn, %eax
	syscall
	.cfi_endproc

routine sonde_inside_syscall
	.cfi_startproc
	mov %rdi, %rax
	mov %rsi, %rdi
	mov %rdx, %rsi
	mov %rcx, %rdx
	mov %r8, %r10
	mov %r9, %r8
	xor %r9d, %r9d
	syscall
	ret
	.cfi_endproc

/* The tracer copies this to make a system call. It goes on from there only if that has died. */
routine sonde_inside_injected
	syscall
	mov $__NR_rt_sigprocmask, %eax
	mov $SIG_SETMASK, %edi
	mov %rsp, %rsi
	xor %edx, %edx
	mov $8, %r10d
	syscall
	.irp each, %rax, %rax, %rdi, %rsi, %rdx, %r10, %r8, %r9, %rcx, %r11
	pop \each
	.endr
	iretq
	.org sonde_inside_injected + INJECTED_SIZE, 0xcc

routine sonde_inside_handler_stubs
	.cfi_startproc
	.set index, 0
	.rept MAX_HANDLERS
	mov $index, %ecx
	jmp take_signal
	.balign STUB_SIZE, 0xcc
	.set index, index + 1
	.endr
	.cfi_endproc

/* They have pages of their own, which may have to outlast the rest. */
	.p2align 12
routine sonde_inside_caller_stubs
	.set index, 0
	.rept MAX_CALLERS
	call land
	jmp *sonde_inside_callers + 8 * index(%rip)
	.balign STUB_SIZE, 0xcc
	.set index, index + 1
	.endr

	.section .note.GNU-stack, "", @progbits
