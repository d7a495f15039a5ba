/* SPDX-License-Identifier: GPL-2.0 */
/* The name and the signature of a kernel module that has been read into memory. */
#ifndef SONDE_MACHINE_LINUX_MODULE_IMAGE_H
#define SONDE_MACHINE_LINUX_MODULE_IMAGE_H

#include "lib/strbuf.h"
#include "machine/linux/kernel.h"

bool module_is_signed(const struct strbuf *image);
void module_remove_signature(struct strbuf *image);

enum renaming {
	RENAME_NEVER,
	RENAME_IF_TAKEN, /* in the running kernel */
	RENAME_ALWAYS,
};

/*
 * A kernel takes one module of each name, so a second run of a script needs another. Adds a suffix
 * to the name, unless that would break a signature, and tells the name that the module ends up
 * with.
 */
int module_rename(struct strbuf *image, enum renaming when, char name[MODULE_NAME_SIZE],
		  struct failure *why);

#endif
