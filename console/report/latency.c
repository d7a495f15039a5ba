// SPDX-License-Identifier: GPL-2.0
/* How long the calls of each function took: percentiles, and a histogram. */
#include "console/format/json.h"
#include "console/format/sheet.h"
#include "console/format/text.h"
#include "console/report/report.h"
#include "console/rows/facts.h"
#include "lib/log.h"

#define BAR_WIDTH 40

struct function_times {
	const char *name, *object;
	const char *value;	/* that its calls have in common, or NULL */
	struct statistic times; /* in the present interval */
	struct strbuf slow;	/* its slow calls, as JSON */
};

struct latency {
	struct report report;
	struct table functions;
	VEC(struct function_times *) called; /* in the present interval */
	u64 begun, returned;
	bool has_cost;
	s64 added_ns, measured_ns;
};

static struct function_times *function_of(struct latency *latency, const struct row *row)
{
	const char *name = row_string(row, "function");
	const char *object = object_or_kernel(row_string(row, "object"));
	bool is_split = column_find(row->type, "value", &(struct column){});
	const char *value = is_split ? row_string(row, "value") : NULL;
	struct function_times *function = report_entry(
		&latency->report, &latency->functions, sizeof(*function), "%zu %s%zu %s%d%s",
		KEY_PART(name), KEY_PART(object), !!value, value ?: "");

	if (!function->name) {
		function->name = arena_strdup(&latency->report.arena, name);
		function->object = arena_strdup(&latency->report.arena, object);
		function->value = value ? arena_strdup(&latency->report.arena, value) : NULL;
	}
	return function;
}

static void keep_slow_call(const struct row *row, struct strbuf *json)
{
	json_open_element(json);
	json_add_number(json, "ns", row_number(row, "ns"));
	json_add_member(json, "process", row_string(row, "command"));
	json_add_number(json, "pid", row_number(row, "pid"));
	json_add_number(json, "tid", row_number(row, "tid"));
	json_add_member(json, "arguments", row_string(row, "arguments"));
	strbuf_adds(json, ",\"stack\":[");
	json_add_frames(json, row_stack(row, "kernel"));
	json_add_frames(json, row_stack(row, "user"));
	strbuf_adds(json, "]}");
}

static void show_slow_call(const struct row *row, struct strbuf *out)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const char *arguments = row_string(row, "arguments");
	struct column column;

	add_printable(out, row_string(row, "function"));
	if (!streq(arguments, "?") || !column_find(row->type, "value", &column))
		add_printable(out, arena_printf(&arena, "(%s)", arguments));
	add_printable(out, arena_printf(&arena, " took %s in %s (pid %lld, tid %lld)",
					time_text(&arena, row_number(row, "ns")),
					row_string(row, "command"), row_number(row, "pid"),
					row_number(row, "tid")));
	if (column_find(row->type, "value", &column))
		add_printable(out, arena_printf(&arena, ": %s", row_string(row, "value")));
	strbuf_addc(out, '\n');
	stack_as_text(row_stack(row, "kernel"), out);
	stack_as_text(row_stack(row, "user"), out);
}

static void add_times(struct latency *latency, const struct row *row)
{
	const struct statistic *times = row_statistic(row, "ns");
	struct function_times *function = function_of(latency, row);

	if (!function->times.count && times->count)
		vec_push(&latency->report.arena, &latency->called, function);
	statistic_add(&latency->report.arena, &function->times, times);
	latency->returned += times->count;
}

/* Of several runs, the dearest tells how far the times may be off. */
static void take_cost(struct latency *latency, const struct row *row)
{
	latency->has_cost = true;
	latency->added_ns = MAX(latency->added_ns, row_number(row, "added_ns"));
	latency->measured_ns = MAX(latency->measured_ns, row_number(row, "measured_ns"));
}

static int take_row(struct report *report, const struct row *row, struct strbuf *out,
		    struct failure *why __maybe_unused)
{
	struct latency *latency = report_of(report, struct latency);

	if (row_is(row, ROW_NAMED, "slow") && report_is_json(report))
		keep_slow_call(row, &function_of(latency, row)->slow);
	else if (row_is(row, ROW_NAMED, "slow"))
		show_slow_call(row, out);
	else if (row_is(row, ROW_NAMED, "times"))
		add_times(latency, row);
	else if (row_is(row, ROW_NAMED, "begun"))
		latency->begun += row_number(row, "calls");
	else if (row_is_fact(row, &cost_fact))
		take_cost(latency, row);
	return 0;
}

static void add_json(const struct latency *latency, const struct function_times *function,
		     struct strbuf *out)
{
	const struct statistic *times = &function->times;

