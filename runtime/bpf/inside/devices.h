/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's helpers read whatever is mapped, although a read can change a device. */
#ifndef SONDE_BPF_INSIDE_DEVICES_H
#define SONDE_BPF_INSIDE_DEVICES_H

#include "runtime/bpf/inside/kernel.h"

/* Each CPU's port has this. It takes some hundred instructions, but for the kernel's usual places.
 */
bool is_device(u64 address, bool user);
/* The start of the physical page behind an address, or 0 if that is not memory. */
u64 page_behind(u64 address);
/* Likewise in any address space, but it is the kernel's own address of that page. */
u64 page_of(u64 mm, u64 address);

#endif
