/* SPDX-License-Identifier: GPL-2.0 */
/* What the reports of samples and of waits have in common: stacks, added up in a graph. */
#ifndef SONDE_CONSOLE_REPORT_SAMPLING_H
#define SONDE_CONSOLE_REPORT_SAMPLING_H

#include "console/format/sheet.h"
#include "console/report/report.h"

/* Their kinds embed this at their start. */
struct sampling {
	struct report report;
	struct graph graph;
	const char *event;
	s64 period; /* of the first sample */
	bool saw_samples;
	struct table feeds; /* those whose event has been checked */
	s64 since_ns;	    /* when its graph was started */
	uint64_t idle;
};

/* How a table of it is shown. */
struct layout {
	enum grouping grouping;
	enum tally_order order;
	uint32_t rows; /* 0 for the usual number */
};

/* The rows of profile.stp. */
extern const struct row_type sampling_rows[];

/* These serve as a kind's own. */
void sampling_init(struct report *report);
void sampling_deinit(struct report *report);
int sampling_take_row(struct report *report, const struct row *row, struct strbuf *out,
		      struct failure *why);
void sampling_finish(struct report *report, bool is_whole);
struct graph *sampling_graph(struct report *report);
void sampling_findings(struct report *report, struct findings *findings);

/* Returns the path of a row's thread, followed by its user stack and by that kernel stack. */
struct path *sampling_path(struct sampling *sampling, const struct row *row,
			   const struct stack *kernel);

/* Gives the graph its title, which says what was sampled up to now. */
void sampling_describe(struct sampling *sampling);

/* These take its graph, or one that it had earlier. */
struct tally sampling_tally(const struct sampling *sampling, const struct graph *graph,
			    struct arena *arena, const struct layout *layout);
void sampling_as_text(const struct sampling *sampling, const struct graph *graph,
		      const struct layout *layout, struct strbuf *out);
void sampling_as_json(const struct sampling *sampling, const struct graph *graph,
		      struct strbuf *out);

/* A table has columns of figures, and then those that name its rows. */
#define SAMPLE_HEADINGS "SAMPLES|SELF|TOTAL"
void sampling_add_headings(struct sheet *sheet, const char *figures, enum grouping grouping);
void sampling_add_figures(struct sheet *sheet, const struct graph *graph,
			  const struct measures *self, const struct measures *total);
void sampling_add_names(const struct report *report, struct sheet *sheet, const struct spot *spot,
			enum grouping grouping);
/* As in "main.c:12". */
const char *sampling_line(struct arena *arena, const struct spot *spot);

#endif
