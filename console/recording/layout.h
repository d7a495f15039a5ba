/* SPDX-License-Identifier: GPL-2.0 */
/* The file of a recording, as docs/recordings.md describes it. */
#ifndef SONDE_CONSOLE_RECORDING_LAYOUT_H
#define SONDE_CONSOLE_RECORDING_LAYOUT_H

#include "runtime/abi/types.h"

#define RECORDING_MAGIC "SONDEREC"
#define RECORDING_VERSION 1

/* These two are little-endian. */
struct recording_header {
	char magic[8];
	u32 version;
};

/* A zstd frame with a checksum follows, and then zeroes up to the size. */
struct chunk_header {
	u32 size;
	u32 inverse; /* of the size, so that damage to that is not taken for the end of the file */
};

/* What a chunk unpacks to is at most this large, and at most so many times its size. */
#define MAX_CHUNK_SIZE ((size_t)64 << 20)
#define MAX_CHUNK_RATIO 64

/* A chunk holds whole entries, each of which starts with one of these. */
enum entry_tag {
	ENTRY_TEXT = 1,
	ENTRY_FRAME,
	ENTRY_TYPE,
	ENTRY_ROW,
	ENTRY_TIME,
	ENTRY_LAST,
};

#endif
