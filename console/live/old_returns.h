/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The first .so files have a return site at the start of a function, and none at its exits. The
 * user runtime would have to replace the return address of every call, which it can do only for so
 * many at once, and not across a backtrace. So the exits are looked up as such a file is read.
 */
#ifndef SONDE_CONSOLE_LIVE_OLD_RETURNS_H
#define SONDE_CONSOLE_LIVE_OLD_RETURNS_H

#include "console/live/module.h"
#include "lib/arena.h"

/* Leaves any other module as it is, and so each function whose exits cannot be found. */
void old_returns_add_exits(struct arena *arena, struct module *module);

#endif
