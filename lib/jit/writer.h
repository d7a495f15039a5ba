/* SPDX-License-Identifier: GPL-2.0 */
/* A process of this machine that may describe its code, and the files that can be trusted as its.
 */
#ifndef SONDE_LIB_JIT_WRITER_H
#define SONDE_LIB_JIT_WRITER_H

#include <sys/types.h>

#include "lib/failure.h"
#include "lib/strbuf.h"

struct writer {
	pid_t pid, own_pid; /* the second is that in its own namespace */
	uid_t uid;
	int64_t born_ns; /* by the clock of files */
	int tmp;	 /* its /tmp, or -1 */
	bool is_node, is_jvm;
	char *dump_path; /* of the jitdump that it has mapped, or NULL */
};

/* For one that has ended unseen. It is taken to have been of our namespaces and of our user. */
void writer_init(struct writer *writer, pid_t pid, uint64_t greatest_age_ns);
void writer_deinit(struct writer *writer);
/* Replaces that with what /proc says, if the process is still there. */
void writer_identify(struct writer *writer);

/*
 * These return a descriptor, or -1. A file that is missing, or was left by an earlier process with
 * that id, is no failure: the cause is then empty.
 */
int writer_open_map(const struct writer *writer, struct failure *why);
int writer_open_dump(const struct writer *writer, struct failure *why);

void writer_remove_map(const struct writer *writer);

/* Appends one of its files in /proc. */
int writer_read(const struct writer *writer, const char *name, struct strbuf *text);
/* How often a text occurs in that file. */
unsigned int writer_count(const struct writer *writer, const char *name, const char *text);

#endif
