/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The header that generated code includes: script.h, and the shorthand that it is written in. c is
 * the running handler; place is as in struct sonde_ctx; label is the nearest catch, or the way out.
 */
#ifndef SONDE_ABI_CODE_H
#define SONDE_ABI_CODE_H

#include "arith.h"
#include "script.h"

#define GLOBALS ((struct globals *)c->globals)
#define SHARD ((struct shard *)c->shard)
#define SAVED ((struct saved *)c->entry)

/* The statistic in an element, which may be NULL, of an array with n keys. */
#define STAT_OF(element, n) ((element) ? (struct sonde_stat *)&(element)->slots[n] : 0)

#define CHECK(place, label)                     \
	do {                                    \
		if (sonde_unlikely(c->error)) { \
			sonde_blame(c, place);  \
			goto label;             \
		}                               \
	} while (0)

#define CHECK_CALL(place, label)                    \
	do {                                        \
		if (sonde_unlikely(c->error)) {     \
			sonde_blame_call(c, place); \
			goto label;                 \
		}                                   \
	} while (0)

#define FAIL_IF(condition, error, place, label)  \
	do {                                     \
		if (sonde_unlikely(condition)) { \
			sonde_raise(c, error);   \
			sonde_blame(c, place);   \
			goto label;              \
		}                                \
	} while (0)

#define LOCK(label)                           \
	do {                                  \
		if (!c->locked)               \
			sonde_lock(c);        \
		if (sonde_unlikely(c->error)) \
			goto label;           \
	} while (0)

/* Runs a piece of embedded C, which lies in a file of its own. */
#define EMBEDDED(n, values)                                                      \
	do {                                                                     \
		void sonde_embedded##n(struct sonde_ctx *, union sonde_value *); \
		sonde_embedded##n(c, values);                                    \
	} while (0)

#define OUT_OF_STACK ((unsigned long)__builtin_frame_address(0) < c->stack_floor)

#endif
