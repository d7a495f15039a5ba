/* SPDX-License-Identifier: GPL-2.0 */
/* A graph as text: as a tree, and beside the source. */
#ifndef SONDE_CONSOLE_FORMAT_LISTING_H
#define SONDE_CONSOLE_FORMAT_LISTING_H

#include "console/rows/graph.h"

/* Leaves out the branches that have less than a share, in percent, and says so. */
void graph_list_tree(const struct graph *graph, double least, struct strbuf *out);

/* How many lines are shown before and after one that has samples. */
#define CONTEXT_LINES 2

/* The lines of source that a run has brought along. All zeroes is none. */
struct source_lines {
	struct table files, lines;
	struct table changed; /* the files that runs disagree on */
};

void source_lines_add(struct arena *arena, struct source_lines *source, const char *file,
		      uint32_t number, const char *text);

/* Shows the lines that have samples, each among its neighbours. */
void graph_list_source(const struct graph *graph, const struct source_lines *source,
		       struct strbuf *out);

#endif
