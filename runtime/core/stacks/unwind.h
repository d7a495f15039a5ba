/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Walks a user stack by the rules in .eh_frame, or by frame pointers where there are none. Neither
 * the rules nor the stack are trusted, and the work for one stack is bounded.
 */
#ifndef SONDE_CORE_STACKS_UNWIND_H
#define SONDE_CORE_STACKS_UNWIND_H

#include "runtime/core/stacks/stack.h"
#include "runtime/core/cpu/unwind.h"

/* An image where a process has it. */
struct sonde_mapping {
	struct sonde_image *image;
	u64 bias;
	u32 layer;
};

#define SONDE_CALLER_UNKNOWN (~1ULL)

struct sonde_process {
	bool (*find)(u64 address, struct sonde_mapping *mapping);
	/*
	 * The address that a return probe took off the stack, for the return that leaves
	 * sp; SONDE_CALLER_UNKNOWN if that cannot be read; or 0 if none did.
	 */
	u64 (*displaced)(u64 sp);
};

struct unwind_registers {
	u64 values[UNWIND_N_REGISTERS];
	u32 known; /* a bit for each */
	u32 saved; /* those whose values are still only the addresses of their values */
};

struct unwind_rule {
	u8 kind; /* enum rule_kind */
	u8 base; /* a register */
	s32 value;
};

struct unwind_rules {
	struct unwind_rule cfa;
	struct unwind_rule of[UNWIND_N_REGISTERS];
};

#define UNWIND_MAX_REMEMBERED 4
#define UNWIND_MAX_MAPPINGS 6

/* Too large for a handler's own stack. */
struct sonde_unwinder {
	struct unwind_registers first, registers, next;
	struct unwind_rules rules, initial, remembered[UNWIND_MAX_REMEMBERED];
	struct sonde_mapping mappings[UNWIND_MAX_MAPPINGS]; /* the first that this stack has met */
	u32 n_mappings;
	struct sonde_mapping python; /* the innermost interpreter so far; or without an image */
	u64 copy_start, copy_size;   /* all that may be read, unless the size is 0 */
	bool is_cut;		     /* the caller that the rules speak of could not be read */
	bool had_rules;
	bool left_python_loop; /* in the last step */
	s32 budget;	       /* of instructions, for the whole stack */
	bool exact;	       /* the pc is not a return address */
	bool first_is_exact;
	bool in_signal_frame;
};

/* The caller has set the registers, and sets the copy afterwards if there is one. */
void sonde_unwind_start(struct sonde_unwinder *unwinder, bool exact);

/* Goes back to the innermost frame, of the same copy. */
void sonde_unwind_restart(struct sonde_unwinder *unwinder);

/* Gives a register of the frame that comes next, if it is known. */
bool sonde_unwind_register(struct sonde_unwinder *unwinder, u32 number, u64 *value);

/* Gives the next frame, from the innermost on. Returns false if there is none. */
bool sonde_unwind_next(struct sonde_unwinder *unwinder, const struct sonde_process *process,
		       struct sonde_frame *frame);

#endif
