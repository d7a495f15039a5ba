/* SPDX-License-Identifier: GPL-2.0 */
/* Reads .eh_frame, which may hold anything. */
#ifndef SONDE_CORE_STACKS_EH_FRAME_H
#define SONDE_CORE_STACKS_EH_FRAME_H

#include "runtime/core/stacks/cursor.h"

enum rule_kind {
	RULE_SAME,
	RULE_UNDEFINED,
	RULE_AT_OFFSET, /* saved at the CFA plus the value */
	RULE_IS_OFFSET,
	RULE_REGISTER,	    /* the base plus the value */
	RULE_AT_EXPRESSION, /* the value is the offset of the expression in the section */
	RULE_IS_EXPRESSION,
};

/* Builds the index of a section whose data, address, size and base are set. */
bool sonde_eh_frame_index(struct sonde_eh_frame *section, sonde_allocator *alloc);

bool sonde_eh_frame_same_function(const struct sonde_eh_frame *section, u64 address, u64 other);
/* Finds the extent of the function at an address. */
bool sonde_eh_frame_function(const struct sonde_eh_frame *section, u64 address, u64 *start,
			     u64 *size);

enum rules_result {
	RULES_FOUND,
	RULES_ABSENT,
	RULES_BAD,
	RULES_UNREAD,
};

/* Sets the unwinder's rules, and in_signal_frame, to those for an address. */
enum rules_result sonde_eh_frame_rules(const struct sonde_eh_frame *section, u64 address,
				       struct sonde_unwinder *unwinder);

/* The same. Reading rules costs BPF so much that it remembers the answers. */
#ifdef __wasm__
enum rules_result bulk_rules(const struct sonde_eh_frame *section, u64 address,
			     struct sonde_unwinder *unwinder);
#else
#define bulk_rules sonde_eh_frame_rules
#endif

#endif
