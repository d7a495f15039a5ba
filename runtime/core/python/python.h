/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Python's frames in a user stack. A place in Python code, which is a function with its file and a
 * line, gets an address that no real code can have. So it goes wherever a native frame does: into a
 * string of addresses, an array's key, and a stack that is printed after its process has gone.
 */
#ifndef SONDE_CORE_PYTHON_PYTHON_H
#define SONDE_CORE_PYTHON_PYTHON_H

#include "runtime/core/stacks/unwind.h"

/* Places are numbered from here, where no CPU has addresses. */
#define PYTHON_ADDRESSES 0x7079000000000000ULL

static inline bool is_python_address(u64 address)
{
	return address >> 32 == PYTHON_ADDRESSES >> 32;
}

struct sonde_run;

/* Gives the run its table of places, if it walks user stacks. Returns false for lack of memory. */
bool python_prepare(struct sonde_run *run);

/* How much of a stack's scratch memory python_interleave() takes. */
u64 python_walk_memory(u32 max_depth);

/*
 * The context's stack has just been unwound, and has met an interpreter. Replaces each frame of its
 * bytecode loop with the Python frames that this runs. What cannot be trusted stays native, and is
 * counted.
 */
void python_interleave(struct sonde_ctx *c, const struct sonde_process *process);

/* Leaves the spot alone if the address is that of no place. */
void python_locate(struct sonde_ctx *c, u64 address, struct sonde_spot *spot);

#endif
