/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a console sends to a run. The runtime checks every message, and takes them in this order:
 * SITES once, any number of GLOBAL and of OTHER_TARGET, RUN once. STOP may come at any time, and
 * INPUT when the run has asked for it. So may the answers to an image, which stack.h describes.
 *
 * A loaded module is reached through the file SONDE_CONTROL_PREFIX + its name, which only root can
 * open, and only once. Each write() is one message; that of RUN returns when the run is over, so
 * it takes a thread of its own. read() returns whole records, given room for SONDE_MAX_RECORD, and
 * poll() works. Closing the file ends the run.
 */
#ifndef SONDE_ABI_CONTROL_H
#define SONDE_ABI_CONTROL_H

#include "record.h"
#include "site.h"

#define SONDE_CONTROL_PREFIX "/proc/sonde."
#define SONDE_MAX_MESSAGE (256 * 1024 * 1024)

enum sonde_message_type {
	SONDE_MESSAGE_SITES = 1,
	SONDE_MESSAGE_GLOBAL,
	SONDE_MESSAGE_RUN,
	SONDE_MESSAGE_STOP, /* no body */
	SONDE_MESSAGE_INPUT,
	SONDE_MESSAGE_TABLE,	/* see stack.h */
	SONDE_MESSAGE_ENCODING, /* see event.h */
	SONDE_MESSAGE_MORE_SITES,
	SONDE_MESSAGE_RULES, /* see stack.h */
	SONDE_MESSAGE_OTHER_TARGET,
	/* The agent's own start here. */
	SONDE_MESSAGE_AGENT = 0x100,
};

/*
 * The string table follows the rows, and starts and ends with a NUL. MORE_SITES has only uprobes,
 * and its rows and strings are numbered on from those that came before.
 */
struct sonde_sites_message {
	struct sonde_header header;
	u32 n_sites;
	u32 strings_size;
	struct sonde_site sites[];
};

/* Gives a scalar another initial value. */
struct sonde_global_message {
	struct sonde_header header;
	u32 global;
	u32 unused;
	s64 number;
	char string[];
};

#define SONDE_MAX_TARGETS 64

/* A process of a second or later -x. */
struct sonde_other_target_message {
	struct sonde_header header;
	u32 pid;
	u32 unused;
};

#define SONDE_MAX_INPUT 1024

/* A piece of the console's standard input. An empty one is the last. */
struct sonde_input_message {
	struct sonde_header header;
	u32 length;
	u32 unused;
	char bytes[SONDE_MAX_INPUT];
};

/* The flags of its header. */
#define SONDE_RUN_IN_GUEST 1 /* the machine is a throw-away one */
/* These two are for the agent. */
#define SONDE_RUN_IS_REMOTE 2
#define SONDE_RUN_HAS_CGROUP 4 /* so the command of -c is no target, and only ends the run */

struct sonde_run_message {
	struct sonde_header header;
	u32 target;    /* the process of -c or -x, as the sender knows it; or 0 */
	u32 ring_size; /* bytes for each CPU's records; 0 lets the runtime choose */
	u64 seed;      /* for random numbers */
	s64 tz_offset;
	char tz_name[16];
	u32 namespaces; /* the process of --target-namespaces, or 0 */
	u32 verbose;	/* the console shows notes */
};

#endif
