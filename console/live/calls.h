/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of shared libraries that the console calls on a script's behalf. */
#ifndef SONDE_CONSOLE_LIVE_CALLS_H
#define SONDE_CONSOLE_LIVE_CALLS_H

#include "console/live/module.h"

#define MAX_CALL_PARAMETERS 32 /* at least SONDE_MAX_PLAIN_VALUES */

struct calls;

/* Finds every function in the module's table. Their libraries stay loaded. */
struct calls *calls_resolve(struct arena *arena, const struct module *module, struct failure *why);

/* A string result is never NULL, and may be overwritten by the next call. */
union sonde_value calls_make(struct calls *calls, u32 row, const union sonde_value *arguments);

#endif
