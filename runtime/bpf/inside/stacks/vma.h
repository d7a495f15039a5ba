/* SPDX-License-Identifier: GPL-2.0 */
/* Looks into an address space, without its lock. */
#ifndef SONDE_BPF_INSIDE_STACKS_VMA_H
#define SONDE_BPF_INSIDE_STACKS_VMA_H

#include "runtime/bpf/inside/kernel.h"

#define VM_EXEC 0x4
#define VM_GROWSDOWN 0x100

/* A mapping, or the gap between two. */
struct span {
	u64 vma; /* 0 in a gap */
	u64 start, end;
};

/* The end is 0 if another thread kept changing the tree, or in the last gap. */
struct span find_span(u64 mm, u64 address);

#endif
