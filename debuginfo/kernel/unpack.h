/* SPDX-License-Identifier: GPL-2.0 */
/* The rarer compressions of boot images. Whoever built such a kernel has the program for it. */
#ifndef SONDE_DEBUGINFO_KERNEL_UNPACK_H
#define SONDE_DEBUGINFO_KERNEL_UNPACK_H

#include "lib/bytes.h"
#include "lib/failure.h"
#include "lib/strbuf.h"

/* Takes the payload of the image at a path, compressed with bzip2, LZ4, LZMA or LZO. */
int unpack_with_program(const char *path, struct bytes payload, struct strbuf *unpacked,
			struct failure *why);

#endif
