/* SPDX-License-Identifier: GPL-2.0 */
/*
 * syscall.NAME and nd_syscall.NAME are some 1600 aliases. Each is written from the table of system
 * calls when a probe point could match it, so that other scripts pay nothing for them.
 */
#ifndef SONDE_TRANSLATOR_SYSCALL_ALIASES_H
#define SONDE_TRANSLATOR_SYSCALL_ALIASES_H

#include "translator/match.h"

/* Adds to the library those that a point could match; all of them if it is NULL. */
void syscall_aliases_load(struct program *program, const struct point *point);

/* Where a wildcard has matched a call by two names, keeps the kernel's. */
void syscall_aliases_drop_repeats(struct arena *arena, struct matches *matches);

/* Takes out of a handler the variables of a .return alias whose names it uses for its own. */
void syscall_aliases_yield(struct program *program, struct node *body);

#endif
