// SPDX-License-Identifier: GPL-2.0
/* Where the time of nested calls went: a table of functions, and their graph. */
#include <inttypes.h>

#include "console/format/json.h"
#include "console/format/listing.h"
#include "console/format/sheet.h"
#include "console/report/report.h"
#include "lib/log.h"

#define LEAST_SHARE 0.1

/* As the script numbers them. */
static const char *const contexts[] = { "processes", "kernel threads", "interrupts" };

/* A path as a feed sends it, which may be before its caller. */
struct link {
	const char *caller; /* its key */
	const struct spot *spot;
	struct measures self;
	struct path *path;
	bool is_open; /* it is waiting for its caller's path */
};

struct calls {
	struct report report;
	struct graph graph;
	struct table links;
	uint64_t cpu_ns[ARRAY_SIZE(contexts)];
	uint64_t unfinished, pruned;
};

static void init(struct report *report)
{
	report_of(report, struct calls)->graph.legend = (struct legend){
		.title = "Time in calls",
		.count = "calls",
		.weight = "time",
		.weight_is_time = true,
		.main = MEASURE_WEIGHT,
		.counts_calls = true,
	};
}

static const struct spot *spot_of(struct calls *calls, const struct row *row)
{
	const char *object = object_or_kernel(row_string(row, "object"));

	return graph_spot(&calls->graph,
			  (struct spot){ .kind = *object == '/' ? SPOT_USER : SPOT_KERNEL,
					 .function = row_string(row, "function"),
					 .object = object });
}

static struct measures measures_of(const struct row *row)
{
	return (struct measures){ { row_number(row, "calls"), row_number(row, "ns"),
				    row_number(row, "blocked_ns"),
				    row_number(row, "preempted_ns") } };
}

/* Each feed numbers its paths in a way of its own. What is pruned is known by its caller's number.
 */
static void add_link(struct calls *calls, const struct row *row, const struct spot *spot)
{
	struct report *report = &calls->report;
	bool is_pruned = spot->kind == SPOT_PRUNED;
	struct link *link = report_entry(report, &calls->links, sizeof(*link), "%s%u %llx",
					 is_pruned ? "below " : "", report->feed,
					 row_number(row, is_pruned ? "caller" : "path"));
	const struct measures self = measures_of(row);

	if (!link->spot) {
		link->caller = arena_printf(&report->arena, "%u %llx", report->feed,
					    row_number(row, "caller"));
		link->spot = spot;
	}
	measures_add(&link->self, &self);
	calls->cpu_ns[(u64)row_number(row, "context") % ARRAY_SIZE(contexts)] +=
		measures_on_cpu(&self);
}

static void take_loose_calls(struct calls *calls, const struct row *row)
{
	struct loose_calls loose = { .spot = spot_of(calls, row), .self = measures_of(row) };

	if (*row_string(row, "caller"))
		loose.caller = arena_strdup(&calls->graph.arena, row_string(row, "caller"));
	calls->pruned += loose.self.of[MEASURE_COUNT];
	vec_push(&calls->graph.arena, &calls->graph.loose, loose);
}

static void take_loose_total(struct calls *calls, const struct row *row)
{
	struct loose_calls loose = { .spot = spot_of(calls, row), .total = measures_of(row) };

	loose.self.of[MEASURE_BLOCKED] = row_number(row, "self_blocked_ns");
	loose.self.of[MEASURE_PREEMPTED] = row_number(row, "self_preempted_ns");
	vec_push(&calls->graph.arena, &calls->graph.loose, loose);
}

static int take_row(struct report *report, const struct row *row, struct strbuf *out __maybe_unused,
		    struct failure *why __maybe_unused)
{
	static const struct spot pruned = { .kind = SPOT_PRUNED,
					    .function = "[pruned]",
					    .object = "" };
	struct calls *calls = report_of(report, struct calls);

