/* SPDX-License-Identifier: GPL-2.0 */
/* A kernel takes one module of each name, so a second run of a script needs another. */
#ifndef SONDE_AGENT_RENAME_H
#define SONDE_AGENT_RENAME_H

#include "lib/kernel.h"
#include "lib/strbuf.h"

bool module_is_signed(const struct strbuf *image);

/* Adds a suffix to a name that is taken, unless that would break a signature. Tells the name. */
int module_rename(struct strbuf *image, char name[MODULE_NAME_SIZE], struct failure *why);

#endif
