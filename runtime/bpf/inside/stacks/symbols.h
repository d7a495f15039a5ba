/* SPDX-License-Identifier: GPL-2.0 */
/* The names of the kernel's addresses. */
#ifndef SONDE_BPF_INSIDE_STACKS_SYMBOLS_H
#define SONDE_BPF_INSIDE_STACKS_SYMBOLS_H

#include "runtime/core/stacks/stack.h"

/* As sonde_locator.locate. */
void symbols_locate(struct sonde_ctx *c, u64 address, u32 layer, struct sonde_spot *spot);

enum code_role {
	CODE_PLAIN,
	CODE_OF_BPF,	    /* a program, or what leads to it from a tracepoint */
	CODE_OF_TRAMPOLINE, /* which a function with fentry or fexit calls first of all */
	CODE_OF_ENTRY,	    /* for an interrupt or an exception */
};

enum code_role role_of(struct sonde_ctx *c, u64 address);

#endif
