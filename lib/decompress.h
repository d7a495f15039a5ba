/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_LIB_DECOMPRESS_H
#define SONDE_LIB_DECOMPRESS_H

#include "lib/strbuf.h"

/* Whether the data starts as xz, zstd or gzip does. */
bool is_compressed(const void *data, size_t size);

/* Appends the first stream of the data. Returns -1 if it is damaged or grows past 2 GiB. */
int decompress(const void *data, size_t size, struct strbuf *out);
/* The same for all frames of data in zstd's format. */
int decompress_zstd_frames(const void *data, size_t size, struct strbuf *out);

#endif
