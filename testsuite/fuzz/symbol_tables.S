/* SPDX-License-Identifier: GPL-2.0 */
/* A seed for kernel_images: the smallest tables of symbols that pass for a kernel's. */
#define COUNT 1000

	.data
	.quad COUNT
	.rept COUNT		/* names, each of two tokens */
	.byte 2, 'T', 'f'
	.endr
	.long 0, 3 * 256	/* markers */

	n = 0
	.rept 256		/* tokens */
	.byte n | !n, 0
	n = n + 1
	.endr

	n = 0
	.rept 256		/* their index */
	.short 2 * n
	n = n + 1
	.endr

	n = 0
	.rept COUNT		/* offsets from the base that follows */
	.long 16 * n
	n = n + 1
	.endr
	.quad 0xffffffff81000000
