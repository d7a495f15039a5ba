/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hit's c->regs is a struct registers in the heap. Where the kernel's context starts with one, as
 * for kprobes, uprobes and perf events, that is the copy in the context's words.
 */
#ifndef SONDE_BPF_INSIDE_REGISTERS_H
#define SONDE_BPF_INSIDE_REGISTERS_H

#include "runtime/bpf/inside/hit.h"

#include "port_registers.h"

_Static_assert(sizeof(struct registers) <= CONTEXT_WORDS * sizeof(u64), "registers must fit");

/* Those that the current thread has in user mode. Returns false in a kernel thread. */
bool read_user_registers(struct registers *regs);

#endif
