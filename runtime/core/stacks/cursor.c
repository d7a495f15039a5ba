// SPDX-License-Identifier: GPL-2.0
#include "runtime/core/stacks/cursor.h"

#include "runtime/core/stacks/bulk.h"

u64 sonde_take_unsigned(struct cursor *cursor, u32 size)
{
	if (cursor->at > cursor->end || size > cursor->end - cursor->at) {
		cursor->bad = true;
		return 0;
	}
	cursor->at += size;
	return bulk_number(cursor->section->data + cursor->at - size, size);
}

static s64 extend_sign(u64 value, u32 bits)
{
	if (!bits || bits >= 64)
		return (s64)value;
	return (s64)(value << (64 - bits)) >> (64 - bits);
}

s64 sonde_take_signed(struct cursor *cursor, u32 size)
{
	return extend_sign(sonde_take_unsigned(cursor, size), 8 * size);
}

u64 sonde_take_leb(struct cursor *cursor, bool is_signed)
{
	u64 value = 0;

	for (u32 bits = 0; bits < 64; bits += 7) {
		u64 byte = sonde_take_unsigned(cursor, 1);

		value |= (byte & 0x7f) << bits;
		if (byte < 0x80)
			return is_signed ? (u64)extend_sign(value, bits + 7) : value;
	}
	cursor->bad = true;
	return 0;
}

u64 sonde_take_uleb(struct cursor *cursor)
{
	return sonde_take_leb(cursor, false);
}

s64 sonde_take_sleb(struct cursor *cursor)
{
	return (s64)sonde_take_leb(cursor, true);
}

u64 sonde_take_pointer(struct cursor *cursor, u8 encoding)
{
	u64 base = encoding & POINTER_BASE ? cursor->section->address + cursor->at : 0;
	u32 form = encoding & POINTER_FORM;

	cursor->bad |= (encoding & POINTER_BASE) > POINTER_PC_RELATIVE;
	switch (form) {
	case 0:
		return base + sonde_take_unsigned(cursor, 8);
	case 1:
	case 9:
		return base + sonde_take_leb(cursor, form == 9);
	case 2 ... 4:
		return base + sonde_take_unsigned(cursor, 1U << (form - 1));
	case 10 ... 12:
		return base + (u64)sonde_take_signed(cursor, 1U << (form - 9));
	default:
		cursor->bad = true;
		return 0;
	}
}

struct cursor sonde_take_bytes(struct cursor *cursor, u64 size)
{
	struct cursor part = *cursor;

	if (cursor->bad || size > cursor->end - cursor->at)
		part.bad = cursor->bad = true;
	else
		cursor->at += (u32)size;
	part.end = cursor->at;
	return part;
}

struct cursor sonde_take_block(struct cursor *cursor)
{
	return sonde_take_bytes(cursor, sonde_take_uleb(cursor));
}
