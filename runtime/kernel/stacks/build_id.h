/* SPDX-License-Identifier: GPL-2.0 */
/* A site's offset means something only in the very build that it was found in. */
#ifndef SONDE_KERNEL_STACKS_BUILD_ID_H
#define SONDE_KERNEL_STACKS_BUILD_ID_H

#include <linux/string.h>

#include "runtime/core/stacks/image.h"

struct file;
struct module;

/* In hexadecimal. Empty if the object has none, or if it cannot be read. */
struct build_id {
	char text[SONDE_BUILD_ID_ROOM];
};

void build_id_of_kernel(struct build_id *id);
void build_id_of_module(struct build_id *id, const struct module *module);
void build_id_of_file(struct build_id *id, struct file *file);

/* A site that expects none takes any. */
static inline bool build_id_differs(const struct build_id *id, const char *expected)
{
	return expected[0] && strcasecmp(id->text, expected);
}

#endif