	strbuf_addc(out, '{');
	json_add_member(out, "function", function->name);
	json_add_member(out, "object", function->object);
	if (function->value)
		json_add_member(out, "value", function->value);
	json_add_number(out, "time_ns", latency->report.time_ns);
	json_add_number(out, "count", times->count);
	json_add_number(out, "total_ns", times->sum);
	json_add_number(out, "min_ns", times->min);
	json_add_number(out, "mean_ns", statistic_mean(times));
	json_add_number(out, "max_ns", times->max);
	for (size_t i = 0; i < N_PERCENTILES; i++)
		strbuf_addf(out, ",\"%s_ns\":%lld", percentiles[i].key,
			    statistic_percentile(times, percentiles[i].rank));
	if (latency->has_cost) {
		json_add_number(out, "overhead_ns", latency->added_ns);
		json_add_number(out, "floor_ns", latency->measured_ns);
	}
	json_add_buckets(out, times);
	if (function->slow.len || row_number(&latency->report.settings, "slower_than_ns"))
		strbuf_addf(out, ",\"slow\":[%s]", strbuf_str(&function->slow));
	strbuf_adds(out, "}\n");
}

static void add_bars(const struct statistic *times, struct strbuf *out)
{
	SHEET(sheet);
	const struct value_ranges ranges = statistic_ranges(&sheet.arena, times);
	u64 most = 1;

	vec_each(range, &ranges)
		most = MAX(most, range.count);
	sheet_headings(&sheet, "FROM|BELOW|CALLS|<");
	vec_each(range, &ranges) {
		char bar[BAR_WIDTH + 1] = "";

		memset(bar, '@', ((unsigned __int128)range.count * BAR_WIDTH + most - 1) / most);
		sheet_time(&sheet, range.low);
		sheet_time(&sheet, (u64)range.high + 1);
		sheet_number(&sheet, range.count);
		sheet_cell(&sheet, "%s", bar);
	}
	sheet_print(&sheet, 0, out);
}

static void add_title(const struct function_times *function, struct strbuf *out)
{
	autofree char *title = xasprintf("%s in %s", function->name, basename(function->object));

	strbuf_addc(out, '\n');
	add_printable(out, title);
	strbuf_addc(out, '\n');
}

static void add_text(const struct function_times *function, struct strbuf *out)
{
	const struct statistic *times = &function->times;
	SHEET(sheet);

	add_title(function, out);
	sheet_headings(&sheet, "count|min|mean|p50|p90|p99|p99.9|max");
	sheet_number(&sheet, times->count);
	sheet_time(&sheet, times->min);
	sheet_time(&sheet, statistic_mean(times));
	for (size_t i = 0; i < N_PERCENTILES; i++)
		sheet_time(&sheet, statistic_percentile(times, percentiles[i].rank));
	sheet_time(&sheet, times->max);
	sheet_print(&sheet, 0, out);
	strbuf_addc(out, '\n');
	add_bars(times, out);
}

/* A statement of SQL, for one, may have many lines. */
static const char *on_one_line(struct arena *arena, const char *text)
{
	char *line = arena_strdup(arena, text), *end = line;

	for (; *text; text++)
		if (!strchr(" \t\n\r", *text))
			*end++ = *text;
		else if (end == line || end[-1] != ' ')
			*end++ = ' ';
	*end = '\0';
	return line;
}

static void add_values(const struct report *report, struct function_times **values, uint32_t count,
		       struct strbuf *out)
{
	uint32_t shown = rows_shown(&report->view, count);
	SHEET(sheet);

	add_title(*values, out);
	sheet_headings(&sheet, "COUNT|TOTAL|MEAN|P50|P99|MAX|<VALUE");
	for (uint32_t i = 0; i < shown; i++) {
		const struct statistic *times = &values[i]->times;

		sheet_number(&sheet, times->count);
		sheet_time(&sheet, times->sum);
		sheet_time(&sheet, statistic_mean(times));
		sheet_time(&sheet, statistic_percentile(times, percentiles[0].rank));
		sheet_time(&sheet, statistic_percentile(times, percentiles[2].rank));
		sheet_time(&sheet, times->max);
		sheet_cell(&sheet, "%s", on_one_line(&sheet.arena, values[i]->value));
	}
	sheet_print(&sheet, 0, out);
	note_rows_left(count - shown, out);
}

static int by_name(const struct function_times *left, const struct function_times *right)
{
	return strcmp(left->name, right->name) ?: strcmp(left->object, right->object);
}

