// SPDX-License-Identifier: GPL-2.0
/* The profile of each interval. On a screen, the script reads the keys and passes them on. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "console/report/sampling.h"

#define PIPED_ROWS 15
#define ROWS_ABOVE 4 /* the title, the keys, a gap and the headings */

#define HOME_AND_CLEAR "\033[H\033[J"
#define KEYS \
	"q quit   sort: s self  t total  n name   by: f function  o object  p process  l line  h thread  c command"

struct top {
	struct sampling sampling;
	struct graph shown; /* of the last interval */
	struct layout layout;
	bool has_shown;
};

static void init(struct report *report)
{
	report_of(report, struct top)->layout = (struct layout){
		.grouping = report->view.grouping,
		.rows = report->view.rows ?: PIPED_ROWS,
	};
	sampling_init(report);
}

/* The last row stays free for the cursor. */
static void fit_screen(struct top *top)
{
	struct winsize size = {};
	long most = top->sampling.report.view.rows ?: UINT16_MAX;

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	top->layout.rows = MIN(most, MAX((size.ws_row ?: 24) - ROWS_ABOVE - 1, 1));
	top->layout.width = size.ws_col ?: 80;
}

static void show(struct top *top, struct strbuf *out)
{
	const struct report *report = &top->sampling.report;
	const char *title = top->shown.legend.title;

	if (report->view.is_screen) {
		fit_screen(top);
		strbuf_addf(out, HOME_AND_CLEAR "%.*s\n%.*s\n\n", (int)top->layout.width - 1, title,
			    (int)top->layout.width - 1,
			    row_number(&report->settings, "keys") ? KEYS : "");
	} else {
		strbuf_addf(out, "%s%s\n", top->has_shown ? "\n" : "", title);
	}
	sampling_as_text(&top->sampling, &top->shown, &top->layout, out);
}

static void end_interval(struct report *report, struct strbuf *out)
{
	struct top *top = report_of(report, struct top);
	struct sampling *sampling = &top->sampling;

	/* The stub of an interval at the end would wipe a full one off the screen. */
	if (report->view.is_screen && top->has_shown &&
	    report->time_ns - sampling->since_ns < row_number(&report->settings, "interval_ns") / 2)
		return;
	sampling_describe(sampling);
	graph_deinit(&top->shown);
	graph_move(&top->shown, &sampling->graph);
	sampling->since_ns = report->time_ns;
	sampling->idle = 0;
	if (report_is_json(report))
		sampling_as_json(sampling, &top->shown, out);
	else
		show(top, out);
	top->has_shown = true;
}

static void take_key(struct top *top, char key, struct strbuf *out)
{
	static const char orders[] = "stn", groupings[] = "foplhc";

	if (key && strchr(orders, key))
		top->layout.order = strchr(orders, key) - orders;
	else if (key && strchr(groupings, key))
		top->layout.grouping = strchr(groupings, key) - groupings;
	if (top->has_shown)
		show(top, out);
}

static int take_row(struct report *report, const struct row *row, struct strbuf *out,
		    struct failure *why)
{
	if (row_is(row, ROW_NAMED, "key") && report->view.is_screen)
		take_key(report_of(report, struct top), *row_string(row, "char"), out);
	return sampling_take_row(report, row, out, why);
}

static void deinit(struct report *report)
{
	graph_deinit(&report_of(report, struct top)->shown);
	sampling_deinit(report);
}

const struct report_kind top_report = {
	.name = "top",
	.size = sizeof(struct top),
	.rows = sampling_rows,
	.settings = SETTINGS("event by rows interval_ns keys ", "sslll"),
	.whole = &profile_report,
	.init = init,
	.deinit = deinit,
	.row = take_row,
	.end_interval = end_interval,
	.finish = sampling_finish,
};
