/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the thread-local variables of a library. */
#include "runtime/core/core.h"
#include "runtime/core/base.h"

/* The GNU C library's vector of a thread's blocks. Its length is in the entry before the first. */
struct block_entry {
	u64 block, to_free;
};

s64 sonde_p_thread_block(struct sonde_ctx *c, s64 thread, s64 module)
{
	u64 vector = sonde_p_uread(c, thread + sizeof(u64), sizeof(u64));
	s64 length = sonde_p_uread(c, vector - sizeof(struct block_entry), sizeof(u64));
	s64 block = 0;

	if (module > 0 && module <= length)
		block = sonde_p_uread(c, vector + module * sizeof(struct block_entry), sizeof(u64));
	if (block <= 0)
		sonde_fail(c, SONDE_ERROR_FAULT,
			   "this thread has not used the library's thread-local variables yet",
			   NULL);
	return block;
}
