// SPDX-License-Identifier: GPL-2.0
/* sonde calls: where does this driver, or this program, spend its time? */
#include <inttypes.h>

#include "cli/commands/subject.h"
#include "lib/log.h"
#include "runtime/console/report/export.h"
#include "runtime/console/report/listing.h"
#include "runtime/console/report/sheet.h"
#include "runtime/console/report/tally.h"

#define LEAST_SHARE 0.1

/* As the script numbers them. */
static const char *const contexts[] = { "processes", "kernel threads", "interrupts" };

/* A path as the script prints it, which may be before its caller. */
struct link {
	const char *caller;
	const struct spot *spot;
	struct measures self;
	struct path *path;
};

static struct {
	const struct options *options;
	struct graph graph;
	struct table links;
	uint64_t cpu_ns[ARRAY_SIZE(contexts)];
	uint64_t unfinished, pruned;
} calls = {
	.graph.legend = { .title = "Time in calls",
			  .count = "calls",
			  .weight = "time",
			  .weight_is_time = true,
			  .main = MEASURE_WEIGHT,
			  .counts_calls = true },
};

static int plan_calls(struct plan *plan, struct failure *why)
{
	calls.options = plan->options;
	return plan_functions(plan, why);
}

static const struct spot *spot_of(const struct print *print, u32 first)
{
	const char *object = object_or_kernel(print_string(print, first + 1));

	return graph_spot(&calls.graph,
			  (struct spot){ .kind = *object == '/' ? SPOT_USER : SPOT_KERNEL,
					 .function = print_string(print, first),
					 .object = object });
}

/* The measures from one on are the print's numbers from another on. */
static struct measures measures_of(const struct print *print, enum measure from, u32 first)
{
	struct measures measures = {};

	for (int i = from; i < N_MEASURES; i++)
		measures.of[i] = print_number(print, first++);
	return measures;
}

static void add_link(const char *key, s64 caller, const struct spot *spot, u64 context,
		     struct measures self)
{
	struct arena *arena = &calls.graph.arena;
	struct link *link = table_get(&calls.links, key);

	if (!link) {
		link = arena_new(arena, struct link);
		link->caller = arena_printf(arena, "%llx", caller);
		link->spot = spot;
		table_set(arena, &calls.links, key, link);
	}
	measures_add(&link->self, &self);
	calls.cpu_ns[context % ARRAY_SIZE(contexts)] += measures_on_cpu(&self);
}

static void take_path(const struct print *print)
{
	add_link(arena_printf(&calls.graph.arena, "%llx", print_number(print, 0)),
		 print_number(print, 1), spot_of(print, 2), print_number(print, 4),
		 measures_of(print, MEASURE_COUNT, 5));
}

static void take_pruned(const struct print *print)
{
	const struct spot pruned = { .kind = SPOT_PRUNED, .function = "[pruned]", .object = "" };

	add_link(arena_printf(&calls.graph.arena, "below %llx", print_number(print, 0)),
		 print_number(print, 0), graph_spot(&calls.graph, pruned), print_number(print, 1),
		 measures_of(print, MEASURE_WEIGHT, 2));
}

static void take_loose_calls(const struct print *print)
{
	struct loose_calls loose = { .spot = spot_of(print, 0) };

	if (*print_string(print, 2))
		loose.caller = arena_strdup(&calls.graph.arena, print_string(print, 2));
	loose.self.of[MEASURE_COUNT] = print_number(print, 3);
	loose.self.of[MEASURE_WEIGHT] = print_number(print, 4);
	calls.pruned += loose.self.of[MEASURE_COUNT];
	vec_push(&calls.graph.arena, &calls.graph.loose, loose);
}

static void take_loose_total(const struct print *print)
{
	vec_push(&calls.graph.arena, &calls.graph.loose,
		 { .spot = spot_of(print, 0),
		   .total = measures_of(print, MEASURE_WEIGHT, 2),
		   .self = measures_of(print, MEASURE_BLOCKED, 5) });
}

static bool on_print(const struct print *print, struct strbuf *out __maybe_unused)
{
	if (print_is(print, "path", "llsslllll"))
		take_path(print);
	else if (print_is(print, "pruned", "lllll"))
		take_pruned(print);
	else if (print_is(print, "calls", "sssll"))
		take_loose_calls(print);
	else if (print_is(print, "total", "sslllll"))
		take_loose_total(print);
	else if (print_is(print, "unfinished", "l"))
		calls.unfinished = print_number(print, 0);
	else
		return false;
	return true;
}

