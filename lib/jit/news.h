/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a process has written about the code that it generates, in perf's map file and in a jitdump.
 * Each ASK_JIT_NEWS gives what has come since the last. The files are kept open in between, so they
 * can be read to their ends when the process and its mounts are gone.
 */
#ifndef SONDE_LIB_JIT_NEWS_H
#define SONDE_LIB_JIT_NEWS_H

#include "lib/strbuf.h"

/* The subject is the pid, a wish, and for how many nanoseconds the run has lasted. */
#define JIT_NEWS_SUBJECT "%u %u %llu"

enum jit_wish {
	JIT_READ,
	JIT_READ_OR_ASK, /* a JVM writes a map only on request. Such a map is whole, and new */
	JIT_FORGET,
};

enum jit_file {
	JIT_MAP,
	JIT_DUMP,
	N_JIT_FILES,
};

/* More than this of a map is passed over, from its start. Such a jitdump is not read at all. */
#define MAX_MAP_BACKLOG_MIB 64
#define MAX_DUMP_BACKLOG_MIB 512

struct jit_piece {
	uint32_t size;
	uint8_t exists;
	uint8_t restarts;  /* it does not go on from the last piece */
	uint8_t after_gap; /* and what lay between them is unknown */
	uint8_t has_more;
};

/* The bytes of each piece follow, and then any complaints, each with its NUL. */
struct jit_news {
	uint64_t before_ns, after_ns; /* of the machine's monotonic clock, around the reading */
	struct jit_piece pieces[N_JIT_FILES];
	uint8_t has_ended; /* before the reading */
	uint8_t is_node, is_jvm;
	uint8_t is_asking;    /* the JVM has yet to answer */
	uint8_t cannot_ask;   /* nor ever will */
	uint8_t map_is_whole; /* it lists all the code that there is, and no other */
	uint8_t lacks_frame_pointers;
	uint8_t unused;
};

int jit_tell_news(const char *subject, struct strbuf *answer);

#endif
