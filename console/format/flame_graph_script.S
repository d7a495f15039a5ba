/* SPDX-License-Identifier: GPL-2.0 */
	.section .rodata
	.globl flame_graph_script
flame_graph_script:
	.incbin "console/format/flame_graph.js"
	.byte 0

	.section .note.GNU-stack, "", @progbits