	if (row_is(row, ROW_NAMED, "path"))
		add_link(calls, row, spot_of(calls, row));
	else if (row_is(row, ROW_NAMED, "pruned"))
		add_link(calls, row, graph_spot(&calls->graph, pruned));
	else if (row_is(row, ROW_NAMED, "pruned_calls"))
		take_loose_calls(calls, row);
	else if (row_is(row, ROW_NAMED, "pruned_total"))
		take_loose_total(calls, row);
	else if (row_is(row, ROW_NAMED, "unfinished"))
		calls->unfinished += row_number(row, "calls");
	return 0;
}

/* A link whose caller is missing, or leads back to it, starts at the root. */
static void join_links(struct calls *calls)
{
	VEC(struct link *) open = {};

	table_each(entry, &calls->links) {
		struct link *link = entry.value;
		struct path *path;

		for (; link && !link->path && !link->is_open;
		     link = table_get(&calls->links, link->caller)) {
			link->is_open = true;
			vec_push(&calls->report.arena, &open, link);
		}
		path = link && link->path ? link->path : &calls->graph.root;
		while (open.n) {
			link = open.v[--open.n];
			path = link->path = graph_extend(&calls->graph, path, link->spot);
			measures_add(&path->self, &link->self);
		}
	}
	graph_add_up(&calls->graph);
}

static void finish(struct report *report, bool is_whole)
{
	struct calls *calls = report_of(report, struct calls);

	join_links(calls);
	if (report->is_part)
		return;
	if (!calls->links.entries.n && is_whole)
		warn_of_no_calls(report);
	if (calls->unfinished)
		log_progress("%" PRIu64 " call%s had not returned, and count%s up to the end",
			     calls->unfinished, plural(calls->unfinished),
			     calls->unfinished == 1 ? "s" : "");
	if (calls->pruned && !report_is_json(report))
		log_progress("the graph has room for only some paths, so %" PRIu64
			     " calls lie under [pruned]; -DMAXMAPENTRIES=N makes room for N/4",
			     calls->pruned);
}

static void add_json(const struct tally_row *row, struct strbuf *out)
{
	strbuf_addc(out, '{');
	json_add_member(out, "function", row->spot.function);
	json_add_member(out, "object", row->spot.object);
	json_add_number(out, "calls", (s64)row->self.of[MEASURE_COUNT]);
	json_add_number(out, "total_ns", (s64)row->total.of[MEASURE_WEIGHT]);
	json_add_number(out, "self_ns", (s64)row->self.of[MEASURE_WEIGHT]);
	json_add_number(out, "oncpu_ns", (s64)measures_on_cpu(&row->total));
	json_add_number(out, "blocked_ns", (s64)row->total.of[MEASURE_BLOCKED]);
	json_add_number(out, "preempted_ns", (s64)row->total.of[MEASURE_PREEMPTED]);
	json_add_number(out, "self_oncpu_ns", (s64)measures_on_cpu(&row->self));
	strbuf_adds(out, ",\"callers\":[");
	table_each(caller, &row->callers) {
		json_open_element(out);
		json_add_member(out, "function", caller.key);
		json_add_number(out, "calls",
				(s64)((struct measures *)caller.value)->of[MEASURE_COUNT]);
		strbuf_addc(out, '}');
	}
	strbuf_adds(out, "]}\n");
}

static void add_table(struct calls *calls, const struct tally *tally, struct strbuf *out)
{
	uint32_t shown = rows_shown(&calls->report.view, tally->n);
	struct table uses = {}; /* of each name */
	SHEET(sheet);

	for (struct tally_row **row = tally->v; row < tally->v + shown; row++)
		++*(u32 *)report_entry(&calls->report, &uses, sizeof(u32), "%s",
				       (*row)->spot.function);
	sheet_headings(&sheet, "CALLS|TOTAL|SELF|ON-CPU|BLOCKED|PREEMPTED|<FUNCTION");
	for (struct tally_row **row = tally->v; row < tally->v + shown; row++) {
		sheet_number(&sheet, (*row)->self.of[MEASURE_COUNT]);
		sheet_time(&sheet, (*row)->total.of[MEASURE_WEIGHT]);
		sheet_time(&sheet, (*row)->self.of[MEASURE_WEIGHT]);
		sheet_time(&sheet, measures_on_cpu(&(*row)->total));
		sheet_time(&sheet, (*row)->total.of[MEASURE_BLOCKED]);
		sheet_time(&sheet, (*row)->total.of[MEASURE_PREEMPTED]);
		if (*(u32 *)table_get(&uses, (*row)->spot.function) > 1)
			sheet_cell(&sheet, "%s in %s", (*row)->spot.function,
				   basename((*row)->spot.object));
		else
			sheet_cell(&sheet, "%s", (*row)->spot.function);
	}
	sheet_print(&sheet, 0, out);
	note_rows_left(tally->n - shown, out);
}

