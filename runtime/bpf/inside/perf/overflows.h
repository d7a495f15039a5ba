/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_BPF_INSIDE_PERF_OVERFLOWS_H
#define SONDE_BPF_INSIDE_PERF_OVERFLOWS_H

#include "runtime/bpf/inside/perf/site.h"

/* For each overflow that reaches its program, whether or not a handler is run for it. */
void note_overflow(struct context *context, struct local_event *on);

#endif
