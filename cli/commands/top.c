// SPDX-License-Identifier: GPL-2.0
/* sonde top: the profile of each interval, live. The script reads the keys and passes them on. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/commands/sampling.h"

#define INTERVAL_NS 1000000000
#define PIPED_ROWS 15
#define ROWS_ABOVE 4 /* the title, the keys, a gap and the headings */

#define HOME_AND_CLEAR "\033[H\033[J"
#define KEYS "q quit   sort: s self  t total  n name   by: f function  o object  p process  l line"

static struct {
	struct sampling intervals[2];
	struct sampling *running, *shown;
	struct view view;
	uint64_t interval_ns;
	bool is_screen, has_keys, saw_samples;
} top = { .running = &top.intervals[0], .shown = &top.intervals[1] };

static int plan_top(struct plan *plan, struct failure *why __maybe_unused)
{
	const struct options *options = plan->options;

	top.is_screen = options->run.format == OUTPUT_TEXT && !options->run.output &&
			isatty(STDOUT_FILENO) && !streq(getenv("TERM") ?: "", "dumb");
	top.has_keys = top.is_screen && isatty(STDIN_FILENO);
	top.view = (struct view){ .grouping = options->question.grouping,
				  .rows = options->question.rows ?: PIPED_ROWS };
	sampling_plan(top.running, plan);
	top.interval_ns = options->question.interval_ns ?: INTERVAL_NS;
	plan_interval(plan, top.interval_ns);
	plan_define(plan, "keys", "%d", top.has_keys);
	return 0;
}

/* The last row stays free for the cursor. */
static void fit_screen(void)
{
	struct winsize size = {};
	long most = top.shown->options->question.rows ?: UINT16_MAX;

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	top.view.rows = MIN(most, MAX((size.ws_row ?: 24) - ROWS_ABOVE - 1, 1));
	top.view.width = size.ws_col ?: 80;
}

static void show(struct strbuf *out)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const char *title = sampling_title(top.shown, &arena);

	if (top.is_screen) {
		fit_screen();
		strbuf_addf(out, HOME_AND_CLEAR "%.*s\n%.*s\n\n", (int)top.view.width - 1, title,
			    (int)top.view.width - 1, top.has_keys ? KEYS : "");
	} else {
		strbuf_addf(out, "%s%s\n", top.shown->since_ns ? "\n" : "", title);
	}
	sampling_as_text(top.shown, &top.view, out);
}

static void end_interval(struct strbuf *out)
{
	struct sampling *ended = top.running;
	bool has_samples = ended->graph.root.callees.n;

	/* The stub of an interval at the end would wipe a full one off the screen. */
	if (top.is_screen && ended->since_ns &&
	    ended->until_ns - ended->since_ns < top.interval_ns / 2)
		return;
	top.running = top.shown;
	top.shown = ended;
	top.saw_samples |= has_samples;
	sampling_restart(ended, top.running);
	if (ended->options->run.format == OUTPUT_JSON)
		sampling_as_json(ended, out);
	else
		show(out);
}

static void take_key(char key, struct strbuf *out)
{
	static const char orders[] = "stn", groupings[] = "fopl";

	if (key && strchr(orders, key))
		top.view.order = strchr(orders, key) - orders;
	else if (key && strchr(groupings, key))
		top.view.grouping = strchr(groupings, key) - groupings;
	if (top.shown->options)
		show(out);
}

static bool on_print(const struct print *print, struct strbuf *out)
{
	if (sampling_take_time(top.running, print))
		end_interval(out);
	else if (print_is(print, "key", "s"))
		take_key(*print_string(print, 0), out);
	else
		return sampling_take_sample(top.running, print);
	return true;
}

static void on_stack(const struct stack *stack, struct strbuf *out __maybe_unused)
{
	sampling_take_stack(top.running, stack);
}

static void finish(bool is_whole, struct strbuf *out __maybe_unused)
{
	if (!top.saw_samples && is_whole)
		warn_of_no_samples(top.running->options);
	graph_deinit(&top.running->graph);
	graph_deinit(&top.shown->graph);
}

const struct builtin top_command = {
	.name = "top",
	.summary = "the same, live",
	.options = " event hz period by interval all-processes rows ",
	.plan = plan_top,
	.listener = { .print = on_print, .stack = on_stack, .finish = finish },
};
