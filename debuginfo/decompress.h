/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_DEBUGINFO_DECOMPRESS_H
#define SONDE_DEBUGINFO_DECOMPRESS_H

#include "debuginfo/bytes.h"
#include "lib/strbuf.h"

/* Whether the data starts as xz, zstd or gzip does. */
bool is_compressed(struct bytes packed);

/* Appends the first stream of the data. Returns -1 if it is damaged or grows past 2 GiB. */
int decompress_bytes(struct bytes packed, struct strbuf *out);

#endif
