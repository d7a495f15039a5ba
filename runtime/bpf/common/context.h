/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A context is what one hit runs in: one of core's CPUs, and a stack of frames. BPF programs can be
 * interrupted and preempted, so each processor has a context of its own, and all share some spare
 * ones. Two more are for the handlers that the agent runs.
 */
#ifndef SONDE_BPF_COMMON_CONTEXT_H
#define SONDE_BPF_COMMON_CONTEXT_H

#include "runtime/abi/bpf.h"

#define CONTEXT_WORDS SONDE_MAX_ARGUMENTS

enum context_kind {
	CONTEXT_OF_PROCESSOR,
	CONTEXT_SPARE,
	CONTEXT_OF_TIMERS, /* and of all else that the agent runs while the run is live */
	CONTEXT_OF_RUN,	   /* core's own CPU */
};

struct context {
	u64 kernel_stack; /* the frame pointer of the program that has claimed it, or 0 */
	u32 processor;
	u32 kind;
	struct sonde_cpu *cpu;
	u32 frame;	  /* where a call goes on, which has been left off; or 0 */
	bool wants_agent; /* it has been, to wait for the reader */
	bool must_retry;  /* a handler that the agent runs has given way */
	bool can_wait;	  /* for a hit that it has preempted */
	s32 countdown,
		untimed; /* the hit that makes it 0 is timed; and so many before it are not */
	u64 task;	 /* that the hit is about, with SONDE_TRAIT_GIVEN_TASK */
	void *detail;	 /* for the primitives of the hit's source */
	u64 words[CONTEXT_WORDS];
	char stack[] __attribute__((__aligned__(64)));
};

/* This lies at the start of the heap, where it takes one instruction to reach. */
struct heap_header {
	char null[1024];
	u64 unserved; /* hits that found no context */
};

#define HEAP_HEADER ((struct heap_header *)SONDE_BPF_HEAP)

#endif
