/* SPDX-License-Identifier: GPL-2.0 */
/* A site is one place or event that runs a handler. Sites are loaded as data, never compiled. */
#ifndef SONDE_ABI_SITE_H
#define SONDE_ABI_SITE_H

#include "types.h"

/* An offset into the string table that goes with a row. 0 is the empty string. */
typedef u32 sonde_text;

/* What fires a site, and the fields that say where. Saved modules hold these numbers. */
enum sonde_source {
	/* These run in order of param[0], then of row, while no other site is live. */
	SONDE_SOURCE_BEGIN,
	SONDE_SOURCE_END,
	SONDE_SOURCE_ERROR,
	/* Every param[0] nanoseconds (ticks, with SONDE_SITE_JIFFIES), give or take param[1]. */
	SONDE_SOURCE_TIMER,
	/*
	 * offset bytes past symbol, in the module named by object or, if that is empty, in the
	 * kernel. With SONDE_SITE_RETURN, param[0] is the room for unfinished calls, or 0. With no
	 * symbol, offset is an address in the running kernel.
	 */
	SONDE_SOURCE_KPROBE,
	/*
	 * offset bytes into the file whose absolute path is object. It fires only in the processes
	 * that run the program whose path is symbol, if that is not empty. See sonde_process_param.
	 * With no object, the site never fires: it stands for those of files that come later.
	 */
	SONDE_SOURCE_UPROBE,
	/*
	 * Never fires, and has no handler: __anchor(N) is the address of the Nth. That is symbol in
	 * the module named by object; offset in the file whose absolute path is object; or, with no
	 * object, SONDE_KERNEL_ANCHOR. point names the object for messages.
	 */
	SONDE_SOURCE_ANCHOR,
	/*
	 * The tracepoint named symbol, in the module named by object or in the kernel. __arg()
	 * gives its first param[0] arguments. Unless it is 0, param[1] is the number, from 1, of
	 * the script's callback that has the tracepoint's type.
	 */
	SONDE_SOURCE_TRACEPOINT,
	/*
	 * Once in each period of the perf event that event.h describes. With SONDE_SITE_JIFFIES,
	 * the event is a clock and the period counts ticks.
	 */
	SONDE_SOURCE_PERF,
	/*
	 * Reads or, with SONDE_SITE_WRITE, writes of the file whose relative path is symbol.
	 * param[0] is its mode, and param[1] the room for what is read, or 0.
	 */
	SONDE_SOURCE_PROCFS,
	/* Each byte of the console's standard input; or each line, if param[0] is not 0. */
	SONDE_SOURCE_INPUT,
	/* An enum sonde_process_event, in the processes that a uprobe's site would fire in. */
	SONDE_SOURCE_PROCESS,
	/*
	 * Accesses or, with SONDE_SITE_WRITE, writes of param[0] bytes. They lie offset bytes past
	 * symbol in the module named by object, or past SONDE_KERNEL_ANCHOR; with no symbol, at
	 * offset.
	 */
	SONDE_SOURCE_WATCHPOINT,
	/* The system call whose enum sonde_syscall is offset. */
	SONDE_SOURCE_SYSCALL,
	/* The hook that offset describes; see netfilter.h. __arg() gives its param[0] arguments. */
	SONDE_SOURCE_NETFILTER,
	/* Never fires, and has no handler: __counter(N) reads the perf event of the Nth. */
	SONDE_SOURCE_COUNTER,
	SONDE_N_SOURCES,
};

#define SONDE_KERNEL_ANCHOR "sprint_symbol"

/* What param[] holds at the sites of processes. */
enum sonde_process_param {
	SONDE_PARAM_PID,       /* the only process that it fires in, or 0 */
	SONDE_PARAM_SEMAPHORE, /* where in the file a u16 counts the marker's probes, or 0 */
	SONDE_PARAM_EVENT,
	SONDE_PARAM_NAME, /* a text: the name of a file that object leads to through /proc; or 0 */
};

/* What param[] holds at a guard, whatever its source. */
enum sonde_guard_param {
	SONDE_PARAM_CONDITIONS = 2, /* bit N is set if the jump is taken with flags of number N */
	SONDE_PARAM_DISTANCE = 2,   /* from the site to the semaphore, in memory */
};

/* A process that executes a program ends, and begins again. Its first thread has no events. */
enum sonde_process_event {
	SONDE_PROCESS_BEGIN,
	SONDE_PROCESS_END,
	SONDE_THREAD_BEGIN,
	SONDE_THREAD_END,
	SONDE_SYSCALL,
	SONDE_SYSCALL_RETURN,
	SONDE_N_PROCESS_EVENTS,
};

enum sonde_site_flag {
	SONDE_SITE_RETURN = 1 << 0,   /* fires when the function that starts here returns */
	SONDE_SITE_OPTIONAL = 1 << 1, /* came from a glob or a `?`: the run may go on without it */
	SONDE_SITE_JIFFIES = 1 << 2,
	SONDE_SITE_AT_LOAD = 1 << 3, /* in code that is there only while its module loads */
	/*
	 * At the start of a kernel function that is known not to be on the kprobe blacklist. In the
	 * kernel itself, that is param[1] bytes past SONDE_KERNEL_ANCHOR.
	 */
	SONDE_SITE_FUNCTION = 1 << 4,
	/* At the start of a function that jumps back there. It fires only for calls. */
	SONDE_SITE_LOOP_HEAD = 1 << 5,
	SONDE_SITE_WITHIN =
		1 << 6, /* past the start of a function, where arguments have no place */
	SONDE_SITE_WRITE = 1 << 8,
	/*
	 * Guards are sites without a handler. These two are where an exception starts or goes on to
	 * unwind the stack, and where it is caught. In between, no return address may be replaced.
	 */
	SONDE_SITE_UNWINDS = 1 << 9,
	SONDE_SITE_CATCHES = 1 << 10,
	/* At a jump to a loop head. The kernel probes calls and returns apart, each with one. */
	SONDE_SITE_LOOPS_TO_CALL = 1 << 11,
	SONDE_SITE_LOOPS_TO_RETURN = 1 << 12,
	SONDE_SITE_LOOPS = SONDE_SITE_LOOPS_TO_CALL | SONDE_SITE_LOOPS_TO_RETURN,
	/* At the code that a file runs first. It raises a semaphore which uprobes cannot find. */
	SONDE_SITE_RAISES = 1 << 13,
	SONDE_SITE_GUARDS =
		SONDE_SITE_UNWINDS | SONDE_SITE_CATCHES | SONDE_SITE_LOOPS | SONDE_SITE_RAISES,
};

/* Any shorter, and a CPU would do little else than take the interrupts. */
#define SONDE_MIN_PERIOD_NS 100000LL
#define SONDE_MAX_ARGUMENTS 24
#define SONDE_NO_HANDLER 0xffffffffU

struct sonde_site {
	u32 source;
	u32 flags;
	u32 handler;
	u32 entry_handler;   /* saves a return site's @entry values; or SONDE_NO_HANDLER */
	sonde_text point;    /* pp() */
	sonde_text name;     /* pn() */
	sonde_text function; /* ppfunc() */
	sonde_text object;
	sonde_text symbol;
	sonde_text build_id; /* of object, in hexadecimal; empty if it has none */
	u64 offset;
	s64 param[4];
};

static inline int sonde_site_is_pending(const struct sonde_site *site)
{
	return site->source == SONDE_SOURCE_UPROBE && !site->object;
}

#endif
