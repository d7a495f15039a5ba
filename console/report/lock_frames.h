/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the code that implements a lock from the code that uses it. */
#ifndef SONDE_CONSOLE_REPORT_LOCK_FRAMES_H
#define SONDE_CONSOLE_REPORT_LOCK_FRAMES_H

#include "console/rows/row.h"

struct lock_user {
	const struct frame *frame;  /* the innermost that is no part of a lock; or NULL */
	const struct frame *callee; /* the one that it called; or NULL */
};

struct lock_user find_lock_user(const struct stack *stack);

/* What a futex is for, as far as the stack of a thread that sleeps on it tells. */
struct futex_use {
	enum {
		FUTEX_UNKNOWN,
		FUTEX_OF_LOCK,
		FUTEX_OF_CONDITION,
	} purpose;
	const char *kind;    /* of the lock */
	unsigned int offset; /* of the futex within it */
};

struct futex_use find_futex_use(const struct stack *stack);

#endif
