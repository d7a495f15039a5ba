/* SPDX-License-Identifier: GPL-2.0 */
/* What a compiler may call. The C library's would change vector registers, and may be probed. */

#define SHORT 32 /* below this, a loop beats the start-up of rep */

.macro routine name
	.p2align 4
	.type \name, @function
	.globl \name
\name:
.endm

	.text

routine memmove
	mov %rdi, %rax
	sub %rsi, %rax
	cmp %rdx, %rax
	jae .Lforwards
	mov %rdi, %rax
1:	movzbl -1(%rsi, %rdx), %ecx
	mov %cl, -1(%rdi, %rdx)
	dec %rdx
	jnz 1b
	ret

routine memcpy
.Lforwards:
	mov %rdi, %rax
	cmp $SHORT, %rdx
	jb 1f
	mov %rdx, %rcx
	rep movsb
	ret
1:	xor %ecx, %ecx
	jmp 3f
2:	movzbl (%rsi, %rcx), %r8d
	mov %r8b, (%rdi, %rcx)
	inc %ecx
3:	cmp %edx, %ecx
	jb 2b
	ret

routine memset
	mov %rdi, %r8
	mov %esi, %eax
	mov %rdx, %rcx
	rep stosb
	mov %r8, %rax
	ret

	.section .note.GNU-stack, "", @progbits
