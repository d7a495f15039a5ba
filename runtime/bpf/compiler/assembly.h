/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the instructions of a program, with labels, and its table of subprograms. */
#ifndef SONDE_BPF_COMPILER_ASSEMBLY_H
#define SONDE_BPF_COMPILER_ASSEMBLY_H

#include "runtime/bpf/compiler/ir.h"

/* These hold the addresses of the frame and of the heap. The others are for values. */
#define FRAME_REGISTER BPF_REG_8
#define HEAP_REGISTER BPF_REG_9

/* Where a subprogram keeps the address of its frame as a number, on the kernel's stack. */
#define FRAME_NUMBER_SLOT (-8)

/* The start of each frame. The homes of variables follow, and then its memory. */
struct frame {
	u32 resume_at; /* a part's number above 16 bits. Those below are 0 for a start, else odd */
	u32 caller;    /* the frame that waits for this one, or 0 */
	u64 result;    /* of the call that it is waiting for */
	u64 homes[];
};

static inline u32 frame_size_of(const struct routine *routine)
{
	u32 n_homes = MAX(routine->n_variables, routine->source->type->n_params);

	return ROUND_UP(sizeof(struct frame) + n_homes * sizeof(u64), 16) + routine->memory_size;
}

/* In resume_at: the function has ended, and its own frame has the result. */
#define HAS_RETURNED 0
/* A subprogram takes its frame, which is odd if it is to resume, and so many arguments. */
#define REGISTER_ARGUMENTS 4
/* The lower half of what a suspended function returns. The upper is the frame to go on with. */
#define SUSPENDED 0x5a3c96e1

/* A subprogram is written in these pieces, in any order. */
enum section {
	SECTION_HEAD,
	SECTION_HOT,
	SECTION_COLD,
	N_SECTIONS,
};

struct line {
	enum {
		LINE_PLAIN,
		LINE_LABEL,
		LINE_JUMP,
		LINE_FUNCTION,
		LINE_TEXT
	} kind;
	u32 label;
	struct bpf_insn instruction;
};

struct reference {
	u32 position, label;
	bool is_jump;
};

struct assembly {
	struct compiler *compiler;
	struct arena *arena;
	enum section section;
	VEC(struct line) lines[N_SECTIONS];
	VEC(u32) positions; /* of labels */
	VEC(struct reference) references;
};

struct choice_case {
	u32 number, label;
};

u32 asm_new_label(struct assembly *a);
void asm_label(struct assembly *a, u32 label);
void asm_raw(struct assembly *a, u8 code, u8 to, u8 from, s16 offset, s32 immediate);

/* Sizes are in bytes. */
void asm_alu(struct assembly *a, u8 code, u8 size, u8 to, u8 from);
void asm_alu_number(struct assembly *a, u8 code, u8 size, u8 to, s32 number);
void asm_move(struct assembly *a, u8 to, u8 from);
void asm_number(struct assembly *a, u8 to, s64 number);
void asm_load(struct assembly *a, u8 size, u8 to, u8 base, s32 offset);
void asm_store(struct assembly *a, u8 size, u8 base, s32 offset, u8 from);
void asm_store_number(struct assembly *a, u8 size, u8 base, s32 offset, s32 number);
void asm_atomic(struct assembly *a, u8 code, u8 size, u8 base, s32 offset, u8 from);

void asm_jump(struct assembly *a, u32 label);
void asm_branch(struct assembly *a, u8 test, u8 size, u8 left, u8 right, u32 label);
void asm_branch_number(struct assembly *a, u8 test, u8 size, u8 left, s32 number, u32 label);
/* The cases ascend, and the register has the number of one of them. */
void asm_choose(struct assembly *a, u8 reg, const struct choice_case *cases, u32 count);
void asm_call(struct assembly *a, u32 label);
void asm_helper(struct assembly *a, u32 id);
void asm_exit(struct assembly *a);

/* These give what the verifier knows as pointers. */
void asm_function_address(struct assembly *a, u8 to, u32 label);
void asm_heap_address(struct assembly *a, u8 to, u64 address);
void asm_text_address(struct assembly *a, u8 to, u64 address);
void asm_variable_address(struct assembly *a, u8 to, u32 btf_id);
void asm_map(struct assembly *a, u8 to, int fd);
/* Makes a pointer of the address in a register. */
void asm_confine(struct assembly *a, u8 reg, u32 alignment);
/* The same for a helper's buffer, and bounds its size. Any other letter is left alone. */
void asm_confine_argument(struct assembly *a, u8 reg, char letter);

/* Whether what has been written of this subprogram reads a register. */
bool asm_uses(const struct assembly *a, u8 reg);
void asm_end_subprogram(struct assembly *a, struct subprogram subprogram);
void asm_end_program(struct assembly *a);

/* lower.c */
void lower_routine(struct assembly *a, const struct routine *routine);
/*
 * Writes a copy of the first part into the current subprogram, which has set the frame up, and has
 * the arguments in place. It ends in a jump to one of the labels; to the second with what a
 * suspended function returns.
 */
void lower_in_place(struct assembly *a, const struct routine *routine, u32 finished, u32 suspended);

/* start.c: writes the program's first subprograms. */
void write_start(struct assembly *a);

#endif
