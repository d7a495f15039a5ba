/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_GUEST_DECOMPRESS_H
#define SONDE_GUEST_DECOMPRESS_H

#include "lib/strbuf.h"

/* Appends the contents of an xz or zstd stream, and ignores what follows it. */
int decompress(const void *data, size_t size, struct strbuf *out);

#endif
