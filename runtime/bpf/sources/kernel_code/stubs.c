// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/kernel_code/stubs.h"

#include <bpf/bpf.h>

#include "runtime/bpf/common/tracepoint.h"

#define KERNEL_CONTEXT BPF_REG_6
#define NOTE BPF_REG_7
#define IN_NOTE(field) ((s16)offsetof(struct stub_notes, v[0].field))

struct stub {
	struct bpf_insn v[32 + 2 * TRACEPOINT_ARGUMENTS];
	u32 n;
};

static struct stub_notes *notes;
static int targets; /* the array of programs that stubs jump to */
static VEC(int) programs;

/* A power of two, so that a processor which comes later has notes too. */
static u32 count_processors(void)
{
	return 1U << bit_length(bpf_linkage.n_cpu_contexts * 2 - 1) >> 1;
}

u64 stubs_need(void)
{
	return count_processors() * sizeof(*notes);
}

int stubs_prepare(u32 count)
{
	notes = heap_alloc(stubs_need());
	targets = bpf_map_create(BPF_MAP_TYPE_PROG_ARRAY, "sonde_targets", sizeof(u32), sizeof(int),
				 count, NULL);
	if (!notes || targets < 0)
		return source_fail(NULL, "not enough memory to arm the probes");
	keep_attachment(targets);
	bpf_define("stub_notes", (s64)notes);
	bpf_define("stub_notes_mask", count_processors() - 1);
	return 0;
}

/* Returns its place in the array, or -1. */
static s32 find_target(int program)
{
	BPF_LOCKED;

	vec_each(known, &programs)
		if (known == program)
			return (s32)known_index;
	if (bpf_map_update_elem(targets, &programs.n, &program, 0))
		return -1;
	vec_push(&bpf_arena, &programs, program);
	return (s32)programs.n - 1;
}

static void add(struct stub *stub, u8 code, u8 to, u8 from, s16 offset, s32 number)
{
	stub->v[stub->n++] = (struct bpf_insn){ code, to, from, offset, number };
}

static void with_number(struct stub *stub, u8 operation, u8 to, u64 number)
{
	add(stub, BPF_ALU64 | operation | BPF_K, to, 0, 0, (s32)number);
}

static void with_register(struct stub *stub, u8 operation, u8 to, u8 from)
{
	add(stub, BPF_ALU64 | operation | BPF_X, to, from, 0, 0);
}

static void load_map(struct stub *stub, u8 to, u8 kind, int fd, u64 offset)
{
	add(stub, BPF_LD | BPF_DW, to, kind, 0, fd);
	add(stub, 0, 0, 0, 0, (s32)offset);
}

/* Adds the element whose index is in r0. */
static void step_to_element(struct stub *stub, u32 count, size_t size)
{
	with_number(stub, BPF_AND, BPF_REG_0, count - 1);
	with_number(stub, BPF_MUL, BPF_REG_0, size);
	with_register(stub, BPF_ADD, NOTE, BPF_REG_0);
}

static void push_note(struct stub *stub, const struct site_group *group, u32 n_arguments)
{
	load_map(stub, NOTE, BPF_PSEUDO_MAP_VALUE, bpf_linkage.heap_fd,
		 (u64)notes - SONDE_BPF_HEAP + HEAP_LOW_MARGIN);
	add(stub, BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_smp_processor_id);
	step_to_element(stub, count_processors(), sizeof(*notes));
	with_number(stub, BPF_MOV, BPF_REG_0, 1);
	add(stub, BPF_STX | BPF_DW | BPF_ATOMIC, NOTE, BPF_REG_0, offsetof(struct stub_notes, top),
	    BPF_ADD | BPF_FETCH);
	step_to_element(stub, NESTED_NOTES, sizeof(struct stub_note));

	add(stub, BPF_STX | BPF_DW | BPF_MEM, NOTE, KERNEL_CONTEXT, IN_NOTE(kernel_context), 0);
	add(stub, BPF_ST | BPF_DW | BPF_MEM, NOTE, 0, IN_NOTE(group), (s32)(uintptr_t)group);
	for (u32 i = 0; i < MIN(n_arguments, TRACEPOINT_ARGUMENTS); i++) {
		s16 offset = (s16)(i * sizeof(u64));

		add(stub, BPF_LDX | BPF_DW | BPF_MEM, BPF_REG_0, KERNEL_CONTEXT, offset, 0);
		add(stub, BPF_STX | BPF_DW | BPF_MEM, NOTE, BPF_REG_0,
		    (s16)(IN_NOTE(arguments) + offset), 0);
	}
}

int stub_load(const struct site_group *group, u32 n_arguments, int program)
{
	s32 target = find_target(program);
	struct stub stub = {};
	int fd;

	if (target < 0)
		return -1;
	with_register(&stub, BPF_MOV, KERNEL_CONTEXT, BPF_REG_1);
	push_note(&stub, group, n_arguments);
	with_register(&stub, BPF_MOV, BPF_REG_1, KERNEL_CONTEXT);
	load_map(&stub, BPF_REG_2, BPF_PSEUDO_MAP_FD, targets, 0);
	with_number(&stub, BPF_MOV, BPF_REG_3, target);
	add(&stub, BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_tail_call);
	with_number(&stub, BPF_MOV, BPF_REG_0, 0);
	add(&stub, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
	fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "sonde", "GPL", stub.v, stub.n, NULL);
	if (fd >= 0)
		programs_add(fd);
	return fd;
}
