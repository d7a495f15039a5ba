/* SPDX-License-Identifier: GPL-2.0 */
/* Where the current process has the code of a file, asked from probe context. */
#ifndef SONDE_KERNEL_MEMORY_FILE_BASE_H
#define SONDE_KERNEL_MEMORY_FILE_BASE_H

#include <linux/fs.h>

#include "runtime/abi/script.h"

struct mapped_file {
	struct file *file;
	const struct inode *real_inode; /* under an overlay */
	sonde_text path;
	u64 offset; /* of its first executable segment */
	struct last_answer __percpu *last;
};

int mapped_file_init(struct mapped_file *mapped, struct file *file,
		     const struct sonde_site *anchor);
/* Takes one that is all zeroes too. */
void mapped_file_deinit(struct mapped_file *mapped);

/* Returns the address of that segment; or 0, and what is to be said of the file. */
unsigned long mapped_file_find(const struct mapped_file *mapped, const struct sonde_ctx *c,
			       const char **problem);

#endif
