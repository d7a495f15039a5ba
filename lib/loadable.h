/* SPDX-License-Identifier: GPL-2.0 */
/* What keeps this process from loading a module into the running kernel. */
#ifndef SONDE_LIB_LOADABLE_H
#define SONDE_LIB_LOADABLE_H

#include "lib/failure.h"

/* Checks all that can be known without a module in hand. */
int modules_loadable(bool is_signed, struct failure *why);

#endif
