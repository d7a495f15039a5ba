// SPDX-License-Identifier: GPL-2.0
/* What every program has: the start, which finds a context, and the driver. */
#include "runtime/abi/verdicts.h"
#include "runtime/bpf/common/context.h"
#include "runtime/bpf/compiler/assembly.h"

/* The kernel's limit for one bpf_loop(), and what takes about a millisecond. */
#define MAX_STEPS (1 << 23)
#define STEPS_IN_SLICE (1 << 14)

/* What the start shares with the driver, on the kernel's stack. */
struct drive {
	u64 frame; /* that is to go on, or 0 at the end */
	void *kernel_context;
};

#define DRIVE (FRAME_NUMBER_SLOT - (s32)sizeof(struct drive))
#define IN_DRIVE(field) (DRIVE + (s32)offsetof(struct drive, field))
/* A context is reached from its first frame. */
#define AT(field) ((s32)offsetof(struct context, field) - (s32)offsetof(struct context, stack))

/* Of the start, until the entry's own code begins. */
#define KERNEL_CONTEXT BPF_REG_6
#define FRAME_NUMBER BPF_REG_7
/* Of the driver. */
#define STATE BPF_REG_6

static void return_number(struct assembly *a, s32 number)
{
	asm_number(a, BPF_REG_0, number);
	asm_exit(a);
}

static void point_at_frame(struct assembly *a)
{
	asm_move(a, FRAME_REGISTER, FRAME_NUMBER);
	asm_confine(a, FRAME_REGISTER, 64);
}

/* Goes to the label unless it has claimed the context of FRAME_NUMBER. */
static void try_claim(struct assembly *a, u32 otherwise)
{
	point_at_frame(a);
	asm_number(a, BPF_REG_0, 0);
	asm_atomic(a, BPF_CMPXCHG, 8, FRAME_REGISTER, AT(kernel_stack), BPF_REG_10);
	asm_branch_number(a, BPF_JNE, 8, BPF_REG_0, 0, otherwise);
}

static s32 first_frame(const struct linkage *linkage, u32 context)
{
	return (s32)(linkage->contexts + context * linkage->context_size + sizeof(struct context));
}

/* A subprogram of its own, so that the verifier does not follow a hit from each context. */
static void write_spare_search(struct assembly *a, u32 start)
{
	const struct linkage *linkage = a->compiler->linkage;
	u32 again = asm_new_label(a), next = asm_new_label(a);

	asm_label(a, start);
	asm_heap_address(a, HEAP_REGISTER, 0);
	asm_number(a, FRAME_NUMBER, first_frame(linkage, linkage->n_cpu_contexts));
	asm_label(a, again);
	try_claim(a, next);
	asm_helper(a, BPF_FUNC_get_smp_processor_id);
	asm_store(a, 4, FRAME_REGISTER, AT(processor), BPF_REG_0);
	asm_move(a, BPF_REG_0, FRAME_NUMBER);
	asm_exit(a);

	asm_label(a, next);
	asm_alu_number(a, BPF_ADD, 8, FRAME_NUMBER, (s32)linkage->context_size);
	asm_branch_number(a, BPF_JLT, 8, FRAME_NUMBER,
			  first_frame(linkage, linkage->n_cpu_contexts + linkage->n_spare_contexts),
			  again);
	asm_number(a, BPF_REG_0, 1);
	asm_atomic(a, BPF_ADD, 8, HEAP_REGISTER, offsetof(struct heap_header, unserved), BPF_REG_0);
	asm_number(a, BPF_REG_0, 0);
	asm_exit(a);
	asm_end_subprogram(a, (struct subprogram){ .is_global = true });
}

