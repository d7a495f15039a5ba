/* SPDX-License-Identifier: GPL-2.0 */
/* What stays the same about an object, wherever it is loaded. */
#ifndef SONDE_DEBUGINFO_LAYOUT_H
#define SONDE_DEBUGINFO_LAYOUT_H

#include "debuginfo/debuginfo.h"

/* How far an address of the kernel lies past one of its symbols. */
int kernel_distance(struct object *kernel, const char *from, uint64_t address, int64_t *distance,
		    struct failure *why);

/* The address of a program's first executable segment, and its offset in the file. */
int program_code_start(const struct object *program, uint64_t *address, uint64_t *offset,
		       struct failure *why);

/* Each kind says to what offset is added, to give a thread's block of an object's variables. */
enum thread_block_kind {
	THREAD_BLOCK_FIXED,   /* the thread pointer */
	THREAD_BLOCK_STATIC,  /* that, plus the word at slot */
	THREAD_BLOCK_DYNAMIC, /* the thread's block for the module whose number is at slot */
};

struct thread_block {
	enum thread_block_kind kind;
	uint64_t slot; /* an address that the dynamic linker fills in */
	int64_t offset;
};

int program_thread_block(const struct object *program, struct thread_block *block,
			 struct failure *why);

#endif
