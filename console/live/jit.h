/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names for the code that JIT compilers generate. A stack can be named only once its process's
 * files have been read after it was taken, and a JVM is asked only now and then. So a stack may
 * have to wait, and with it all output that follows.
 */
#ifndef SONDE_CONSOLE_LIVE_JIT_H
#define SONDE_CONSOLE_LIVE_JIT_H

#include "console/live/jit_process.h"
#include "console/live/run.h"

#define JIT_OBJECT "[jit]"
#define REPLACED_CODE "[replaced code]"

/* Start from the options. */
struct jit {
	const struct run_options *options;
	bool is_patient; /* nobody sees a row before the run is over */
	struct arena arena;
	struct table processes; /* the latest with each id */
	VEC(struct jit_process *) active, watched;
	u64 began_at;
	bool is_over;
	bool has_advised_on_node, has_advised_on_jvm, has_advised_on_frames;
};

void jit_deinit(struct jit *jit);

void jit_start(struct jit *jit);
/* For a process of the command. */
void jit_watch(struct jit *jit, u32 pid);

/* Takes note of what a stack needs, as it comes. The record need not make sense. */
void jit_expect(struct jit *jit, const struct sonde_stack_record *record, u64 came_at);
bool jit_can_name(struct jit *jit, const struct sonde_stack_record *record, u64 came_at);

/* Reads what is due. All the stacks that came before named_at have been named. */
void jit_poll(struct jit *jit, u64 named_at);
/* Reads sooner than the cost of that would have it. */
void jit_hurry(struct jit *jit);
/* When a reading is next due, or NEVER. */
u64 jit_due_at(const struct jit *jit);
/* Reads all that is still wanted, which may take a JVM some time. Then all stacks can be named. */
void jit_finish(struct jit *jit);
/* Tells the user how the code that has had no names can get them. */
void jit_advise(struct jit *jit);

struct jit_place {
	struct code_found found;
	u64 address;	 /* in the code */
	bool ends_stack; /* the callers that seem to follow cannot be trusted */
	bool is_running; /* the stack was taken there */
};

static inline bool frame_row_is_unplaced(const struct sonde_frame_row *row)
{
	return !row->image && row->kind < SONDE_FRAME_CUT;
}

/* For such a row of a user stack. */
struct jit_place jit_find(struct jit *jit, const struct sonde_frame_row *row);

#endif