static void claim_context(struct assembly *a, u32 search, u32 leave)
{
	const struct linkage *linkage = a->compiler->linkage;
	u32 spare = asm_new_label(a), claimed = asm_new_label(a);

	asm_helper(a, BPF_FUNC_get_smp_processor_id);
	asm_move(a, FRAME_NUMBER, BPF_REG_0);
	asm_alu_number(a, BPF_MUL, 4, FRAME_NUMBER, (s32)linkage->context_size);
	asm_alu_number(a, BPF_ADD, 4, FRAME_NUMBER, first_frame(linkage, 0));
	/* Only now, so that the verifier knows no more of this context than of a spare one. */
	if (!linkage->has_every_cpu)
		asm_branch_number(a, BPF_JGE, 4, BPF_REG_0, (s32)linkage->n_cpu_contexts, spare);
	try_claim(a, spare);
	asm_label(a, claimed);

	a->section = SECTION_COLD;
	asm_label(a, spare);
	asm_call(a, search);
	asm_branch_number(a, BPF_JEQ, 8, BPF_REG_0, 0, leave);
	asm_move(a, FRAME_NUMBER, BPF_REG_0);
	point_at_frame(a);
	asm_store(a, 8, FRAME_REGISTER, AT(kernel_stack), BPF_REG_10);
	asm_jump(a, claimed);
	a->section = SECTION_HOT;
}

/* These two leave the key in r3, unless the entry has been compiled with it. */
static void take_hit(struct assembly *a, const struct entry *entry)
{
	for (u32 i = 0; i < entry->n_words; i++) {
		const struct record_field word = { i * sizeof(u64), sizeof(u64) },
					  *field = entry->record ?: &word;

		if (entry->record && i + 1 < entry->n_words)
			continue;
		asm_load(a, field->size, BPF_REG_0, KERNEL_CONTEXT, (s32)field->offset);
		asm_store(a, 8, FRAME_REGISTER, AT(words) + (s32)word.offset, BPF_REG_0);
	}
	if (entry->gives_address)
		asm_store(a, 8, FRAME_REGISTER, AT(words) + (s32)(entry->n_words * sizeof(u64)),
			  KERNEL_CONTEXT);
	if (entry->key_is_cookie) {
		asm_move(a, BPF_REG_1, KERNEL_CONTEXT);
		asm_helper(a, BPF_FUNC_get_attach_cookie);
		asm_move(a, BPF_REG_3, BPF_REG_0);
	}
}

static void take_call(struct assembly *a, u32 go_on)
{
	asm_load(a, 8, FRAME_NUMBER, KERNEL_CONTEXT, 0);
	asm_alu_number(a, BPF_ADD, 8, FRAME_NUMBER, sizeof(struct context));
	point_at_frame(a);
	asm_helper(a, BPF_FUNC_get_smp_processor_id);
	asm_store(a, 4, FRAME_REGISTER, AT(processor), BPF_REG_0);
	asm_store(a, 8, FRAME_REGISTER, AT(kernel_stack), BPF_REG_10);
	if (a->compiler->root->is_resumable) {
		asm_load(a, 4, BPF_REG_0, FRAME_REGISTER, AT(frame));
		asm_branch_number(a, BPF_JNE, 8, BPF_REG_0, 0, go_on);
	}
	asm_load(a, 8, BPF_REG_3, KERNEL_CONTEXT, sizeof(u64));
}

/* Leaves the frame that is unfinished in r0, or 0. */
static void run_driver(struct assembly *a, u32 driver, s32 steps)
{
	asm_number(a, BPF_REG_1, steps);
	asm_function_address(a, BPF_REG_2, driver);
	asm_move(a, BPF_REG_3, BPF_REG_10);
	asm_alu_number(a, BPF_ADD, 8, BPF_REG_3, DRIVE);
	asm_number(a, BPF_REG_4, 0);
	asm_helper(a, BPF_FUNC_loop);
	asm_load(a, 8, BPF_REG_0, BPF_REG_10, IN_DRIVE(frame));
}

/*
 * A handler that outlasts the driver loses its actions, and gets as long again to end. If it does
 * not, it keeps its context, where the agent finds it.
 */
static void finish_handler(struct assembly *a, u32 driver, u32 release, u32 leave)
{
	run_driver(a, driver, MAX_STEPS);
	asm_branch_number(a, BPF_JEQ, 8, BPF_REG_0, 0, release);
	asm_load(a, 8, BPF_REG_0, FRAME_REGISTER, AT(cpu));
	asm_confine(a, BPF_REG_0, 1);
	asm_store_number(a, 8, BPF_REG_0, offsetof(struct sonde_ctx, actions), -1);
	run_driver(a, driver, MAX_STEPS);
	asm_branch_number(a, BPF_JEQ, 8, BPF_REG_0, 0, release);
	asm_store(a, 4, FRAME_REGISTER, AT(frame), BPF_REG_0);
	asm_jump(a, leave);
}

