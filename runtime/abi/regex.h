/* SPDX-License-Identifier: GPL-2.0 */
/* Regular expressions, compiled by the translator into programs that run in bounded time. */
#ifndef SONDE_ABI_REGEX_H
#define SONDE_ABI_REGEX_H

#include "types.h"

/*
 * Looks for a match, and remembers it for matched() and ngroups() until the handler ends. The
 * scratch space is as large as the translator said for this program, and aligned to 8 bytes.
 */
bool sonde_regex_match(struct sonde_ctx *c, const u32 *program, const char *subject, void *scratch);

#endif
