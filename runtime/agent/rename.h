/* SPDX-License-Identifier: GPL-2.0 */
/* A kernel takes one module of each name, so every run of a script needs a name of its own. */
#ifndef SONDE_AGENT_RENAME_H
#define SONDE_AGENT_RENAME_H

#include "lib/failure.h"
#include "lib/strbuf.h"

/* The kernel's room for a name, with its NUL. */
#define MODULE_NAME_SIZE 56

bool module_is_signed(const struct strbuf *image);

/* Adds a suffix to the module's name, unless that would break its signature. Tells the name. */
int module_rename(struct strbuf *image, char name[MODULE_NAME_SIZE], struct failure *why);

#endif
