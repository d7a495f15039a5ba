/* SPDX-License-Identifier: GPL-2.0 */
/* What the translator and the module both check of a procfs site. */
#ifndef SONDE_ABI_PROCFS_H
#define SONDE_ABI_PROCFS_H

#include "types.h"

#define SONDE_MAX_FILE_PATH 255
#define SONDE_MAX_FILE_SIZE (64 << 20)

/* Whether a path is relative and short, and none of its names is empty, "." or "..". */
static inline bool sonde_file_path_ok(const char *path)
{
	u32 length = 0, dots = 0;

	for (u32 i = 0; i <= SONDE_MAX_FILE_PATH; i++) {
		if (path[i] && path[i] != '/') {
			length++;
			dots += path[i] == '.';
			continue;
		}
		if (length == dots && dots <= 2)
			break;
		if (!path[i])
			return 1;
		length = dots = 0;
	}
	return 0;
}

#endif
