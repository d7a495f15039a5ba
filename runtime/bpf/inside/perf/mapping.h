/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_BPF_INSIDE_PERF_MAPPING_H
#define SONDE_BPF_INSIDE_PERF_MAPPING_H

#include "runtime/core/base.h"

#define VMA_UNKNOWN U64_MAX

/*
 * The first vm_area_struct that ends above an address, or 0. No lock is taken, so the answer is
 * VMA_UNKNOWN where another thread is seen to have changed the mappings meanwhile.
 */
u64 find_vma(u64 mm, u64 address);

#endif
