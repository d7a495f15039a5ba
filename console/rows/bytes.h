/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers in LEB128, and bytes that may end too soon. */
#ifndef SONDE_CONSOLE_ROWS_BYTES_H
#define SONDE_CONSOLE_ROWS_BYTES_H

#include "lib/strbuf.h"

/* Once something is missing, is_short stays set and all that is taken is 0 or NULL. */
struct byte_reader {
	const char *next, *end;
	bool is_short;
};

static inline const void *take_bytes(struct byte_reader *reader, uint64_t size)
{
	const char *taken = reader->next;

	reader->is_short |= size > (uint64_t)(reader->end - taken);
	if (reader->is_short)
		return NULL;
	reader->next += size;
	return taken;
}

static inline uint64_t take_unsigned(struct byte_reader *reader)
{
	uint64_t number = 0;
	const uint8_t *byte;

	for (int shift = 0; shift < 64 && (byte = take_bytes(reader, 1)); shift += 7) {
		number |= (uint64_t)(*byte & 0x7f) << shift;
		if (*byte < 0x80)
			return number;
	}
	reader->is_short = true;
	return 0;
}

static inline void put_unsigned(struct strbuf *out, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		strbuf_addc(out, (char)(number | 0x80));
	strbuf_addc(out, (char)number);
}

/* The sign is the lowest bit, so that small numbers of both signs are short. */
static inline int64_t take_signed(struct byte_reader *reader)
{
	uint64_t bits = take_unsigned(reader);

	return (int64_t)(bits >> 1 ^ -(bits & 1));
}

static inline void put_signed(struct strbuf *out, int64_t number)
{
	put_unsigned(out, (uint64_t)number << 1 ^ -(uint64_t)(number < 0));
}

#endif
