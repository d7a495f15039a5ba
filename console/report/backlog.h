/* SPDX-License-Identifier: GPL-2.0 */
/* A priority queue by time, which costs next to nothing for all that comes in order. */
#ifndef SONDE_CONSOLE_REPORT_BACKLOG_H
#define SONDE_CONSOLE_REPORT_BACKLOG_H

#include "lib/vec.h"

/* To be embedded. */
struct backlog_item {
	struct backlog_item *next;
	int64_t time;
	int64_t rank; /* among those of one time */
};

/* All zeroes is an empty one. */
struct backlog {
	struct backlog_item *first, *last;
	VEC(struct backlog_item *) heap; /* of those that came out of order */
	struct backlog_block *block;	 /* that is being filled */
	size_t size;			 /* of all that is allocated */
};

/* Frees no items. */
void backlog_deinit(struct backlog *backlog);

/*
 * Memory for the items and their parts, which go in about the order in which they came. malloc()
 * would scatter them, and spend most of a run on cache misses.
 */
void *backlog_alloc(struct backlog *backlog, size_t size);
void backlog_free(struct backlog *backlog, void *memory);

void backlog_add(struct arena *arena, struct backlog *backlog, struct backlog_item *item);
/* Returns the earliest, or NULL. */
struct backlog_item *backlog_peek(const struct backlog *backlog);
/* Takes that one out. */
void backlog_pop(struct backlog *backlog);

#endif