/* The values of one function stay together. */
static int slowest_first(const void *a, const void *b)
{
	const struct function_times *left = *(struct function_times **)a;
	const struct function_times *right = *(struct function_times **)b;
	int order = COMPARE(right->times.sum, left->times.sum);

	if (!left->value || !right->value)
		return COMPARE(!!left->value, !!right->value) ?: order ?: by_name(left, right);
	return by_name(left, right) ?: order ?: strcmp(left->value, right->value);
}

static void show_as_text(struct latency *latency, struct strbuf *out)
{
	struct function_times **called = latency->called.v;

	for (uint32_t first = 0, next; first < latency->called.n; first = next) {
		next = first + 1;
		if (!called[first]->value) {
			add_text(called[first], out);
			continue;
		}
		while (next < latency->called.n && !by_name(called[first], called[next]))
			next++;
		add_values(&latency->report, called + first, next - first, out);
	}
}

static void show_called(struct latency *latency, struct strbuf *out)
{
	vec_sort(&latency->called, slowest_first);
	if (!report_is_json(&latency->report))
		show_as_text(latency, out);
	vec_each(function, &latency->called) {
		if (report_is_json(&latency->report))
			add_json(latency, function, out);
		strbuf_deinit(&function->slow);
		function->times.count = function->times.sum = function->times.buckets.n = 0;
	}
	latency->called.n = 0;
}

static void end_interval(struct report *report, struct strbuf *out)
{
	s64 interval_ns = row_number(&report->settings, "interval_ns");

	if (interval_ns && !report_is_json(report))
		strbuf_addf(out, "\n--- after %.*f s ---\n", interval_ns % 100000000 ? 2 : 1,
			    (double)report->time_ns / 1e9);
	show_called(report_of(report, struct latency), out);
}

static void finish(struct report *report, bool is_whole)
{
	struct latency *latency = report_of(report, struct latency);
	s64 missing = (s64)(latency->begun - latency->returned);

	if (missing > 0 && is_whole && row_number(&report->settings, "is_range"))
		log_progress("%lld pass%s left out, for not reaching the end of the range", missing,
			     missing == 1 ? " is" : "es are");
	else if (missing > 0 && is_whole)
		log_progress(
			"%lld call%s left out, for not returning: still running, or left by an "
			"exception, a jump or an exit",
			missing, missing == 1 ? " is" : "s are");
	else if (!latency->returned && is_whole)
		warn_of_no_calls(report);
}

static void render(struct report *report, struct strbuf *out)
{
	struct latency *latency = report_of(report, struct latency);

	show_called(latency, out);
	if (latency->returned && latency->has_cost && !report_is_json(report))
		strbuf_addf(out,
			    "\nThe probes cost about %s a call here. "
			    "A function that does nothing shows as %s.\n",
			    time_text(&report->arena, latency->added_ns),
			    time_text(&report->arena, latency->measured_ns));
}

static void find(struct report *report, struct findings *findings)
{
	vec_each(function, &report_of(report, struct latency)->called) {
		const char *name = function->value ? arena_printf(&report->arena, "%s: %s",
								  function->name, function->value) :
						     function->name;
		struct finding *finding =
			report_add_finding(report, findings, name, function->object);
		const struct statistic *times = &function->times;

		report_add_figure(report, finding, "total_ns", times->sum);
		report_add_figure(report, finding, "count", times->count);
		report_add_figure(report, finding, "mean_ns", statistic_mean(times));
		for (size_t i = 0; i < N_PERCENTILES; i++)
			report_add_figure(report, finding,
					  arena_printf(&report->arena, "%s_ns", percentiles[i].key),
					  statistic_percentile(times, percentiles[i].rank));
		report_add_figure(report, finding, "max_ns", times->max);
	}
}

static void deinit(struct report *report)
{
	table_each(entry, &report_of(report, struct latency)->functions)
		strbuf_deinit(&((struct function_times *)entry.value)->slow);
}

static const struct row_type rows[] = {
	EXPECTED_ROW("times", "function object ns ", "sst"),
	EXPECTED_ROW("slow", "function object ns command pid tid arguments kernel user ",
		     "sslsllskk"),
	EXPECTED_ROW("interval", "time_ns ", "l"),
	EXPECTED_ROW("begun", "calls ", "l"),
	{},
};

const struct report_kind latency_report = {
	.name = "latency",
	.size = sizeof(struct latency),
	.rows = rows,
	.settings = SETTINGS("interval_ns slower_than_ns calibrate all_processes rows is_range ",
			     "llllll"),
	.optional_values = " value ",
	.has_containers = true,
	.telling_figures = " p50_ns p90_ns ",
	.compares_all_figures = true,
	.deinit = deinit,
	.row = take_row,
	.end_interval = end_interval,
	.finish = finish,
	.render = render,
	.findings = find,
};
