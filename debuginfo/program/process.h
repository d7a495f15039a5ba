/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a running process maps. */
#ifndef SONDE_DEBUGINFO_PROGRAM_PROCESS_H
#define SONDE_DEBUGINFO_PROGRAM_PROCESS_H

#include "lib/vec.h"

struct mapped_file {
	const char *name;	     /* the path as the process saw it */
	const char *path;	     /* opens this very file from here */
	uint64_t start, end, offset; /* of the mapping, from process_files() */
};

struct mapped_files {
	VEC_FIELDS(struct mapped_file);
};

/* Sets errno if it returns -1. */
int process_executable(struct arena *arena, int pid, struct mapped_file *file);

/* Appends the files that it may run code from. A process that cannot be seen has none. */
void process_files(struct arena *arena, int pid, struct mapped_files *files);

/* As one in a container has. */
bool process_has_own_root(struct arena *arena, int pid);
/*
 * Finds a file by its path, or a program by its name, as a process would; or, if pid is 0, as the
 * agent would. Sets errno if it returns -1.
 */
int process_find_file(struct arena *arena, int pid, const char *name, struct mapped_file *file);

struct pids;
void processes_running(struct arena *arena, const char *program, struct pids *pids);

struct debuginfo;
struct failure;

struct object *debuginfo_mapped_file(struct debuginfo *debuginfo, const struct mapped_file *mapped,
				     int pid, struct failure *why);

#endif
