// SPDX-License-Identifier: GPL-2.0
/* Where threads spend their time: all of it, or only that off the CPU. */
#include <inttypes.h>

#include "console/report/sampling.h"
#include "lib/log.h"

/* In percent. A busy thread must show, among however many that are idle. */
#define LEAST_SHARE 0.5
#define LEAST_SHARE_OF_RUNNING 5.0
/* A kernel function that hands on this much of its time to one callee says little. */
#define PASSING_SHARE 90

/* Of the rows that have one number as their "sleep", only the first has stacks. */
struct sleep {
	s64 number;
	struct path *path;
};

struct wall {
	struct sampling sampling;
	struct table sleeps;	/* the latest of each thread */
	struct graph with_ends; /* for the formats that have one figure for a stack */
	bool has_undivided;	/* rows named "waits", which do not say what kind those were */
};

static bool shows_running(const struct report *report)
{
	return report->kind == &wall_report;
}

static void init(struct report *report)
{
	struct sampling *sampling = report_of(report, struct sampling);

	sampling->event = report->kind->name;
	sampling->graph.legend = (struct legend){ .count = "samples",
						  .weight = sampling->event,
						  .weight_is_time = true,
						  .main = MEASURE_WEIGHT,
						  .divides_time = true };
}

static void deinit(struct report *report)
{
	graph_deinit(&report_of(report, struct wall)->with_ends);
	sampling_deinit(report);
}

static bool is_scheduler(const struct frame *frame)
{
	return frame->symbol &&
	       (streq(frame->symbol, "__schedule") || streq(frame->symbol, "schedule"));
}

/* Every wait ends there, at a place that depends only on how the stack was taken. */
static struct stack without_scheduler(const struct stack *kernel)
{
	struct stack rest = *kernel;

	vec_each(level, &kernel->levels) {
		if (!is_scheduler(level.frame))
			continue;
		rest.levels.v = kernel->levels.v + level_index + 1;
		rest.levels.n = kernel->levels.n - level_index - 1;
	}
	return rest;
}

static struct path *path_of_sleep(struct wall *wall, const struct row *row, struct path *own)
{
	struct report *report = &wall->sampling.report;
	const s64 number = row_number(row, "sleep");
	struct sleep *latest = report_entry(report, &wall->sleeps, sizeof(*latest), "%u %lld",
					    report->feed, (long long)row_number(row, "tid"));

	if (own->spot->kind != SPOT_THREAD)
		*latest = (struct sleep){ number, own };
	return latest->number == number ? latest->path : own;
}

static void add_time(struct sampling *sampling, const struct row *row, const struct stack *kernel,
		     const struct measures *measures)
{
	static const struct spot unsampled = { SPOT_USER, "[unsampled]", "", .line = 0 };
	struct path *path = sampling_path(sampling, row, kernel);

	if (row_number(row, "sleep"))
		path = path_of_sleep(report_of(sampling, struct wall), row, path);
	if (path->spot->kind == SPOT_THREAD)
		path = graph_extend(&sampling->graph, path,
				    graph_spot(&sampling->graph, unsampled));
	graph_add(path, measures);
}

static void add_waits(struct sampling *sampling, const struct row *row, enum measure part)
{
	const struct stack kernel = without_scheduler(row_stack(row, "kernel"));
	struct measures time = { { row_number(row, "waits"), row_number(row, "ns") } };

	time.of[part] = time.of[MEASURE_WEIGHT];
	add_time(sampling, row, &kernel, &time);
}

static int take_row(struct report *report, const struct row *row, struct strbuf *out __maybe_unused,
		    struct failure *why __maybe_unused)
{
	struct sampling *sampling = report_of(report, struct sampling);

	report_of(report, struct wall)->has_undivided |= row_is(row, ROW_NAMED, "waits");
	if (row_is(row, ROW_NAMED, "blocked") || row_is(row, ROW_NAMED, "waits"))
		add_waits(sampling, row, MEASURE_BLOCKED);
	else if (row_is(row, ROW_NAMED, "preempted"))
		add_waits(sampling, row, MEASURE_PREEMPTED);
	else if (row_is(row, ROW_NAMED, "running") && shows_running(report))
		add_time(sampling, row, row_stack(row, "kernel"),
			 &(struct measures){ { 1, row_number(row, "ns") } });
	return 0;
}

