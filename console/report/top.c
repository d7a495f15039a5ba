// SPDX-License-Identifier: GPL-2.0
/* The profile of each interval. On a screen, the script reads the keys and passes them on. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "console/report/callers.h"

#define PIPED_ROWS 15
#define LINES_ABOVE 5 /* the title, two of keys, a gap and the headings */
#define MAX_DEPTH 32

#define HOME_AND_CLEAR "\033[H\033[J"
#define REVERSE "\033[7m"
#define PLAIN "\033[m"
#define KEYS \
	"q quit   sort: s self  t total  n name   by: f function  o object  p process  l line  h thread  c command"
#define ROW_KEYS "up, down: choose a row   Enter: its callers   right, left: more, fewer"

/* The row that the user has chosen. It is followed as the order changes. */
struct choice {
	bool is_made;
	struct graph own; /* has the spot, which outlasts the intervals */
	const struct spot *spot;
	uint32_t index; /* where it was last seen */
	uint32_t depth; /* of the callers that are shown */
};

struct top {
	struct sampling sampling;
	struct graph shown; /* of the last interval */
	struct layout layout;
	bool has_shown;
	struct choice choice;
	bool is_in_escape; /* an arrow comes as ESC, then [ or O, and a letter */
};

static void init(struct report *report)
{
	report_of(report, struct top)->layout = (struct layout){
		.grouping = report->view.grouping,
		.rows = report->view.rows ?: PIPED_ROWS,
	};
	sampling_init(report);
}

static struct tally rows_on_screen(const struct top *top, struct arena *arena)
{
	struct tally tally = sampling_tally(&top->sampling, &top->shown, arena, &top->layout);

	tally.n = MIN(tally.n, top->sampling.report.view.rows ?: UINT32_MAX);
	return tally;
}

/* Returns whether the chosen row is among these. */
static bool find_choice(struct top *top, const struct tally *tally)
{
	vec_each(row, tally) {
		if (!top->choice.is_made ||
		    !spot_is_of_row(&row->spot, top->choice.spot, top->layout.grouping))
			continue;
		top->choice.index = row_index;
		return true;
	}
	return false;
}

static uint32_t count_lines(const struct sheet *sheet)
{
	return sheet->cells.n / sheet->columns.n;
}

/* The headings, which are line 0, and then a window of lines. */
static void add_window(char *text, uint32_t first, uint32_t count, uint32_t marked,
		       struct strbuf *out)
{
	const char *line;

	for (uint32_t i = 0; (line = strsep(&text, "\n")) && text && i < first + count; i++) {
		if (i && i == marked)
			strbuf_addf(out, REVERSE "%s" PLAIN "\n", line);
		else if (!i || i >= first)
			strbuf_addf(out, "%s\n", line);
	}
}

/* It scrolls as far as it takes to show the chosen row, and as many of its callers as fit. */
static void add_table(struct top *top, uint32_t height, uint32_t width, struct strbuf *out)
{
	SHEET(sheet);
	const struct tally tally = rows_on_screen(top, &sheet.arena);
	const uint32_t marked = find_choice(top, &tally) ? top->choice.index + 1 : 0;
	const enum grouping grouping = top->layout.grouping;
	uint32_t first = 1;
	STRBUF(text);

	sampling_add_headings(&sheet, SAMPLE_HEADINGS, grouping);
	for (uint32_t i = 0; i < MIN(tally.n, MAX(marked, height)); i++) {
		sampling_add_figures(&sheet, &top->shown, &tally.v[i]->self, &tally.v[i]->total);
		sampling_add_names(&top->sampling.report, &sheet, &tally.v[i]->spot, grouping);
		if (i + 1 != marked)
			continue;
		callers_add(&sheet, &top->shown, top->choice.spot, grouping, top->choice.depth);
		first = MIN(marked, MAX(count_lines(&sheet), height + 1) - height);
	}
	sheet_print(&sheet, width, &text);
	add_window(text.data, first, height, marked, out);
}

/* The last line stays free for the cursor. */
static void draw(struct top *top, struct strbuf *out)
{
	const bool has_keys = row_number(&top->sampling.report.settings, "keys");
	struct winsize size = {};
	int width;

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	width = size.ws_col ?: 80;
	strbuf_addf(out, HOME_AND_CLEAR "%.*s\n%.*s\n%.*s\n\n", width - 1, top->shown.legend.title,
		    width - 1, has_keys ? KEYS : "", width - 1, has_keys ? ROW_KEYS : "");
	add_table(top, MAX((size.ws_row ?: 24) - LINES_ABOVE - 1, 1), width, out);
}

static void show(struct top *top, struct strbuf *out)
{
	if (top->sampling.report.view.is_screen) {
		draw(top, out);
		return;
	}
	strbuf_addf(out, "%s%s\n", top->has_shown ? "\n" : "", top->shown.legend.title);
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

/* The first move only chooses the top row. One that has gone is left from where it was. */
static void move_choice(struct top *top, int step)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const struct tally tally = rows_on_screen(top, &arena);
	struct choice *choice = &top->choice;
	const s64 index = find_choice(top, &tally) ? (s64)choice->index + step : choice->index;

	if (!tally.n)
		return;
	choice->index = MIN(MAX(index, 0), tally.n - 1);
	graph_deinit(&choice->own);
	choice->spot = graph_spot(&choice->own, tally.v[choice->index]->spot);
	choice->is_made = true;
}

static void open_choice(struct top *top, uint32_t depth)
{
	move_choice(top, 0);
	top->choice.depth = MIN(depth, MAX_DEPTH);
}

static void group_by(struct top *top, enum grouping grouping)
{
	top->layout.grouping = grouping;
	top->choice.is_made = false;
	top->choice.index = 0;
}

/* Returns the key that an arrow stands for, or 0 for the rest of an escape sequence. */
static char plain_key(struct top *top, char key)
{
	static const char arrows[] = "ABCD", keys[] = "kj+-";
	const bool was_in_escape = top->is_in_escape;

	top->is_in_escape = key == '\033' || (was_in_escape && key && strchr("[O", key));
	if (top->is_in_escape)
		return 0;
	if (was_in_escape && key && strchr(arrows, key))
		return keys[strchr(arrows, key) - arrows];
	return key;
}

static void take_key(struct top *top, char byte, struct strbuf *out)
{
	static const char orders[] = "stn", groupings[] = "foplhc";
	const uint32_t depth = top->choice.depth;
	const char key = plain_key(top, byte);

	if (!key)
		return;
	if (strchr(orders, key))
		top->layout.order = strchr(orders, key) - orders;
	else if (strchr(groupings, key))
		group_by(top, strchr(groupings, key) - groupings);
	else if (key == 'j' || key == 'k')
		move_choice(top, key == 'j' ? 1 : -1);
	else if (key == '\n' || key == '\r')
		open_choice(top, !depth);
	else if (key == '+' || key == '-')
		open_choice(top, key == '+' ? depth + 1 : MAX(depth, 1) - 1);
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
	graph_deinit(&report_of(report, struct top)->choice.own);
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
