/* SPDX-License-Identifier: GPL-2.0 */
	.section .rodata
	.p2align 6
	.globl inside_image
inside_image:
	.incbin "runtime/user/inside.so"

	.section .note.GNU-stack, "", @progbits
