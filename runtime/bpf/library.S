/* SPDX-License-Identifier: GPL-2.0 */
	.section .rodata
	.globl bpf_library, bpf_library_end
bpf_library:
	.incbin "runtime/bpf/library.wasm"
bpf_library_end:

	.section .note.GNU-stack, "", @progbits
