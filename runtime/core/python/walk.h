/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One reading of a thread's Python frames. The process may have written anything, and may be
 * changing it, so each value is checked and the work is bounded.
 */
#ifndef SONDE_CORE_PYTHON_WALK_H
#define SONDE_CORE_PYTHON_WALK_H

#include "runtime/core/base.h"
#include "runtime/core/python/python.h"

#define PYTHON_INSTRUCTION_SIZE 2ULL
#define PYTHON_MAX_HEAD 200 /* of a frame, a string or a code object */
#define PYTHON_MAX_TEXT 512 /* bytes of a string as Python keeps it */
/* A text in UTF-8 is at most twice as long, and may be followed by "...". */
#define PYTHON_DRAFT_WORDS (2 * PYTHON_MAX_TEXT / sizeof(u64) + 1)

struct python_frame {
	u64 address, code, instruction;
	u32 level; /* of the native frame that runs it */
	bool is_generator;
	bool has_line;
};

struct python_text {
	u64 address, hash;
	u32 length, width; /* in characters, and of each */
	bool is_cut;
	u64 words[PYTHON_MAX_TEXT / sizeof(u64) + 1];
};

struct python_walk {
	struct sonde_ctx *c;
	const struct python_interpreter *python;
	struct python_layout layout;
	u64 bias;
	s32 reads_left;

	struct sonde_frame *natives;
	u32 n_natives;
	u32 n_frames, max_frames;
	bool is_too_deep; /* for that */
	bool is_broken;	  /* the chain of frames ended where it should not */

	u64 code_type; /* or 0 until it has been seen */
	struct python_text name, file;
	u8 head[PYTHON_MAX_HEAD]; /* of the object at hand */
	u64 draft[PYTHON_DRAFT_WORDS];
	struct python_frame frames[]; /* the innermost first */
};

bool python_read(struct python_walk *walk, void *to, u64 from, u32 size);
/* Gives 0 for what cannot be read. */
u64 python_read_word(struct python_walk *walk, u64 from);

#define HEAD_FIELD(walk, type, field)                                                 \
	({                                                                            \
		type value_;                                                          \
		memcpy(&value_, (walk)->head + (walk)->layout.field, sizeof(value_)); \
		value_;                                                               \
	})

/* chain.c: fills in the frames. Returns the state of the thread on this stack, or 0. */
u64 python_find_frames(struct python_walk *walk);

/* witness.c: for a thread that has run on. Leaves out the frames that may have changed. */
void python_keep_witnessed(struct python_walk *walk, const struct sonde_process *process,
			   u64 age_ns);

/* code.c */
enum python_naming {
	PYTHON_NAMED,
	PYTHON_HIDDEN, /* as in a traceback: the frame has not begun to run its own code */
	PYTHON_UNREADABLE,
	PYTHON_NO_ROOM,
};

enum python_naming python_name_frame(struct python_walk *walk, const struct python_frame *frame,
				     u64 *address);

#endif
