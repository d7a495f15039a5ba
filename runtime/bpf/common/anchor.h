/* SPDX-License-Identifier: GPL-2.0 */
/* Anchors in programs and libraries: where the current process has the code of a file. */
#ifndef SONDE_BPF_COMMON_ANCHOR_H
#define SONDE_BPF_COMMON_ANCHOR_H

#include "runtime/abi/site.h"

struct sonde_ctx;

#define ANCHOR_GUESSES 64

/* The state of one. */
struct file_anchor {
	u64 inode;	  /* 0 if it cannot be used */
	u64 mapped_inode; /* on an overlay, that of the file underneath */
	bool is_other_build;
	u64 guesses[ANCHOR_GUESSES]; /* where it has been found, by the ids of processes */
};

/* In the agent. Returns -1 after source_fail(). A file that is missing fails only those who ask. */
int file_anchor_prepare(const struct sonde_site *site, void **state);

/* In the library. Returns the address; or 0, and what is to be said of the file. */
u64 file_anchor_find(struct sonde_ctx *c, const struct sonde_site *site, void *state,
		     const char **problem);

#endif
