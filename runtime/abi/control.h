/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a console sends to a run. The runtime checks every message, and takes them in this order:
 * SITES once, any number of GLOBAL, RUN once. STOP may come at any time, and INPUT
 * when the run has asked for it.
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
	/* The agent's own start here. */
	SONDE_MESSAGE_AGENT = 0x100,
};

/* The string table follows the rows, and ends in a NUL. */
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

#define SONDE_MAX_INPUT 1024

/* A piece of the console's standard input. An empty one is the last. */
struct sonde_input_message {
	struct sonde_header header;
	u32 length;
	u32 unused;
	char bytes[SONDE_MAX_INPUT];
};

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
