/* SPDX-License-Identifier: GPL-2.0 */
/* What hits remember of the kernel's addresses, since a lookup takes thousands of instructions. */
#ifndef SONDE_BPF_COMMON_SYMBOLS_H
#define SONDE_BPF_COMMON_SYMBOLS_H

#include "runtime/abi/types.h"

#define N_SYMBOL_MEMOS 2048
#define N_ROLE_MEMOS 4096

/* Only of the kernel itself: a module's addresses may be another's later. */
struct symbol_memo {
	u64 address;
	u32 version; /* odd while it is written */
	u32 offset, size;
	char name[44];
};

struct kernel_memos {
	struct symbol_memo symbols[N_SYMBOL_MEMOS];
	u64 roles[N_ROLE_MEMOS]; /* an address, above a byte with its enum code_role */
};

#endif
