/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files of the probed machine: its programs, its /proc and its /sys. A process deals with one
 * such machine, which is this one until probed_set() is called. Scripts, tapsets, outputs and the
 * cache are always here, and are reached through file.h.
 *
 * What fails returns -1 or NULL, and sets errno.
 */
#ifndef SONDE_LIB_PROBED_H
#define SONDE_LIB_PROBED_H

#include <stdio.h>

#include "lib/inquiry.h"

struct probed_files {
	int (*ask)(enum inquiry inquiry, const char *subject, struct strbuf *answer);
	/* Returns a descriptor of the file, or of a copy that has at least so many of its bytes. */
	int (*open)(const char *path, size_t needed);
	const char *(*copy)(struct arena *arena, const char *path);
};

/* NULL stands for this machine. Returns those that were set before. */
const struct probed_files *probed_set(const struct probed_files *others);
bool probed_is_here(void);

int probed_open(const char *path);
/* For a reader that needs only the start. */
int probed_open_head(const char *path, size_t needed);
FILE *probed_fopen(const char *path);
/* As file_read(). */
int probed_read(const char *path, struct strbuf *contents, size_t limit);
/* A path on this machine that has the file's contents, for as long as this process lives. */
const char *probed_copy(struct arena *arena, const char *path);

int probed_status(const char *path, struct file_status *status);
bool probed_exists(const char *path);
bool probed_is_folder(const char *path);
bool probed_is_readable(const char *path);
bool probed_same_file(const char *a, const char *b);

/* Appends an answer as it is. */
int probed_ask(enum inquiry inquiry, const char *subject, struct strbuf *answer);
/* For an inquiry that has one string as its answer, and for one that has any number to append. */
const char *probed_string(struct arena *arena, enum inquiry inquiry, const char *subject);
void probed_list(struct arena *arena, enum inquiry inquiry, const char *subject,
		 struct strings *strings);

#endif
