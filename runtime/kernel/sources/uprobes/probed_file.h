/* SPDX-License-Identifier: GPL-2.0 */
/* Files with user sites are held open while probed: uprobes keep neither an inode nor its mount. */
#ifndef SONDE_KERNEL_SOURCES_UPROBES_PROBED_FILE_H
#define SONDE_KERNEL_SOURCES_UPROBES_PROBED_FILE_H

#include <linux/fs.h>

#include "runtime/kernel/stacks/build_id.h"

struct probed_file {
	struct list_head link;
	const char *path;
	struct file *file; /* or an error; -EISDIR for anything but a regular file */
	struct build_id id;
	bool is_forgotten;	     /* its path may lead to another file by now */
	unsigned long address, size; /* where the thread that opened it has it mapped */
};

/* Opens and maps a file, once for each path. Returns NULL without memory. */
const struct probed_file *probed_file_get(const char *path);
void probed_files_forget_paths(void);
/* From the same process, once all sources are disarmed. */
void probed_files_close(void);

/* Says what an error means for a file, as in "does not exist"; or returns NULL. */
const char *probed_file_trouble(int error);

#endif