static void finish_call(struct assembly *a, u32 driver, u32 release, u32 leave)
{
	if (a->compiler->entry->kind != ENTRY_SLICED_CALL) {
		finish_handler(a, driver, release, leave);
		return;
	}
	run_driver(a, driver, STEPS_IN_SLICE);
	asm_store(a, 4, FRAME_REGISTER, AT(frame), BPF_REG_0);
	asm_jump(a, release);
}

static bool driver_needs_kernel_context(const struct compiler *compiler)
{
	vec_each(routine, &compiler->routines)
		if (routine->helper && strchr(routine->helper->arguments, 'c'))
			return true;
	return false;
}

/* Goes on to give the default if r0 does not hold an answer of its own. */
static void write_own_answer(struct assembly *a, enum entry_answer answer, u32 leave)
{
	if (answer == ANSWER_BY_ENTRY) {
		asm_branch_number(a, BPF_JNE, 8, BPF_REG_0, 0, leave);
		return_number(a, 0);
		return;
	}
	if (answer == ANSWER_ERROR) {
		asm_branch_number(a, BPF_JSGT, 8, BPF_REG_0, 0, leave);
		asm_branch_number(a, BPF_JSLT, 8, BPF_REG_0, -SONDE_MAX_ERRNO, leave);
	}
	asm_exit(a);
}

static void write_end(struct assembly *a, u32 release, u32 leave)
{
	static const s32 defaults[] = {
		[ANSWER_ONE] = 1, [ANSWER_BY_ENTRY] = 1, [ANSWER_FOR_XDP] = SONDE_XDP_PASS
	};
	const enum entry_answer answer = a->compiler->entry->answer;

	asm_label(a, release);
	if (answer >= ANSWER_BY_ENTRY)
		asm_load(a, 8, BPF_REG_0, FRAME_REGISTER, AT(words));
	asm_store_number(a, 8, FRAME_REGISTER, AT(kernel_stack), 0);
	if (answer >= ANSWER_BY_ENTRY)
		write_own_answer(a, answer, leave);
	asm_label(a, leave);
	return_number(a, defaults[answer]);
}

static void write_entry(struct assembly *a, u32 driver, u32 search)
{
	const struct entry *entry = a->compiler->entry;
	u32 suspended = asm_new_label(a), go_on = asm_new_label(a);
	u32 release = asm_new_label(a), leave = asm_new_label(a);

	if (entry->kind != ENTRY_HIT || entry->n_words || entry->gives_address ||
	    entry->key_is_cookie)
		asm_move(a, KERNEL_CONTEXT, BPF_REG_1);
	if (driver_needs_kernel_context(a->compiler))
		asm_store(a, 8, BPF_REG_10, IN_DRIVE(kernel_context), BPF_REG_1);
	asm_heap_address(a, HEAP_REGISTER, 0);
	if (entry->kind == ENTRY_HIT) {
		claim_context(a, search, leave);
		take_hit(a, entry);
	} else {
		take_call(a, go_on);
	}
	asm_store(a, 8, BPF_REG_10, FRAME_NUMBER_SLOT, FRAME_NUMBER);
	lower_in_place(a, a->compiler->root, release, suspended);
	write_end(a, release, leave);

	a->section = SECTION_COLD;
	if (a->compiler->root->is_resumable) {
		asm_label(a, suspended);
		asm_alu_number(a, BPF_RSH, 8, BPF_REG_0, 32);
		asm_label(a, go_on);
		asm_store(a, 8, BPF_REG_10, IN_DRIVE(frame), BPF_REG_0);
		finish_call(a, driver, release, leave);
	}
	asm_end_subprogram(a, (struct subprogram){});
}

static void drive_helper(struct assembly *a, const struct helper *helper, u32 finished)
{
	if (helper->kind == HELPER_YIELD) {
		asm_load(a, 4, BPF_REG_0, FRAME_REGISTER, offsetof(struct frame, caller));
		asm_store(a, 8, STATE, offsetof(struct drive, frame), BPF_REG_0);
		return_number(a, 1);
		return;
	}
	for (u32 i = 0; helper->arguments[i]; i++) {
		if (helper->arguments[i] == 'c')
			asm_load(a, 8, BPF_REG_1 + i, STATE,
				 offsetof(struct drive, kernel_context));
		else
			asm_load(a, 8, BPF_REG_1 + i, FRAME_REGISTER,
				 (s32)(sizeof(struct frame) + i * sizeof(u64)));
		asm_confine_argument(a, BPF_REG_1 + i, helper->arguments[i]);
	}
	asm_helper(a, helper->id);
	asm_jump(a, finished);
}

