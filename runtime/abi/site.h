/* SPDX-License-Identifier: GPL-2.0 */
/* A site is one place or event that runs a handler. Sites are loaded as data, never compiled. */
#ifndef SONDE_ABI_SITE_H
#define SONDE_ABI_SITE_H

#include "source.h"

/* An offset into the string table that goes with a row. 0 is the empty string. */
typedef u32 sonde_text;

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
	/* Bit N is set if the jump is taken with flags of number N. See also goroutine_slot_of().
	 */
	SONDE_PARAM_CONDITIONS = 2,
	SONDE_PARAM_DISTANCE = 2, /* from the site to the semaphore, in memory */
};

/* At the start of a kernel function: its type in the kernel's BTF, if that is beyond doubt; or 0.
 */
#define SONDE_PARAM_BTF_ID 3

/* What param[] holds at a tracepoint, after what sources.def says. */
enum sonde_tracepoint_param {
	/* The size of its event's fields; and from bit 32 on, the offset of the last dynamic one,
	 * or 0. */
	SONDE_PARAM_FIELDS = 2,
	SONDE_PARAM_SYSTEM, /* a text: the event's system, if the handler reads fields; or 0 */
};

/* What param[] holds at a watchpoint, after its length. */
enum sonde_watchpoint_param {
	SONDE_PARAM_IN_TARGET =
		1, /* whether its address is the target's, as opposed to the kernel's */
	SONDE_PARAM_ONLY_TARGET, /* the only process in which that address is right, or 0 */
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

/* Bits 16 to 23 are those of enum sonde_event_flag. */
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
	/* A return in a program that guards see. Any other is seen as after a leap. */
	SONDE_SITE_HAS_EXITS = 1 << 7,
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
	/* At a return instruction, which ends the calls of its frame. */
	SONDE_SITE_EXIT = 1 << 14,
	/* At a jump that hands a frame on, and at the start of the function that gets it. */
	SONDE_SITE_TAIL = 1 << 15,
	SONDE_SITE_CALLEE = 1 << 24,
	/* At a jump to code that is not known. Only a replaced return address shows that to end. */
	SONDE_SITE_LEAP = 1 << 25,
	/* Where a backtrace starts, which must find the true return addresses. */
	SONDE_SITE_WALKS = 1 << 26,
	SONDE_SITE_GUARDS = SONDE_SITE_UNWINDS | SONDE_SITE_CATCHES | SONDE_SITE_LOOPS |
			    SONDE_SITE_RAISES | SONDE_SITE_EXIT | SONDE_SITE_TAIL |
			    SONDE_SITE_CALLEE | SONDE_SITE_LEAP | SONDE_SITE_WALKS,
	/* Those that have to do with the frames of calls. */
	SONDE_SITE_FRAMES = SONDE_SITE_RETURN | SONDE_SITE_EXIT | SONDE_SITE_TAIL |
			    SONDE_SITE_CALLEE | SONDE_SITE_LEAP,
	/* A return site at a tail call's jump, which stands for the start of the callee. */
	SONDE_SITE_IN_TAIL = 1 << 27,
	/* A return site that is only for calls within one that the script has begun. */
	SONDE_SITE_NESTED = 1 << 28,
};

/* Any shorter, and a CPU would do little else than take the interrupts. */
#define SONDE_MIN_PERIOD_NS 100000LL
#define SONDE_MAX_ARGUMENTS 24
#define SONDE_NO_HANDLER 0xffffffffU

/* sources.def says what the fields from object on mean for each source. */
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

/* At a return site in Go, and at its guards: how far from the thread pointer the goroutine is. */
static inline s32 goroutine_slot_of(const struct sonde_site *site)
{
	return (s32)(site->param[SONDE_PARAM_CONDITIONS] >> 32);
}

static inline int sonde_site_is_pending(const struct sonde_site *site)
{
	return site_is(site, IN_PROGRAM_CODE) && !site->object;
}

/* The name of the site's file, where object only leads to it through /proc; or 0. */
static inline u64 sonde_site_file_name(const struct sonde_site *site)
{
	return site_is(site, IN_PROGRAM_CODE) ? (u64)site->param[SONDE_PARAM_NAME] : 0;
}

/* The system of the event whose fields the site's handler reads; or 0. */
static inline u64 sonde_site_event_system(const struct sonde_site *site)
{
	return site->source == SONDE_SOURCE_TRACEPOINT ? (u64)site->param[SONDE_PARAM_SYSTEM] : 0;
}

/* Whether its source is known, and all its texts start within a string table of this size. */
static inline bool sonde_site_fits(const struct sonde_site *site, u64 strings_size)
{
	return site->source < SONDE_N_SOURCES && site->point < strings_size &&
	       site->name < strings_size && site->function < strings_size &&
	       site->object < strings_size && site->symbol < strings_size &&
	       site->build_id < strings_size && sonde_site_file_name(site) < strings_size &&
	       sonde_site_event_system(site) < strings_size;
}

#endif
