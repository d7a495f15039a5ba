/* SPDX-License-Identifier: GPL-2.0 */
/* The instructions by which a function of a program ends. */
#ifndef SONDE_DEBUGINFO_CODE_EXITS_H
#define SONDE_DEBUGINFO_CODE_EXITS_H

#include "debuginfo/code/place.h"

enum exit_kind {
	EXIT_RETURN,
	EXIT_TAIL, /* a jump to the start of a function whose own exits are known */
	EXIT_LEAP, /* a jump to code that is not known */
	EXIT_LOOP, /* no exit, but a jump to its own start, which is no call */
};

struct exit {
	enum exit_kind kind;
	uint32_t conditions; /* as in struct instruction */
	uint64_t address;
	uint64_t target;    /* of a direct jump */
	const char *callee; /* that a leap through the PLT leads to; or NULL */
};

/* A function, with the code that it shares with others or has split off. */
struct body {
	uint64_t entry; /* where a probe on its calls goes */
	VEC(struct exit) exits;
	bool is_opaque; /* its code cannot be followed */
};

struct bodies {
	VEC_FIELDS(const struct body *);
};

/*
 * Gives a function's own body, and then all that its tail calls may lead to. Returns false if there
 * is no telling where a call of it ends.
 */
bool find_bodies(const struct place *entry, struct arena *arena, struct bodies *bodies);

/* Whether it has code of its own to switch between fibers. */
bool program_switches_stacks(struct object *program);

/* How far from the thread pointer Go's code keeps the goroutine; 0 for code that is not Go's. */
int32_t goroutine_slot(struct object *program, uint64_t address);

#endif
