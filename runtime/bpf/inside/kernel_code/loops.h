/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A function whose loop starts at its first instruction hits a probe there on each pass. Guards at
 * the jumps that lead back leave a note among the awaited calls, by which the next hit is known to
 * be no call.
 */
#ifndef SONDE_BPF_INSIDE_KERNEL_CODE_LOOPS_H
#define SONDE_BPF_INSIDE_KERNEL_CODE_LOOPS_H

#include "runtime/bpf/common/kernel_code.h"
#include "runtime/bpf/inside/hit.h"

/*
 * For each hit of a place that has LOOP_FLAGS. Runs those of its sites that are not returns, and
 * tells whether the hit was only a pass through the loop.
 */
bool loops_take_pass(struct context *context, const struct code_place *place);

#endif
