/* SPDX-License-Identifier: GPL-2.0 */
/* What stack.c needs of symbol.c. */
#ifndef SONDE_CORE_STACKS_SYMBOL_H
#define SONDE_CORE_STACKS_SYMBOL_H

#include "runtime/core/base.h"
#include "runtime/core/text/sink.h"
#include "runtime/core/stacks/stack.h"

/* Finds the symbol of a frame. Its offset is that of the frame's own address. */
void sonde_frame_locate(struct sonde_ctx *c, const struct sonde_frame *frame,
			const struct sonde_locator *locator, struct sonde_spot *spot);

/* "symbol+0x1c/0x80 [/path/object]" or, without detail, "symbol+0x1c [object]". */
void sonde_spot_describe(struct sonde_sink *sink, u64 address, const struct sonde_spot *spot,
			 bool detail);

#endif
