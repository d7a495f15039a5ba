/* SPDX-License-Identifier: GPL-2.0 */
/* A graph as text: as a tree, and beside the source. */
#ifndef SONDE_REPORT_LISTING_H
#define SONDE_REPORT_LISTING_H

#include "runtime/console/report/graph.h"

/* Leaves out the branches that have less than a share, in percent, and says so. */
void graph_list_tree(const struct graph *graph, double least, struct strbuf *out);

/* Shows the lines that have samples, each among its neighbours. */
void graph_list_source(const struct graph *graph, struct strbuf *out);

#endif
