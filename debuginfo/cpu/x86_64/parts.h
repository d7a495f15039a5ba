/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of this folder give to x86_64_abi and x86_64_code. */
#ifndef SONDE_DEBUGINFO_CPU_X86_64_PARTS_H
#define SONDE_DEBUGINFO_CPU_X86_64_PARTS_H

#include "debuginfo/cpu/abi.h"
#include "debuginfo/cpu/code.h"

/* As DWARF numbers them. */
enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	RIP = 16,
	XMM0 = 17,
	XMM15 = 32,
	FS_BASE = 58,
};

/* calls.c */
void x86_64_place_parameters(struct arena *arena, const struct data_type *result,
			     struct variable *parameters, size_t count);
void x86_64_place_result(struct arena *arena, struct variable *result);
const struct formula *x86_64_entry_frame(struct arena *arena, const struct object *object);

/* operand.c */
void x86_64_parse_operand(struct bytes text, struct operand *operand);

/* prologue.c */
void x86_64_find_spills(struct arena *arena, struct bytes code, struct spills *spills);

/* patterns.c */
void x86_64_loaded_addresses(struct bytes code, uint64_t address, bool fixed, struct arena *arena,
			     struct addresses *loaded);
uint64_t x86_64_plt_slot(struct bytes code, uint64_t address);
size_t x86_64_go_stack_check(struct bytes code);
int32_t x86_64_goroutine_slot(struct bytes code);

#endif
