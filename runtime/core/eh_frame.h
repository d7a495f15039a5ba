/* SPDX-License-Identifier: GPL-2.0 */
/* Reads .eh_frame, which may hold anything. */
#ifndef SONDE_CORE_EH_FRAME_H
#define SONDE_CORE_EH_FRAME_H

#include "base.h"
#include "unwind.h"

/* Reading past the end gives zeros, and sets bad. */
struct cursor {
	const struct sonde_eh_frame *section;
	u32 at, end;
	bool bad;
};

u64 sonde_take_unsigned(struct cursor *cursor, u32 size);
s64 sonde_take_signed(struct cursor *cursor, u32 size);
u64 sonde_take_uleb(struct cursor *cursor);
s64 sonde_take_sleb(struct cursor *cursor);
/* An address in one of the DW_EH_PE encodings. */
u64 sonde_take_pointer(struct cursor *cursor, u8 encoding);
/* A length, and a cursor over that many bytes. */
struct cursor sonde_take_block(struct cursor *cursor);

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
bool sonde_eh_frame_index(struct sonde_eh_frame *section);

enum rules_result {
	RULES_FOUND,
	RULES_ABSENT,
	RULES_BAD,
};

/* Sets the unwinder's rules, and in_signal_frame, to those for an address. */
enum rules_result sonde_eh_frame_rules(const struct sonde_eh_frame *section, u64 address,
				       struct sonde_unwinder *unwinder);

#endif
