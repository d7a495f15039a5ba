/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of the generated code of one process, and when to find out more. */
#ifndef SONDE_CONSOLE_LIVE_JIT_PROCESS_H
#define SONDE_CONSOLE_LIVE_JIT_PROCESS_H

#include "debuginfo/jit/readers.h"
#include "lib/jit/news.h"
#include "runtime/abi/types.h"

/* Times named _at are of our clock, and those named _ns of the probed machine's. */
struct jit_process {
	u32 pid;
	struct jit_process *earlier; /* that had its id */
	bool is_watched;      /* it is a target, so it is read even while no stack needs it */
	bool is_active;	      /* it is to be read again, or its names are still kept */
	bool may_ask;	      /* if it is a JVM */
	struct jit_news news; /* the latest */
	bool has_files, has_complained;
	struct jit_file_state {
		struct jit_reader reader;
		struct code_history history;
		bool has_said_fault, has_said_bound, needs_sweep;
	} files[N_JIT_FILES];

	u64 first_at;
	u64 wanted_at;	/* when the last stack came that needs it */
	u64 covered_at; /* all that came before this can be named */
	u64 read_at, cost;
	u64 request_at, request_ns; /* when the reading began that is under way, or was the last */
	u64 covered_ns, first_ns;
	u64 n_unnamed;			  /* frames */
	u64 n_running, n_running_unnamed; /* stacks that were taken in such code */
};

void jit_process_deinit(struct jit_process *process);

/* Reads what is new, or takes a step towards that. */
void jit_process_read(struct jit_process *process, u64 run_began_at);
/* Lets go of its files. */
void jit_process_close(struct jit_process *process);
/* When to read next, or NEVER. */
u64 jit_process_due_at(const struct jit_process *process);

static inline bool jit_process_is_asked(const struct jit_process *process)
{
	return process->news.is_jvm && process->may_ask && !process->news.cannot_ask &&
	       !process->news.pieces[JIT_DUMP].exists;
}

struct code_found jit_process_find(const struct jit_process *process, u64 address,
				   struct period when);

#endif
