/* SPDX-License-Identifier: GPL-2.0 */
/* One machine of a fleet: a process that is its console, and what comes from that. */
#ifndef SONDE_CONSOLE_FLEET_MEMBER_H
#define SONDE_CONSOLE_FLEET_MEMBER_H

#include <sys/types.h>

#include "console/live/gate.h"
#include "console/senders.h"
#include "console/recording/recording.h"

enum member_stage {
	MEMBER_WAITING, /* for its turn to connect */
	MEMBER_PREPARING,
	MEMBER_READY,
	MEMBER_ARMED,
	MEMBER_EXITED, /* some of its rows may be unread */
	MEMBER_GONE,
};

/* What its descriptors are for. */
enum member_fd {
	MEMBER_GATE,
	MEMBER_ROWS,
	MEMBER_STDOUT,
	MEMBER_STDERR,
	N_MEMBER_FDS
};

/* Runs in the member's process, and returns its exit status. */
typedef int member_fn(void *context, u32 index, struct gate *gate);

struct member {
	u32 index;
	const char *name;
	enum member_stage stage;
	pid_t pid;
	int fds[N_MEMBER_FDS];
	u64 began_ns;
	bool has_failed;
	bool has_started, is_whole; /* its script */

	struct sender out, err; /* for the lines of its stdout and its stderr */
	struct strbuf said;	/* what has come on its stderr, and is yet to be shown */

	FILE *stream;
	struct arena arena;
	struct recording *recording; /* each attempt with a runtime has one */
	VEC(struct recording *) recordings;
	struct row settings, run; /* without a type until they have come */
	bool may_have_rows;
	struct row next; /* has a type while it waits for its turn */
	u64 n_intervals;
};

struct members {
	VEC_FIELDS(struct member);
};

void member_init(struct member *member, u32 index, const char *name);
/* Reports point into its recordings, so this comes after their end. */
void member_deinit(struct member *member);

/* Only a member that keeps it has our stdin. */
int member_start(struct member *member, member_fn *run, void *context, bool is_alone,
		 bool keeps_stdin, struct failure *why);
void member_tell(const struct member *member, enum gate_word word);
/* Ends it, unless it has ended, with a cause that its stderr then tells. */
void member_cut_off(struct member *member, const char *format, ...) __printf(2, 3);

/* These take what has arrived, without waiting. The first can change its stage. */
void member_read_gate(struct member *member);
void member_read_text(struct member *member, enum member_fd which, struct strbuf *text);
/* Returns whether it has a next row. */
bool member_read_row(struct member *member);

/* Whether its process will soon have to wait for its rows to be read. */
bool member_is_congested(const struct member *member);

#endif
