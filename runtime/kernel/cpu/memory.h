/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which addresses a handler may touch. A fault can be recovered from, but reading a device's
 * register cannot be undone. A CPU's port_memory.h must not call the kernel, whose functions may be
 * probed.
 */
#ifndef SONDE_KERNEL_CPU_MEMORY_H
#define SONDE_KERNEL_CPU_MEMORY_H

enum page_kind {
	PAGE_IS_MEMORY,
	PAGE_IS_ABSENT,
	PAGE_IS_DEVICE,
};

#include "port_memory.h"

static __always_inline bool cpu_is_user_address(unsigned long address);
static __always_inline bool cpu_is_kernel_address(unsigned long address);

/* What is at an address of the given space. Touching PAGE_IS_MEMORY may still fault. */
static __always_inline enum page_kind cpu_page_kind(unsigned long address, bool user);

/* The page of memory that is mapped at an address of either space, or NULL. */
static inline struct page *cpu_page_at(unsigned long address);

/*
 * Between these two, the macros cpu_load(value, address, type, fault) and cpu_store(address, value,
 * type, fault) reach either space. They go to the label `fault` if they cannot.
 */
static __always_inline void cpu_access_begin(bool user);
static __always_inline void cpu_access_end(bool user);

#endif
