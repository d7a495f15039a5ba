/* SPDX-License-Identifier: GPL-2.0 */
/* The count that keeps a CPU from being preempted, and tells which interrupts it is in. */
#ifndef SONDE_BPF_INSIDE_PREEMPT_H
#define SONDE_BPF_INSIDE_PREEMPT_H

#include "runtime/bpf/inside/kernel.h"

#define PREEMPT_DEPTH 0xff
#define SERVING_SOFTIRQ 0x100
#define ONE_HARDIRQ 0x10000
#define HARDIRQS 0xf0000
#define NMIS 0xf00000
#define INTERRUPTS (SERVING_SOFTIRQ | HARDIRQS | NMIS)

/* A kernel that counts how often interrupts were turned off has that in the third byte. */
static inline u64 in_usual_layout(u64 count)
{
	return VARIABLE(local_interrupt_disable_state) ?
		       (count & 0xffff) | (count >> 8 & 0x7f0000) :
		       count;
}

/* Some kernels keep it in a structure. A real-time one serves softirqs in threads. */
static inline u64 preempt_count(void)
{
	u64 count =
		VARIABLE(pcpu_hot) ?
			bpf_this_cpu(VARIABLE(pcpu_hot), OFFSET_OF(pcpu_hot, preempt_count), 4) :
			in_usual_layout(bpf_this_cpu(VARIABLE(__preempt_count), 0, 4));

	return HAS(task_struct, softirq_disable_cnt) ? count | CURRENT(softirq_disable_cnt) : count;
}

static inline u64 preempt_count_of(u32 processor)
{
	return VARIABLE(pcpu_hot) ?
		       FIELD(bpf_per_cpu(VARIABLE(pcpu_hot), processor), pcpu_hot, preempt_count) :
		       in_usual_layout(peek(bpf_per_cpu(VARIABLE(__preempt_count), processor), 4));
}

#endif
