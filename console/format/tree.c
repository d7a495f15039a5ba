// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "console/format/listing.h"
#include "console/format/sheet.h"

struct tree {
	struct graph graph;
	struct sheet sheet;
	double least;
	uint64_t n_left_out;
};

static void add_paths(struct tree *tree, const struct path *caller, int depth)
{
	struct sheet *sheet = &tree->sheet;

	vec_each(path, &caller->callees) {
		if (graph_share(&tree->graph, &path->total) < tree->least) {
			tree->n_left_out++;
			continue;
		}
		if (tree->graph.legend.counts_calls) {
			sheet_number(sheet, path->self.of[MEASURE_COUNT]);
			sheet_time(sheet, path->total.of[MEASURE_WEIGHT]);
			sheet_time(sheet, path->self.of[MEASURE_WEIGHT]);
		} else {
			sheet_cell(sheet, "%.1f%%", graph_share(&tree->graph, &path->total));
			sheet_cell(sheet, "%.1f%%", graph_share(&tree->graph, &path->self));
		}
		sheet_cell(sheet, "%*s%s", 2 * depth, "", path->spot->function);
		add_paths(tree, path, depth + 1);
	}
}

void graph_list_tree(const struct graph *graph, double least, struct strbuf *out)
{
	struct tree tree = { .least = least };

	graph_merge_lines(graph, &tree.graph);
	sheet_headings(&tree.sheet, graph->legend.counts_calls ? "CALLS|TOTAL|SELF|<CALL GRAPH" :
								 "TOTAL|SELF|<CALL GRAPH");
	add_paths(&tree, &tree.graph.root, 0);
	sheet_print(&tree.sheet, 0, out);
	if (tree.n_left_out)
		strbuf_addf(out,
			    "... and %" PRIu64 " branch%s of less than %g%%; "
			    "--format=folded has all\n",
			    tree.n_left_out, tree.n_left_out == 1 ? "" : "es", least);
	sheet_deinit(&tree.sheet);
	graph_deinit(&tree.graph);
}
