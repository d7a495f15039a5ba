/* SPDX-License-Identifier: GPL-2.0 */
/* What the reports of samples and of waits have in common: stacks, added up in a graph. */
#ifndef SONDE_CONSOLE_REPORT_SAMPLING_H
#define SONDE_CONSOLE_REPORT_SAMPLING_H

#include "console/report/report.h"

/* Their kinds embed this at their start. */
struct sampling {
	struct report report;
	struct graph graph;
	const char *event;
	s64 period;	 /* of the first sample */
	bool is_off_cpu; /* it has waits in place of samples */
	bool saw_samples;
	struct table feeds; /* those whose event has been checked */
	s64 since_ns;	    /* when its graph was started */
	uint64_t idle;
};

/* How a table of it is shown. */
struct layout {
	enum grouping grouping;
	enum tally_order order;
	uint32_t rows, width; /* 0 for the usual number, and for any width */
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

/* Gives the graph its title, which says what was sampled up to now. */
void sampling_describe(struct sampling *sampling);

/* These take its graph, or one that it had earlier. */
void sampling_as_text(const struct sampling *sampling, const struct graph *graph,
		      const struct layout *layout, struct strbuf *out);
void sampling_as_json(const struct sampling *sampling, const struct graph *graph,
		      struct strbuf *out);

#endif
