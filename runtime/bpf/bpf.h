/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The BPF runtime, as the agent sees it. It has a copy of core to itself, so it is linked into one
 * object that exports only these. They are the operations of a struct loader.
 */
#ifndef SONDE_BPF_BPF_H
#define SONDE_BPF_BPF_H

#include <sys/types.h>

#include "lib/failure.h"
#include "runtime/abi/control.h"

int sonde_bpf_load(const void *image, size_t size, struct failure *why);
int sonde_bpf_control(const struct sonde_header *message);
ssize_t sonde_bpf_read(void *buffer, size_t size);
void sonde_bpf_abandon(void);
int sonde_bpf_unload(struct failure *why);

#endif
