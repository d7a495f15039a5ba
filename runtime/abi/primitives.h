/* SPDX-License-Identifier: GPL-2.0 */
/* Declares the C function behind each row of primitives.def. */
#ifndef SONDE_ABI_PRIMITIVES_H
#define SONDE_ABI_PRIMITIVES_H

#include "types.h"

enum sonde_primitive_flag {
	SONDE_PURE = 1 << 0,  /* may be left out when its value is not used */
	SONDE_FAILS = 1 << 1, /* may set c->error */
	SONDE_GURU = 1 << 3,  /* needs -g */
	/* Its last argument says that an address is a user one. Only a constant 0 has the need. */
	SONDE_EITHER_SPACE = 1 << 4,
	SONDE_IN_PROCESS =
		1 << 5,		 /* reads or changes the process as it is while the handler runs */
	SONDE_IN_EVENT = 1 << 6, /* needs the record of a tracepoint's event */
	/* What the runtime must load for it. sonde_script.uses has those of a whole script. */
	SONDE_USES_KERNEL_LINES = 1 << 16,
	SONDE_USES_MAPPINGS = 1 << 17,
	SONDE_USES_USER_SYMBOLS = 1 << 18,
	SONDE_USES_USER_LINES = 1 << 19,
	SONDE_USES_PROBED_SYMBOL = 1 << 20, /* user symbols, if any site is in user code */
	SONDE_USES_TARGET = 1 << 21,	    /* which processes descend from it */
	SONDE_USES_CALLS = 1 << 22,
	SONDE_USES_WALKS = 1 << 23, /* of user stacks, so a sample must bring a copy */
	SONDE_USES_DATA = 1 << 24,  /* the mappings that hold no code */
	SONDE_USES_PRUNING = 1 << 25,
	/* No primitive has these. The console may have sites for a new file at a probed path, or
	 * any. */
	SONDE_USES_REPLACED_FILES = 1 << 26,
	SONDE_USES_NEW_FILES = 1 << 27,
	SONDE_USES_LATE_SITES = SONDE_USES_REPLACED_FILES | SONDE_USES_NEW_FILES,
	SONDE_USES_STACKS = SONDE_USES_MAPPINGS | SONDE_USES_WALKS,
	SONDE_USES_PROCESSES =
		SONDE_USES_MAPPINGS | SONDE_USES_USER_SYMBOLS | SONDE_USES_USER_LINES,
	SONDE_READ = SONDE_PURE | SONDE_FAILS,
	SONDE_WRITE = SONDE_GURU | SONDE_FAILS,
	SONDE_FIELD_READ = SONDE_READ | SONDE_IN_EVENT,
	SONDE_USER_READ = SONDE_READ | SONDE_IN_PROCESS,
	SONDE_USER_WRITE = SONDE_WRITE | SONDE_IN_PROCESS,
};

/* What is known of a call that has ended. The tapset has these numbers too. */
enum sonde_goroutine_state {
	SONDE_GOROUTINE_RUNS,
	SONDE_GOROUTINE_WAITS,
	SONDE_GOROUTINE_YIELDS,
	SONDE_GOROUTINE_ENDS,
};

enum sonde_call_fact {
	SONDE_CALL_KEY,
	SONDE_CALL_PATH,
	SONDE_CALL_CALLER,
	SONDE_CALL_TOKEN,
	SONDE_CALL_DEPTH,
	SONDE_CALL_ELAPSED,
	SONDE_CALL_SELF,
	SONDE_CALL_BLOCKED,
	SONDE_CALL_PREEMPTED,
	SONDE_CALL_THROWN,
	SONDE_CALL_PRUNED,
	/* These are set only for a pruned call. The totals are 0 within another of its function. */
	SONDE_CALL_CALLER_KEY,
	SONDE_CALL_TOTAL,
	SONDE_CALL_TOTAL_BLOCKED,
	SONDE_CALL_TOTAL_PREEMPTED,
	SONDE_CALL_THREAD, /* also of a call that has begun, and of a wait */
	/* The latest stretch between two probes in which a call was off the CPU. */
	SONDE_CALL_WAIT_START,
	SONDE_CALL_WAIT_BLOCKED,
	SONDE_CALL_WAIT_PREEMPTED,
	SONDE_CALL_WAIT_DEPTH,
	SONDE_CALL_WAIT_SPAN,
	SONDE_N_CALL_FACTS,
};

#define SONDE_C_TYPE_long s64
#define SONDE_C_TYPE_string const char *
#define SONDE_C_PARAMS_0()
#define SONDE_C_PARAMS_1(a) , SONDE_C_TYPE_##a
#define SONDE_C_PARAMS_2(a, b) SONDE_C_PARAMS_1(a) SONDE_C_PARAMS_1(b)
#define SONDE_C_PARAMS_3(a, b, c) SONDE_C_PARAMS_2(a, b) SONDE_C_PARAMS_1(c)
#define SONDE_C_PARAMS_4(a, b, c, d) SONDE_C_PARAMS_3(a, b, c) SONDE_C_PARAMS_1(d)
#define SONDE_C_PARAMS_5(a, b, c, d, e) SONDE_C_PARAMS_4(a, b, c, d) SONDE_C_PARAMS_1(e)
#define SONDE_C_SIXTH(_0, _1, _2, _3, _4, _5, name, ...) name
#define SONDE_C_PARAMS(_0, ...)                                                                \
	SONDE_C_SIXTH(_0, ##__VA_ARGS__, SONDE_C_PARAMS_5, SONDE_C_PARAMS_4, SONDE_C_PARAMS_3, \
		      SONDE_C_PARAMS_2, SONDE_C_PARAMS_1, SONDE_C_PARAMS_0)                    \
	(__VA_ARGS__)

/* A string result goes to a buffer of MAXSTRINGLEN bytes, in which no argument lies. */
#define SONDE_DECLARE_void(name, ...) void name(struct sonde_ctx *__VA_ARGS__);
#define SONDE_DECLARE_long(name, ...) s64 name(struct sonde_ctx *__VA_ARGS__);
#define SONDE_DECLARE_string(name, ...) void name(struct sonde_ctx *, char *__VA_ARGS__);

#define PRIMITIVE(need, flags, result, name, ...) \
	SONDE_DECLARE_##result(sonde_p_##name, SONDE_C_PARAMS(_, ##__VA_ARGS__))
#include "primitives.def"
#undef PRIMITIVE

#endif