static int compare_cases(const void *a, const void *b)
{
	return COMPARE(((const struct choice_case *)a)->number,
		       ((const struct choice_case *)b)->number);
}

/* Calls the part whose number is in r0. */
static void drive_parts(struct assembly *a, u32 returned, u32 finished)
{
	VEC(struct choice_case) cases = {};

	a->section = SECTION_COLD;
	vec_push(a->arena, &cases, (struct choice_case){ HAS_RETURNED, asm_new_label(a) });
	asm_label(a, vec_last(&cases).label);
	asm_load(a, 8, BPF_REG_0, FRAME_REGISTER, offsetof(struct frame, result));
	asm_jump(a, finished);
	vec_each(routine, &a->compiler->routines) {
		if (!routine->is_resumable && !routine->is_driven)
			continue;
		for (u32 part = 0; part < count_parts(routine); part++) {
			vec_push(a->arena, &cases,
				 (struct choice_case){ routine->first_part + part,
						       asm_new_label(a) });
			asm_label(a, vec_last(&cases).label);
			if (routine->helper) {
				drive_helper(a, routine->helper, finished);
				continue;
			}
			asm_call(a, routine->start + part);
			asm_jump(a, routine->is_resumable ? returned : finished);
		}
	}
	a->section = SECTION_HOT;
	vec_sort(&cases, compare_cases);
	asm_choose(a, BPF_REG_0, cases.v, cases.n);
}

/* Takes one step. Returns 1 to end the loop. */
static void write_driver(struct assembly *a, u32 start)
{
	u32 returned = asm_new_label(a), finished = asm_new_label(a), over = asm_new_label(a);

	asm_label(a, start);
	asm_move(a, STATE, BPF_REG_2);
	asm_heap_address(a, HEAP_REGISTER, 0);
	asm_load(a, 8, BPF_REG_1, STATE, offsetof(struct drive, frame));
	asm_move(a, FRAME_REGISTER, BPF_REG_1);
	asm_confine(a, FRAME_REGISTER, 16);
	asm_load(a, 4, BPF_REG_0, FRAME_REGISTER, offsetof(struct frame, resume_at));
	asm_move(a, BPF_REG_2, BPF_REG_0);
	asm_alu_number(a, BPF_AND, 4, BPF_REG_2, 1);
	asm_alu(a, BPF_OR, 8, BPF_REG_1, BPF_REG_2);
	asm_alu_number(a, BPF_RSH, 4, BPF_REG_0, 16);
	for (u32 i = 0; i < REGISTER_ARGUMENTS; i++)
		asm_load(a, 8, BPF_REG_2 + i, FRAME_REGISTER,
			 (s32)(sizeof(struct frame) + i * sizeof(u64)));
	drive_parts(a, returned, finished);

	asm_label(a, returned);
	asm_branch_number(a, BPF_JNE, 4, BPF_REG_0, SUSPENDED, finished);
	asm_alu_number(a, BPF_RSH, 8, BPF_REG_0, 32);
	asm_store(a, 8, STATE, offsetof(struct drive, frame), BPF_REG_0);
	return_number(a, 0);
	asm_label(a, finished);
	asm_load(a, 4, BPF_REG_1, FRAME_REGISTER, offsetof(struct frame, caller));
	asm_store(a, 8, STATE, offsetof(struct drive, frame), BPF_REG_1);
	asm_branch_number(a, BPF_JEQ, 8, BPF_REG_1, 0, over);
	asm_confine(a, BPF_REG_1, 16);
	asm_store(a, 8, BPF_REG_1, offsetof(struct frame, result), BPF_REG_0);
	return_number(a, 0);
	asm_label(a, over);
	return_number(a, 1);
	asm_end_subprogram(a, (struct subprogram){});
}

void write_start(struct assembly *a)
{
	u32 driver = asm_new_label(a), search = asm_new_label(a);

	write_entry(a, driver, search);
	if (a->compiler->root->is_resumable)
		write_driver(a, driver);
	if (a->compiler->entry->kind == ENTRY_HIT)
		write_spare_search(a, search);
}