static void finish(struct report *report, bool is_whole)
{
	struct sampling *sampling = report_of(report, struct sampling);
	const struct measures *all = &sampling->graph.root.total;
	struct arena *arena = &report->arena;
	STRBUF(title);

	strbuf_adds(&title, time_text(arena, all->of[MEASURE_WEIGHT]));
	if (shows_running(report))
		strbuf_addf(&title, " of threads' time over %s: %s running,",
			    time_text(arena, report->time_ns),
			    time_text(arena, measures_on_cpu(all)));
	else
		strbuf_addf(&title,
			    " off the CPU in %" PRIu64 " wait%s over %s:", all->of[MEASURE_COUNT],
			    plural(all->of[MEASURE_COUNT]), time_text(arena, report->time_ns));
	strbuf_addf(&title, " %s blocked, %s preempted", time_text(arena, all->of[MEASURE_BLOCKED]),
		    time_text(arena, all->of[MEASURE_PREEMPTED]));
	if (report_of(report, struct wall)->has_undivided)
		strbuf_adds(&title, "; the script has counted preemptions as blocked");
	if (shows_running(report) && row_number(&report->run, "user_mode_only"))
		strbuf_adds(&title, "; running in the kernel is [unsampled]");
	sampling->graph.legend.title = strbuf_copy(&title, arena);
	if (!sampling->saw_samples && is_whole)
		log_warning(shows_running(report) ?
				    "no samples: the run was too short" :
				    "no samples: no thread was off the CPU while the run lasted");
}

static const char *headings_of(const struct report *report)
{
	return shows_running(report) ? "SHARE|RUNNING|BLOCKED|PREEMPTED" :
				       "SHARE|BLOCKED|PREEMPTED";
}

static void add_part(struct sheet *sheet, uint64_t ns)
{
	sheet_cell(sheet, "%s", ns ? time_text(&sheet->arena, ns) : "-");
}

static void add_figures(const struct sampling *sampling, struct sheet *sheet,
			const struct measures *time)
{
	sheet_cell(sheet, "%.1f%%", graph_share(&sampling->graph, time));
	if (shows_running(&sampling->report))
		add_part(sheet, measures_on_cpu(time));
	add_part(sheet, time->of[MEASURE_BLOCKED]);
	add_part(sheet, time->of[MEASURE_PREEMPTED]);
}

static void add_table(const struct sampling *sampling, struct strbuf *out)
{
	const struct report *report = &sampling->report;
	SHEET(sheet);
	const struct tally tally =
		graph_tally(&sampling->graph, &sheet.arena, report->view.grouping, ORDER_TOTAL);
	const uint32_t shown = rows_shown(&report->view, tally.n);

	sampling_add_headings(&sheet, headings_of(report), report->view.grouping);
	for (uint32_t i = 0; i < shown; i++) {
		add_figures(sampling, &sheet, &tally.v[i]->total);
		sampling_add_names(report, &sheet, &tally.v[i]->spot, report->view.grouping);
	}
	strbuf_addc(out, '\n');
	sheet_print(&sheet, 0, out);
	note_rows_left(tally.n - shown, out);
}

static bool is_worth_showing(const struct graph *graph, const struct path *path)
{
	return graph_share(graph, &path->total) >= LEAST_SHARE ||
	       100.0 * (double)measures_on_cpu(&path->total) >
		       LEAST_SHARE_OF_RUNNING * (double)measures_on_cpu(&graph->root.total);
}

/* Its widest callee comes first. */
static bool only_passes_on(const struct graph *graph, const struct path *path)
{
	return path->spot->kind == SPOT_KERNEL && path->callees.n &&
	       100 * graph_share(graph, &path->callees.v[0]->total) >=
		       PASSING_SHARE * graph_share(graph, &path->total);
}

