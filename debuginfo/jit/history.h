/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which generated code lay at an address, and when. A JIT compiler frees code and uses its place
 * again, so an address alone means nothing. Times are those of the monotonic clock.
 */
#ifndef SONDE_DEBUGINFO_JIT_HISTORY_H
#define SONDE_DEBUGINFO_JIT_HISTORY_H

#include "lib/strbuf.h"
#include "lib/table.h"

#define MAX_HISTORY_MIB 256
#define NEVER UINT64_MAX

/* Something happened after the first and by the second. */
struct period {
	uint64_t from, to;
};

struct code_line {
	uint32_t offset, line;
	const char *file;
};

struct generated_code {
	uint64_t start;
	uint32_t size;
	const char *name;
	const char *script;	     /* that it was made from, or NULL */
	VEC(struct code_line) lines; /* in order of offset */
	struct period born;
	uint64_t gone;	 /* by when it is known to be, or NEVER */
	uint64_t listed; /* when a file last had it */
	struct generated_code *next;
};

/* All zeroes is an empty one. */
struct code_history {
	struct arena arena;
	struct table pages;	     /* what has lain in each, the newest first */
	struct table texts;	     /* for code to share */
	struct generated_code *code; /* all that is not known to be gone */
	bool has_forgotten;
};

void history_deinit(struct code_history *history);

/* Forgets everything if it has outgrown its bound. What is added afterwards is right by itself. */
void history_make_room(struct code_history *history);
/* Returns the history's own copy. */
const char *history_text(struct code_history *history, const char *text);
/* Takes the place of all that was there. The texts and lines must be the history's own. */
void history_add(struct code_history *history, struct generated_code code);
/* What was last added there, if it starts there and is not known to be gone; or NULL. */
struct generated_code *history_newest(const struct code_history *history, uint64_t start);
/* All that no file has had since the start of the period was gone by its end. */
void history_sweep(struct code_history *history, struct period period);

struct code_found {
	const struct generated_code *code;  /* or NULL */
	bool is_ambiguous;		    /* code of another name may have been there instead */
	const struct generated_code *later; /* the first that came there afterwards, or NULL */
	bool is_later_ambiguous;	    /* code of another name was told of along with that */
};

struct code_found history_find(const struct code_history *history, uint64_t address,
			       struct period when);

/* NULL if the code has no line there. */
const struct code_line *code_line_at(const struct generated_code *code, uint64_t address);

#endif
