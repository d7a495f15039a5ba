/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_LIB_BYTES_H
#define SONDE_LIB_BYTES_H

#include "lib/util.h"

/* A view of memory that something else owns. */
struct bytes {
	const char *data;
	size_t size;
};

static inline bool bytes_hold(struct bytes bytes, uint64_t offset, uint64_t size)
{
	return offset <= bytes.size && size <= bytes.size - offset;
}

/* Empty unless all of it lies inside. */
static inline struct bytes bytes_part(struct bytes bytes, uint64_t offset, uint64_t size)
{
	if (!bytes_hold(bytes, offset, size))
		return (struct bytes){};
	return (struct bytes){ bytes.data + offset, size };
}

/* Reads a little-endian number of up to 8 bytes. What lies outside reads as 0. */
static inline uint64_t bytes_number(struct bytes bytes, size_t offset, size_t size)
{
	uint64_t number = 0;

	if (bytes_hold(bytes, offset, size))
		memcpy(&number, bytes.data + offset, size);
	return number;
}

/* Drops up to count bytes from the front. */
static inline void bytes_skip(struct bytes *bytes, size_t count)
{
	count = MIN(count, bytes->size);
	bytes->data += count;
	bytes->size -= count;
}

static inline uint64_t bytes_take_uleb128(struct bytes *from)
{
	uint64_t number = 0;

	for (unsigned int shift = 0; from->size && shift < 64; shift += 7) {
		uint8_t byte = *from->data++;

		from->size--;
		number |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			break;
	}
	return number;
}

#endif
