/* SPDX-License-Identifier: GPL-2.0 */
/* Calls and waits, written one by one: as text, as JSON, or as the events that Perfetto reads. */
#ifndef SONDE_CONSOLE_FORMAT_TIMELINE_H
#define SONDE_CONSOLE_FORMAT_TIMELINE_H

#include "console/format/format.h"
#include "console/rows/row.h"

/* These two keep their own part of a line once it has been made. */
struct timeline_function {
	const char *name, *object;
	const char *shown;
};

struct timeline_thread {
	const char *host; /* or "" */
	const char *command;
	s64 pid, tid;
	s64 goroutine;	  /* a number for each, from 1; or 0 */
	bool is_borrowed; /* by an interrupt; or it is an idle task */
	s64 process_track, track;
	const char *shown;
};

enum happening_kind {
	HAPPENING_CALL,
	HAPPENING_WAIT, /* a stretch between two probes, with some time off the CPU in it */
	HAPPENING_LOSS,
};

enum call_end {
	CALL_IS_OPEN,
	CALL_RETURNED,
	CALL_THROWN,
	CALL_LEFT,
	CALL_UNFINISHED,
	CALL_END_LOST, /* so it has no duration */
	N_CALL_ENDS,
};

enum wait_kind {
	WAIT_BLOCKED,
	WAIT_PREEMPTED,
	WAIT_HELD, /* by Sonde, for room in the output */
	N_WAIT_KINDS,
};

extern const char *const call_end_names[N_CALL_ENDS];
extern const char *const wait_names[N_WAIT_KINDS];

struct happening {
	struct timeline_thread *thread;	    /* of all but a loss */
	struct timeline_function *function; /* of a call */
	char *arguments, *result;	    /* or NULL */
	s64 start_ns, ns;
	union {
		s64 waits[N_WAIT_KINDS]; /* with those of its callees */
		s64 records;		 /* that are lost */
	};
	u32 depth;
	enum happening_kind kind : 8;
	enum call_end end : 8;
	bool is_resumed; /* it comes at its end, since what it has called could not wait for that */
};

/* All zeroes but for the first three is one that has nothing yet. */
struct timeline {
	struct arena *arena;
	enum output_format format;
	const char *origin;
	bool has_begun;
	s64 lost; /* records, since the last call in JSON */
};

/* A call may be added while it is open. It is then added again, as resumed. */
void timeline_add(struct timeline *timeline, const struct happening *happening, struct strbuf *out);
void timeline_end(struct timeline *timeline, struct strbuf *out);

/* The rest is for the formats, which write millions of lines and so do without printf(). */

void trace_event_begin(const struct timeline *timeline, struct strbuf *out);
void trace_event_add(struct timeline *timeline, const struct happening *happening,
		     struct strbuf *out);
void trace_event_end(struct strbuf *out);

#define add_literal(out, text) strbuf_add(out, "" text, sizeof(text) - 1)

/* Appends number / 10^decimals, after enough spaces to fill the width. */
void add_fixed_point(struct strbuf *out, u64 number, u32 decimals, u32 width);
/* The members "arguments", "result" and "end", and one for each kind of wait, where there are any.
 */
void add_json_details(struct strbuf *out, const struct happening *happening);

#endif
