/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the bulk of an image: its rules, their index and its table. BPF has no room for those where
 * its pointers lead, so there they have addresses of the kernel's.
 */
#ifndef SONDE_CORE_STACKS_BULK_H
#define SONDE_CORE_STACKS_BULK_H

#include "runtime/core/base.h"
#include "runtime/core/host.h"

#ifdef __wasm__

void bulk_copy(void *to, const void *from, u32 size);

static inline u64 bulk_number(const u8 *from, u32 size)
{
	u64 value = 0;

	bulk_copy(&value, from, size);
	return value;
}

/* The copy lies in the buffer of the context's stack. */
const char *bulk_text(struct sonde_ctx *c, const char *text);

#else

static ALWAYS_INLINE void bulk_copy(void *to, const void *from, u32 size)
{
	memcpy(to, from, size);
}

static inline u64 bulk_number(const u8 *from, u32 size)
{
	u64 value = 0;

	for (u32 i = 0; i < size; i++)
		value |= (u64)from[i] << 8 * i;
	return value;
}

#define bulk_text(c, text) (text)

#endif

#define BULK(type, from)                                  \
	({                                                \
		type copy_;                               \
		bulk_copy(&copy_, (from), sizeof(copy_)); \
		copy_;                                    \
	})

#endif
