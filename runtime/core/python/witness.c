// SPDX-License-Identifier: GPL-2.0
/*
 * Without the kernel's help, Python's frames are read after the sample, and the thread may have run
 * on meanwhile. But the sample has the registers and the local variables of each call of the
 * bytecode loop. Among them are the address of the frame that it was running, and a pointer into
 * that frame's bytecode. A stretch of frames is kept only if the sample bears witness to its
 * innermost in both ways.
 *
 * A variable on the stack may be left over from another frame. So a pointer that is found there
 * counts only if the loop is still in the very call that it was in.
 */
#include "runtime/core/host.h"
#include "runtime/core/python/walk.h"
#include "runtime/core/stacks/user_stack.h"

/* The loop's own pointer is past the instruction, and perhaps past the caches that follow that. */
#define MAX_AHEAD (12 * PYTHON_INSTRUCTION_SIZE)
/* A witness says nothing of the callers, which are ever more likely to be others. */
#define MAX_AGE_NS 10000000
#define MAX_LOOP_FRAME (4 * KIB)
#define MAX_PYTHON_FRAME (4 * KIB)
/* How many of the native frames that the loop has called are compared. */
#define COMPARED_CALLEES 3

struct testimony {
	const struct python_frame *frame;
	u64 bytecode, bytecode_size;
	bool has_frame, has_code;
	u64 instruction; /* or 0 */
};

static void hear(struct testimony *testimony, u64 word, bool may_tell_of_code)
{
	u64 ahead = word - testimony->frame->instruction;

	testimony->has_frame |= word == testimony->frame->address;
	if (!may_tell_of_code || word - testimony->bytecode > testimony->bytecode_size)
		return;
	testimony->has_code = true;
	/* 3.11 always has a pointer to the first instruction too. */
	if (ahead <= MAX_AHEAD && word != testimony->bytecode && !testimony->instruction)
		testimony->instruction = ahead ? word - PYTHON_INSTRUCTION_SIZE : word;
}

/* Its callees have saved the loop's registers. Of the innermost frame, only the return address
 * lasts. */
static bool is_in_same_call(struct python_walk *walk, u32 level)
{
	const u64 *bounds = sonde_stack_of(walk->c)->bounds;
	const u64 start = bounds[MAX(level, COMPARED_CALLEES + 1) - COMPARED_CALLEES] - sizeof(u64);
	u64 then, now;

	if (!level)
		return false;
	for (u64 at = start; at < bounds[level + 1]; at += sizeof(u64))
		if (!host_read(&then, at, sizeof(then), true) ||
		    !host_read_present(&now, at, sizeof(now)) || now != then)
			return false;
	return true;
}

/* The frame of one that has returned since the sample still lies just after its caller's. */
static bool is_callee(struct python_walk *walk, u64 address, const struct python_frame *caller)
{
	return address - caller->address < MAX_PYTHON_FRAME &&
	       python_read_word(walk, address + walk->layout.frame_previous) == caller->address;
}

/* The unwinder is at the native frame. The line is left out if the function has gone on to another.
 */
static bool is_witnessed(struct python_walk *walk, struct python_frame *frame)
{
	const struct sonde_stack *stack = sonde_stack_of(walk->c);
	const u64 start = stack->bounds[frame->level], end = stack->bounds[frame->level + 1];
	struct testimony testimony = {
		.frame = frame,
		.bytecode = frame->code + walk->layout.code_instructions,
		.bytecode_size = python_read_word(walk, frame->code + walk->layout.object_length) *
				 PYTHON_INSTRUCTION_SIZE,
	};
	bool trusts_stack;
	u64 word;

	for (u32 i = 0; i < UNWIND_N_REGISTERS; i++) {
		if ((frame->level && !(UNWIND_CALLEE_SAVED >> i & 1)) ||
		    !sonde_unwind_register(stack->unwinder, i, &word))
			continue;
		if (is_callee(walk, word, frame))
			return false;
		hear(&testimony, word, true);
	}
	trusts_stack = !testimony.instruction && is_in_same_call(walk, frame->level);
	for (u64 at = start; at < MIN(end, start + MAX_LOOP_FRAME); at += sizeof(word))
		if (host_read(&word, at, sizeof(word), true))
			hear(&testimony, word, trusts_stack);
	frame->has_line = testimony.instruction;
	frame->instruction = testimony.instruction ?: frame->instruction;
	return testimony.has_frame && testimony.has_code;
}

/*
 * A frame that has returned stays in memory for a while, as the callee of whichever takes its
 * caller's place. So the frames must be as they were when they are read again, and no caller may
 * have moved.
 */
static bool holds_together(struct python_walk *walk, const struct python_frame *frames, u32 count)
{
	for (u32 i = 0; i < count; i++)
		if (!python_read(walk, walk->head, frames[i].address, walk->layout.frame_owner) ||
		    HEAD_FIELD(walk, u64, frame_code) != frames[i].code ||
		    (i && HEAD_FIELD(walk, u64, frame_instruction) != frames[i].instruction))
			return false;
	return true;
}

void python_keep_witnessed(struct python_walk *walk, const struct sonde_process *process,
			   u64 age_ns)
{
	struct sonde_unwinder *unwinder = sonde_stack_of(walk->c)->unwinder;
	struct sonde_frame passed;
	bool is_kept = false;
	u32 level = 0, n_kept = 0;

	sonde_unwind_restart(unwinder);
	for (u32 first = 0, count; first < walk->n_frames; first += count) {
		struct python_frame *frames = walk->frames + first;

		for (; level < frames->level; level++)
			sonde_unwind_next(unwinder, process, &passed);
		for (count = 1; first + count < walk->n_frames && frames[count].level == level;)
			count++;
		is_kept = age_ns < MAX_AGE_NS && holds_together(walk, frames, count) &&
			  is_witnessed(walk, frames);
		for (u32 i = 0; is_kept && i < count; i++)
			walk->frames[n_kept++] = frames[i];
	}
	walk->is_broken |= n_kept < walk->n_frames;
	walk->is_too_deep &= is_kept;
	walk->n_frames = n_kept;
}
