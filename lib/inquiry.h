/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What can be asked about a machine's files, and this machine's answers. Each inquiry is one round
 * trip to a remote machine, so those that walk many files are done in one go.
 */
#ifndef SONDE_LIB_INQUIRY_H
#define SONDE_LIB_INQUIRY_H

#include "lib/strbuf.h"
#include "lib/vec.h"

/* The subject is a path unless it says otherwise. In a list, each string ends with its NUL. */
enum inquiry {
	ASK_STATUS, /* a struct file_status */
	ASK_LINK,
	ASK_REAL_PATH,
	ASK_PATH_IN_ROOT, /* of "PID PATH": the real path, as that process would find it */
	ASK_PROGRAM,	  /* of a name: the file that running it would execute */
	ASK_VARIABLE,	  /* of a name: its value in the environment */
	ASK_MATCHES,	  /* of a glob: a sorted list of paths */
	ASK_FILES,	  /* a list of all below a folder. Links to folders are not followed */
	ASK_FOLDERS,	  /* likewise */
	ASK_RUNNERS,	  /* a list of the ids of the processes that run a program */
	ASK_JIT_NEWS,	  /* see jit/news.h */
	N_INQUIRIES,
};

struct file_status {
	uint64_t device, inode, size;
	uint32_t mode;
	uint16_t is_readable, is_on_overlay;
};

/* Appends to the answer, or returns -1 with errno set. */
int inquiry_answer(enum inquiry inquiry, const char *subject, struct strbuf *answer);

/* Opens a file to read it. One of tracefs is found even if that is not mounted. */
int inquiry_open(const char *path);

#define TRACEFS "/sys/kernel/tracing/"

#endif