static void add_cpu_time(struct calls *calls, struct strbuf *out)
{
	struct arena *arena = &calls->report.arena;
	const struct tally objects = graph_tally(&calls->graph, arena, BY_OBJECT, ORDER_SELF);

	vec_each(row, &objects) {
		uint64_t count = row->self.of[MEASURE_COUNT];

		add_printable(out, basename(row->spot.object));
		strbuf_addf(out, ": %s of CPU time in %" PRIu64 " call%s\n",
			    time_text(arena, measures_on_cpu(&row->self)), count, plural(count));
	}
	if (calls->cpu_ns[0] == measures_on_cpu(&calls->graph.root.total))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(contexts); i++)
		strbuf_addf(out, "%s%s in %s", i ? ", " : "Of that, ",
			    time_text(arena, calls->cpu_ns[i]), contexts[i]);
	strbuf_addc(out, '\n');
}

static void render(struct report *report, struct strbuf *out)
{
	struct calls *calls = report_of(report, struct calls);
	const struct tally tally =
		graph_tally(&calls->graph, &report->arena, BY_FUNCTION, ORDER_TOTAL);

	if (report_is_json(report)) {
		vec_each(row, &tally)
			add_json(row, out);
	} else if (tally.n) {
		add_table(calls, &tally, out);
		strbuf_addc(out, '\n');
		graph_list_tree(&calls->graph, LEAST_SHARE, out);
		strbuf_addc(out, '\n');
		add_cpu_time(calls, out);
	}
}

static struct graph *graph_of(struct report *report)
{
	return &report_of(report, struct calls)->graph;
}

static void find(struct report *report, struct findings *findings)
{
	const struct tally tally =
		graph_tally(graph_of(report), &report->arena, BY_FUNCTION, ORDER_SELF);

	vec_each(row, &tally) {
		struct finding *finding =
			report_add_finding(report, findings, row->spot.function, row->spot.object);

		report_add_figure(report, finding, "self_ns", (s64)row->self.of[MEASURE_WEIGHT]);
		report_add_figure(report, finding, "calls", (s64)row->self.of[MEASURE_COUNT]);
		report_add_figure(report, finding, "total_ns", (s64)row->total.of[MEASURE_WEIGHT]);
		report_add_figure(report, finding, "oncpu_ns", (s64)measures_on_cpu(&row->total));
		report_add_figure(report, finding, "blocked_ns",
				  (s64)row->total.of[MEASURE_BLOCKED]);
		report_add_figure(report, finding, "preempted_ns",
				  (s64)row->total.of[MEASURE_PREEMPTED]);
	}
}

static void deinit(struct report *report)
{
	graph_deinit(graph_of(report));
}

#define TIMES "ns blocked_ns preempted_ns "

static const struct row_type rows[] = {
	EXPECTED_ROW("path", "path caller function object context calls " TIMES, "llsslllll"),
	EXPECTED_ROW("pruned", "caller context " TIMES, "lllll"),
	EXPECTED_ROW("pruned_calls", "function object caller calls ns ", "sssll"),
	EXPECTED_ROW("pruned_total", "function object " TIMES "self_blocked_ns self_preempted_ns ",
		     "sslllll"),
	EXPECTED_ROW("unfinished", "calls ", "l"),
	{},
};

const struct report_kind calls_report = {
	.name = "calls",
	.size = sizeof(struct calls),
	.rows = rows,
	.settings = SETTINGS("rows all_processes ", "ll"),
	.init = init,
	.deinit = deinit,
	.row = take_row,
	.finish = finish,
	.render = render,
	.graph = graph_of,
	.findings = find,
};
