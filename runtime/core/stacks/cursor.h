/* SPDX-License-Identifier: GPL-2.0 */
/* Takes numbers from .eh_frame, in DWARF's encodings. */
#ifndef SONDE_CORE_STACKS_CURSOR_H
#define SONDE_CORE_STACKS_CURSOR_H

#include "runtime/core/base.h"
#include "runtime/core/stacks/unwind.h"

/* The parts of an address's encoding. */
enum {
	POINTER_FORM = 0x0f,
	POINTER_BASE = 0x70,
	POINTER_PC_RELATIVE = 0x10,
};

/* Reading past the end gives zeros, and sets bad. */
struct cursor {
	const struct sonde_eh_frame *section;
	u32 at, end;
	bool bad;
};

u64 sonde_take_unsigned(struct cursor *cursor, u32 size);
s64 sonde_take_signed(struct cursor *cursor, u32 size);
u64 sonde_take_leb(struct cursor *cursor, bool is_signed);
u64 sonde_take_uleb(struct cursor *cursor);
s64 sonde_take_sleb(struct cursor *cursor);
/* An address in one of the DW_EH_PE encodings. */
u64 sonde_take_pointer(struct cursor *cursor, u8 encoding);
struct cursor sonde_take_bytes(struct cursor *cursor, u64 size);
/* A length, and a cursor over that many bytes. */
struct cursor sonde_take_block(struct cursor *cursor);

#endif
