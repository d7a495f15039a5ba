/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the rows of a run to a recording. */
#ifndef SONDE_CONSOLE_RECORDING_RECORDER_H
#define SONDE_CONSOLE_RECORDING_RECORDER_H

#include "console/rows/row.h"
#include "lib/failure.h"

struct recorder;

/* Only the user can read the file. An old one of that name stays until recorder_keep(). */
struct recorder *recorder_create(const char *path, struct failure *why);
void recorder_keep(struct recorder *recorder);
/* The descriptor stays the caller's. */
struct recorder *recorder_create_for_stream(int stream, struct failure *why);
/* Fails if anything could not be written. */
int recorder_close(struct recorder *recorder, struct failure *why);

void recorder_add(struct recorder *recorder, const struct row *row);
void recorder_add_time(struct recorder *recorder, s64 time_ns);
/* Each source of rows numbers its frames in a way of its own. The first is 0. */
void recorder_set_source(struct recorder *recorder, u32 source);
/*
 * Puts all rows so far in the file, with the time since the run's start. Returns false once that
 * has failed.
 */
bool recorder_flush(struct recorder *recorder, s64 time_ns);

#endif
