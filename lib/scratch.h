/* SPDX-License-Identifier: GPL-2.0 */
/* Folders that do not outlive the process which made them. */
#ifndef SONDE_LIB_SCRATCH_H
#define SONDE_LIB_SCRATCH_H

#include <sys/types.h>

#include "lib/arena.h"
#include "lib/failure.h"

/*
 * Returns a new private folder that is removed at exit, on a signal that ends us, or by a later run
 * if we are killed. Its path is absolute and, unless no such place can be written, plain.
 */
const char *scratch_create(struct arena *arena, struct failure *why);

/* Has a folder that was made elsewhere removed in the same way, until scratch_spare(). */
void scratch_doom(const char *path);
void scratch_spare(const char *path);

/* Names a process group that must be killed before the folders can go, or 0 once it has ended. */
void scratch_set_writers(pid_t group);

/* Whether make and the shell take every character of a path for itself. */
bool path_is_plain(const char *path);

/*
 * Locks a folder as flock() would, and returns the descriptor that holds the lock. Fails with
 * ENOENT if the folder is gone, even where the last holder removed it while we waited.
 */
int folder_lock(const char *path, int operation);

#endif
