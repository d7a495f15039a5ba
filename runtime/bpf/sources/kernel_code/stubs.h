/* SPDX-License-Identifier: GPL-2.0 */
/* Makes the stubs that runtime/bpf/common/tracepoint.h describes. */
#ifndef SONDE_BPF_SOURCES_KERNEL_CODE_STUBS_H
#define SONDE_BPF_SOURCES_KERNEL_CODE_STUBS_H

#include "runtime/bpf/sources/source.h"

u64 stubs_need(void);
/* For so many stubs. Returns -1 after source_fail(). */
int stubs_prepare(u32 count);
/* Returns one that jumps to the program, or -1 with errno set. */
int stub_load(const struct site_group *group, u32 n_arguments, int program);

#endif