/* Returns how many branches it has left out. */
static uint64_t add_callees(const struct sampling *sampling, struct sheet *sheet,
			    const struct path *caller, int depth)
{
	uint64_t n_left_out = 0;

	vec_each(path, &caller->callees) {
		bool is_shown =
			sampling->report.view.call_graph || !only_passes_on(&sampling->graph, path);

		if (!is_worth_showing(&sampling->graph, path)) {
			n_left_out++;
			continue;
		}
		if (is_shown) {
			add_figures(sampling, sheet, &path->total);
			sheet_cell(sheet, "%*s%s", 2 * depth, "", path->spot->function);
		}
		n_left_out += add_callees(sampling, sheet, path, depth + is_shown);
	}
	return n_left_out;
}

static void add_tree(const struct sampling *sampling, struct strbuf *out)
{
	struct graph merged __cleanup(graph_deinit) = {};
	uint64_t n_left_out;
	SHEET(sheet);

	graph_merge_lines(&sampling->graph, &merged);
	sheet_headings(&sheet, arena_printf(&sheet.arena, "%s|<CALL GRAPH",
					    headings_of(&sampling->report)));
	n_left_out = add_callees(sampling, &sheet, &merged.root, 0);
	strbuf_addc(out, '\n');
	sheet_print(&sheet, 0, out);
	if (n_left_out)
		strbuf_addf(out,
			    "... and %" PRIu64
			    " branch%s of less than %g%%; --format=folded has all\n",
			    n_left_out, n_left_out == 1 ? "" : "es", LEAST_SHARE);
}

/* Waits end in a few functions, so only the call graph tells them apart. */
static void render(struct report *report, struct strbuf *out)
{
	const struct sampling *sampling = report_of(report, struct sampling);

	if (report_is_json(report)) {
		sampling_as_json(sampling, &sampling->graph, out);
	} else if (sampling->saw_samples) {
		strbuf_addf(out, "%s\n", sampling->graph.legend.title);
		if (report->view.grouping != BY_FUNCTION)
			add_table(sampling, out);
		if (report->view.grouping == BY_FUNCTION || report->view.call_graph)
			add_tree(sampling, out);
	}
}

/* Moves a part of a path's own time into a frame of that name. */
static void add_end(struct graph *graph, struct path *path, enum measure part, const char *name)
{
	const uint64_t ns = path->self.of[part];
	struct path *end;

	if (!ns)
		return;
	end = graph_extend(graph, path,
			   graph_spot(graph, (struct spot){ SPOT_PRUNED, name, "", .line = 0 }));
	end->self.of[MEASURE_WEIGHT] = end->self.of[part] = ns;
	end->total = end->self;
	path->self.of[MEASURE_WEIGHT] -= ns;
	path->self.of[part] = 0;
}

static struct graph *graph_of(struct report *report)
{
	struct wall *wall = report_of(report, struct wall);
	struct graph *graph = &wall->with_ends;

	if (report->view.format != OUTPUT_FOLDED && report->view.format != OUTPUT_SVG)
		return &wall->sampling.graph;
	graph_deinit(graph);
	graph_copy(&wall->sampling.graph, graph);
	for (uint32_t i = graph->paths.entries.n; i--;) {
		struct path *path = graph->paths.entries.v[i].value;

		add_end(graph, path, MEASURE_BLOCKED, "[blocked]");
		add_end(graph, path, MEASURE_PREEMPTED, "[preempted]");
	}
	return graph;
}

static const struct row_type rows[] = {
	EXPECTED_ROW("running", "process pid command tid ns kernel user ", "slsllkk"),
	EXPECTED_ROW("blocked", "process pid command tid waits ns sleep kernel user ", "slsllllkk"),
	EXPECTED_ROW("preempted", "process pid command tid waits ns kernel user ", "slslllkk"),
	EXPECTED_ROW("waits", "process pid command tid waits ns kernel user ", "slslllkk"),
	EXPECTED_ROW("interval", "time_ns ", "l"),
	{},
};

#define REPORT_OF_TIME(its_name, its_rows)                                             \
	{                                                                              \
		.name = (its_name), .size = sizeof(struct wall), .rows = (its_rows),   \
		.settings = SETTINGS("by rows call_graph ", "sll"), .init = init,      \
		.deinit = deinit, .row = take_row, .finish = finish, .render = render, \
		.graph = graph_of, .findings = sampling_findings,                      \
	}

const struct report_kind wall_report = REPORT_OF_TIME("wall", rows);
const struct report_kind off_cpu_report = REPORT_OF_TIME("off-cpu", rows + 1);
