/* SPDX-License-Identifier: GPL-2.0 */
/* SystemTap's aliases that have nothing left to probe, and what takes their place. */
#ifndef SONDE_TRANSLATOR_RETIRED_ALIASES_H
#define SONDE_TRANSLATOR_RETIRED_ALIASES_H

#include "lib/failure.h"

/* For a point that has led nowhere. Returns false, and leaves why alone, unless it is such an
 * alias. */
bool explain_retired_alias(const char *point, struct failure *why);

#endif