/* A caller is missing if the script's array had no room for it. */
static struct path *path_of(struct link *link)
{
	if (!link)
		return &calls.graph.root;
	if (!link->path)
		link->path = graph_extend(
			&calls.graph, path_of(table_get(&calls.links, link->caller)), link->spot);
	return link->path;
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
		strbuf_adds(out, caller_index ? ",{" : "{");
		json_add_member(out, "function", caller.key);
		json_add_number(out, "calls",
				(s64)((struct measures *)caller.value)->of[MEASURE_COUNT]);
		strbuf_addc(out, '}');
	}
	strbuf_adds(out, "]}\n");
}

static bool has_namesake(const struct tally_row *row, struct tally_row *const *rows, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		if (rows[i] != row && streq(rows[i]->spot.function, row->spot.function))
			return true;
	return false;
}

static void add_table(const struct tally *tally, struct strbuf *out)
{
	uint32_t shown = rows_shown(calls.options, tally->n);
	SHEET(sheet);

	sheet_headings(&sheet, "CALLS|TOTAL|SELF|ON-CPU|BLOCKED|PREEMPTED|<FUNCTION");
	for (struct tally_row **row = tally->v; row < tally->v + shown; row++) {
		sheet_number(&sheet, (*row)->self.of[MEASURE_COUNT]);
		sheet_time(&sheet, (*row)->total.of[MEASURE_WEIGHT]);
		sheet_time(&sheet, (*row)->self.of[MEASURE_WEIGHT]);
		sheet_time(&sheet, measures_on_cpu(&(*row)->total));
		sheet_time(&sheet, (*row)->total.of[MEASURE_BLOCKED]);
		sheet_time(&sheet, (*row)->total.of[MEASURE_PREEMPTED]);
		if (has_namesake(*row, tally->v, shown))
			sheet_cell(&sheet, "%s in %s", (*row)->spot.function,
				   basename((*row)->spot.object));
		else
			sheet_cell(&sheet, "%s", (*row)->spot.function);
	}
	sheet_print(&sheet, 0, out);
	note_rows_left(tally->n - shown, out);
}

static void add_cpu_time(struct arena *arena, struct strbuf *out)
{
	const struct tally objects = graph_tally(&calls.graph, arena, BY_OBJECT, ORDER_SELF);

	vec_each(row, &objects) {
		uint64_t count = row->self.of[MEASURE_COUNT];

		add_printable(out, basename(row->spot.object));
		strbuf_addf(out, ": %s of CPU time in %" PRIu64 " call%s\n",
			    time_text(arena, measures_on_cpu(&row->self)), count, plural(count));
	}
	if (calls.cpu_ns[0] == measures_on_cpu(&calls.graph.root.total))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(contexts); i++)
		strbuf_addf(out, "%s%s in %s", i ? ", " : "Of that, ",
			    time_text(arena, calls.cpu_ns[i]), contexts[i]);
	strbuf_addc(out, '\n');
}

static void finish(bool is_whole, struct strbuf *out)
{
	enum output_format format = calls.options->run.format;
	struct arena arena __cleanup(arena_deinit) = {};
	struct tally tally;

	table_each(entry, &calls.links)
		graph_add(path_of(entry.value), &((struct link *)entry.value)->self);
	tally = graph_tally(&calls.graph, &arena, BY_FUNCTION, ORDER_TOTAL);
	if (!tally.n && is_whole)
		warn_of_no_calls(calls.options);
	if (calls.unfinished)
		log_progress("%" PRIu64 " call%s had not returned, and count%s up to the end",
			     calls.unfinished, plural(calls.unfinished),
			     calls.unfinished == 1 ? "s" : "");
	if (calls.pruned && format != OUTPUT_JSON)
		log_progress("the graph has room for only some paths, so %" PRIu64
			     " calls lie under [pruned]; -DMAXMAPENTRIES=N makes room for N/4",
			     calls.pruned);
	if (format == OUTPUT_JSON) {
		vec_each(row, &tally)
			add_json(row, out);
	} else if (format != OUTPUT_TEXT) {
		graph_export(&calls.graph, format, out);
	} else if (tally.n) {
		add_table(&tally, out);
		strbuf_addc(out, '\n');
		graph_list_tree(&calls.graph, LEAST_SHARE, out);
		strbuf_addc(out, '\n');
		add_cpu_time(&arena, out);
	}
	graph_deinit(&calls.graph);
}

const struct builtin calls_command = {
	.name = "calls",
	.summary = "where does this driver or program spend its time?",
	.takes_subject = true,
	.has_graph = true,
	.options = " all-processes rows ",
	.plan = plan_calls,
	.listener = { .print = on_print, .finish = finish },
};
