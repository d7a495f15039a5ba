/* SPDX-License-Identifier: GPL-2.0 */
/* What a run sends to its console: one stream of records, in time order. */
#ifndef SONDE_ABI_RECORD_H
#define SONDE_ABI_RECORD_H

#include "types.h"

/* Starts every record and every control message. */
struct sonde_header {
	u32 size; /* with this header; a multiple of 8 */
	u16 type;
	u16 flags; /* their meaning depends on the type */
};

#define SONDE_MAX_RECORD (128 * 1024)

enum sonde_record_type {
	SONDE_RECORD_STARTED = 1, /* no body: the begin handlers have run and the sites are live */
	SONDE_RECORD_PRINT,
	SONDE_RECORD_WARNING, /* struct sonde_problem_record */
	SONDE_RECORD_ERROR,   /* struct sonde_problem_record */
	SONDE_RECORD_ENDED,   /* always the last */
	SONDE_RECORD_COMMAND,
	SONDE_RECORD_WANT_INPUT, /* no body: asks for one SONDE_MESSAGE_INPUT */
	SONDE_RECORD_STACK,	 /* these two are in stack.h */
	SONDE_RECORD_IMAGE,
	SONDE_RECORD_NOTE,	  /* struct sonde_problem_record, for -v */
	SONDE_RECORD_SWITCH_FILE, /* no body */
	/* The agent's own start here. */
	SONDE_RECORD_AGENT = 0x100,
};

/*
 * The values follow, each padded to 8 bytes: a number as an s64; a string with its NUL; memory as a
 * u64 length and the bytes; a statistic as a struct sonde_summary and its buckets or, in a row,
 * as a struct sonde_whole_stat.
 */
struct sonde_print_record {
	struct sonde_header header;
	u32 format;
	u32 cpu;
};

struct sonde_summary {
	s64 count, sum, min, max;
	u32 first_bucket, n_buckets; /* the u64 counts that follow; all others are 0 */
};

/*
 * Two numbers in LEB128 follow for each percentile bucket that is in use: how many buckets have
 * been passed over since the last, and its count.
 */
struct sonde_whole_stat {
	s64 count, sum, min, max;
	u64 size; /* of those */
};

#define SONDE_NO_SITE 0xffffffffU

/*
 * The calls that led to an error, as places, from the innermost on. Of more than fit, the last is
 * the outermost.
 */
#define SONDE_ERROR_CALLS 15

struct sonde_error_calls {
	u32 count;
	u32 places[SONDE_ERROR_CALLS];
};

/* With this flag, a struct sonde_error_calls ends the record. */
#define SONDE_PROBLEM_HAS_CALLS 1

struct sonde_problem_record {
	struct sonde_header header;
	u32 error;	/* enum sonde_error; SONDE_OK in a warning */
	u32 place;	/* as in struct sonde_ctx */
	u32 site;	/* a row of the manifest's sites, or SONDE_NO_SITE */
	u32 global;	/* with SONDE_ERROR_ARRAY_FULL, a row of the manifest's globals */
	char message[]; /* what `catch` would have got */
};

/* From system(). The agent runs it, and the console passes over it. */
struct sonde_command_record {
	struct sonde_header header;
	char command[];
};

/* Everything that a run can lose. Saved modules hold these numbers. */
enum sonde_loss {
	SONDE_LOST_RECORDS,	    /* the ring was full */
	SONDE_LOST_REENTRY,	    /* hits inside another handler on the same CPU */
	SONDE_LOST_LOCK,	    /* hits that could not get a lock */
	SONDE_LOST_STACK,	    /* hits with too little kernel stack left */
	SONDE_LOST_CONTEXT,	    /* hits where no handler may run, as in the idle loop */
	SONDE_LOST_KERNEL_RETURNS,  /* calls beyond .maxactive */
	SONDE_LOST_USER_RETURNS,    /* calls nested too deeply */
	SONDE_LOST_SITES,	    /* optional sites that could not be armed */
	SONDE_LOST_STRINGS,	    /* cut at MAXSTRINGLEN */
	SONDE_LOST_ELEMENTS,	    /* no room for them when shards were added up */
	SONDE_LOST_ERRORS,	    /* suppressed */
	SONDE_LOST_FILES,	    /* reads of a procfs file that were cut at its size */
	SONDE_LOST_TASKS,	    /* no memory to follow a process or a thread */
	SONDE_LOST_FRAMES,	    /* stacks deeper than MAXBACKTRACE */
	SONDE_LOST_SYMBOLS,	    /* lookups before the image's table had come */
	SONDE_LOST_IMAGES,	    /* images and mappings that there was no room for */
	SONDE_LOST_SYSCALL_RETURNS, /* no memory for their @entry values */
	SONDE_LOST_SAMPLES,	    /* the tracer was behind with them */
	SONDE_LOST_THROTTLED,	    /* times that the kernel stopped a perf event for a tick */
	SONDE_LOST_COUNTS,	    /* readings of a counter that was off the CPU */
	SONDE_LOST_CALLS,	    /* no room to follow them */
	SONDE_LOST_OTHER_STACK,	    /* returns that a probed call on a signal's stack has cost */
	SONDE_LOST_CALLERS,	    /* user stacks whose outer frames could not be read */
	SONDE_LOST_COMMAND_LINES,   /* or environments, which could not be read */
	SONDE_LOST_LEAPS,	    /* returns whose addresses were put back for a backtrace */
	SONDE_LOST_STRAYS,	    /* hits in threads that the tracer could not follow */
	SONDE_LOST_CUT_HITS,	    /* their threads were killed inside the handler */
	SONDE_LOST_TICKS,	    /* hits of timers that were long overdue */
	SONDE_LOST_ECLIPSED,	    /* the kernel ran no BPF for them, inside other BPF */
	SONDE_LOST_MODULE_STARTS,   /* loads whose first hits came before the probes */
	SONDE_LOST_OVERTAKEN, /* the kernel ran no BPF for them, as that program was unfinished */
	SONDE_LOST_PYTHON_FRAMES, /* stacks in which some of those could not be read or trusted */
	SONDE_LOST_PYTHON_NAMES,  /* stacks with a place that there was no room for */
	SONDE_LOST_FIELDS,	  /* hits of tracepoints that came without their events' records */
	SONDE_N_LOSSES,
};

#define SONDE_MAX_EXIT_STATUS 255

/* Its flags are the status that the script has given to exit(). */
struct sonde_ended_record {
	struct sonde_header header;
	u64 errors;   /* the run failed unless this is 0 */
	u64 losses[]; /* by enum sonde_loss, as many as the size allows */
};

#endif
