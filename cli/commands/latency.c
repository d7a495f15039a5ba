// SPDX-License-Identifier: GPL-2.0
/* sonde latency: how long does this function take? */
#include <inttypes.h>

#include "cli/commands/cost.h"
#include "cli/commands/subject.h"
#include "lib/log.h"
#include "runtime/console/report/sheet.h"
#include "runtime/core/format.h"

#define BAR_WIDTH 40

static const char *const percentile_keys[] = { "p50_ns", "p90_ns", "p99_ns", "p999_ns" };

/* A function's slow calls, as JSON that lacks the end of the last. */
struct slow_calls {
	struct strbuf json;
	bool has_frames;
};

static struct {
	struct arena *arena;
	const struct options *options;
	bool is_json, has_cost;
	s64 begun, returned;
	struct probe_cost cost;
	struct table slow; /* by function and object */
	struct slow_calls *last_slow;
	s64 time_ns;
	/* Of the function whose histogram comes next. */
	struct strbuf function, object;
	s64 percentiles[ARRAY_SIZE(percentile_keys)];
} latency;

static int plan_latency(struct plan *plan, struct failure *why)
{
	const struct question *question = &plan->options->question;

	latency.arena = plan->arena;
	latency.options = plan->options;
	latency.is_json = plan->options->run.format == OUTPUT_JSON;
	plan_interval(plan, question->interval_ns);
	plan_define(plan, "slower_than_ns", "%" PRIu64, question->threshold_ns);
	return plan_functions(plan, why);
}

static void find_cost(const struct module *module)
{
	const struct sonde_site *site = module->sites.v, *end = site + module->sites.n;
	struct failure why;

	while (site < end && !(site->flags & SONDE_SITE_RETURN))
		site++;
	if (site == end || latency.options->question.no_calibration)
		return;
	latency.has_cost =
		!probe_cost_find(latency.arena, latency.options, site->source, &latency.cost, &why);
	if (!latency.has_cost)
		log_warning("cannot measure what the probes cost: %s", why.cause);
}

static struct slow_calls *slow_calls_of(const char *function, const char *object)
{
	autofree char *key = xasprintf("%s %s", function, object);
	struct slow_calls *calls = table_get(&latency.slow, key);

	if (!calls) {
		calls = arena_new(latency.arena, struct slow_calls);
		table_set(latency.arena, &latency.slow, arena_strdup(latency.arena, key), calls);
	}
	return calls;
}

static void keep_slow_call(const struct print *print)
{
	struct slow_calls *calls =
		slow_calls_of(print_string(print, 0), object_or_kernel(print_string(print, 1)));

	strbuf_adds(&calls->json, calls->json.len ? "]},{" : "{");
	json_add_number(&calls->json, "ns", print_number(print, 2));
	json_add_member(&calls->json, "process", print_string(print, 3));
	json_add_number(&calls->json, "pid", print_number(print, 4));
	json_add_number(&calls->json, "tid", print_number(print, 5));
	json_add_member(&calls->json, "arguments", print_string(print, 6));
	strbuf_adds(&calls->json, ",\"stack\":[");
	calls->has_frames = false;
	latency.last_slow = calls;
}

static void show_slow_call(const struct print *print, struct strbuf *out)
{
	struct arena arena __cleanup(arena_deinit) = {};

	add_printable(out, arena_printf(&arena, "%s(%s) took %s in %s (pid %lld, tid %lld)",
					print_string(print, 0), print_string(print, 6),
					time_text(&arena, print_number(print, 2)),
					print_string(print, 3), print_number(print, 4),
					print_number(print, 5)));
	strbuf_addc(out, '\n');
}

static void on_stack(const struct stack *stack, struct strbuf *out)
{
	struct slow_calls *calls = latency.last_slow;

	if (!latency.is_json)
		stack_as_text(stack, out);
	if (!calls || !calls->json.len || !stack->frames.n)
		return;
	strbuf_adds(&calls->json, calls->has_frames ? "," : "");
	stack_add_json_frames(stack, &calls->json);
	calls->has_frames = true;
}

static void add_json(const struct print *histogram, struct strbuf *out)
{
	struct slow_calls *slow = slow_calls_of(latency.function.data, latency.object.data);
	const struct sonde_summary *summary = histogram->summary;

	strbuf_addc(out, '{');
	json_add_member(out, "function", latency.function.data);
	json_add_member(out, "object", latency.object.data);
	json_add_number(out, "time_ns", latency.time_ns);
	json_add_number(out, "count", summary->count);
	json_add_number(out, "total_ns", summary->sum);
	json_add_number(out, "min_ns", summary->min);
	json_add_number(out, "mean_ns", summary_average(summary));
	json_add_number(out, "max_ns", summary->max);
	for (size_t i = 0; i < ARRAY_SIZE(percentile_keys); i++)
		json_add_number(out, percentile_keys[i], latency.percentiles[i]);
	if (latency.has_cost) {
		json_add_number(out, "overhead_ns", latency.cost.added_ns);
		json_add_number(out, "floor_ns", latency.cost.measured_ns);
	}
	json_add_buckets(out, histogram);
	if (latency.options->question.threshold_ns)
		strbuf_addf(out, ",\"slow\":[%s%s]", strbuf_str(&slow->json),
			    slow->json.len ? "]}" : "");
	strbuf_deinit(&slow->json);
	strbuf_adds(out, "}\n");
}

static void add_bars(const struct print *histogram, struct strbuf *out)
{
	const struct sonde_summary *summary = histogram->summary;
	const u64 *counts = histogram->buckets + summary->first_bucket;
	u64 most = 1;
	SHEET(sheet);

	for (u32 i = 0; i < summary->n_buckets; i++)
		most = MAX(most, counts[i]);
	sheet_headings(&sheet, "FROM|BELOW|CALLS|<");
	for (u32 i = 0; i < summary->n_buckets; i++) {
		char bar[BAR_WIDTH + 1] = "";
		s64 low, high;

		sonde_hist_range(&histogram->format->hist, summary->first_bucket + i, &low, &high);
		memset(bar, '@', (counts[i] * BAR_WIDTH + most - 1) / most);
		sheet_time(&sheet, low);
		sheet_time(&sheet, (u64)high + 1);
		sheet_number(&sheet, counts[i]);
		sheet_cell(&sheet, "%s", bar);
	}
	sheet_print(&sheet, 0, out);
}

static void add_text(const struct print *histogram, struct strbuf *out)
{
	const struct sonde_summary *summary = histogram->summary;
	SHEET(sheet);

	strbuf_addc(out, '\n');
	add_printable(out, arena_printf(&sheet.arena, "%s in %s", latency.function.data,
					basename(latency.object.data)));
	strbuf_addc(out, '\n');
	sheet_headings(&sheet, "count|min|mean|p50|p90|p99|p99.9|max");
	sheet_number(&sheet, summary->count);
	sheet_time(&sheet, summary->min);
	sheet_time(&sheet, summary_average(summary));
	for (size_t i = 0; i < ARRAY_SIZE(percentile_keys); i++)
		sheet_time(&sheet, latency.percentiles[i]);
	sheet_time(&sheet, summary->max);
	sheet_print(&sheet, 0, out);
	strbuf_addc(out, '\n');
	add_bars(histogram, out);
}

static void take_function(const struct print *print)
{
	latency.function.len = latency.object.len = 0;
	strbuf_adds(&latency.function, print_string(print, 0));
	strbuf_adds(&latency.object, object_or_kernel(print_string(print, 1)));
	for (size_t i = 0; i < ARRAY_SIZE(percentile_keys); i++)
		latency.percentiles[i] = print_number(print, 2 + i);
}

static void take_histogram(const struct print *print, struct strbuf *out)
{
	(latency.is_json ? add_json : add_text)(print, out);
	latency.returned += print->summary->count;
	latency.function.len = 0;
}

static bool on_print(const struct print *print, struct strbuf *out)
{
	if (print_is(print, "slow", "sslslls") && latency.is_json) {
		keep_slow_call(print);
	} else if (print_is(print, "slow", "sslslls")) {
		show_slow_call(print, out);
	} else if (print_is(print, "after", "l")) {
		latency.time_ns = print_number(print, 0);
		if (latency.options->question.interval_ns && !latency.is_json)
			strbuf_addf(out, "\n--- after %.1f s ---\n", (double)latency.time_ns / 1e9);
	} else if (print_is(print, "calls", "l")) {
		latency.begun = print_number(print, 0);
	} else if (print_is(print, "function", "ssllll")) {
		take_function(print);
	} else if (print->format->kind == SONDE_FORMAT_HISTOGRAM && latency.function.len &&
		   print->summary->count) {
		take_histogram(print, out);
	} else {
		return false;
	}
	return true;
}

static void finish(bool is_whole, struct strbuf *out)
{
	s64 missing = latency.begun - latency.returned;

	if (missing > 0 && is_whole)
		log_progress(
			"%lld call%s left out, for not returning: still running, or left by an "
			"exception, a jump or an exit",
			missing, missing == 1 ? " is" : "s are");
	else if (!latency.returned && is_whole)
		warn_of_no_calls(latency.options);
	if (latency.returned && latency.has_cost && !latency.is_json)
		strbuf_addf(out,
			    "\nThe probes cost about %s a call here. "
			    "A function that does nothing shows as %s.\n",
			    time_text(latency.arena, latency.cost.added_ns),
			    time_text(latency.arena, latency.cost.measured_ns));
}

const struct builtin latency_command = {
	.name = "latency",
	.summary = "how long does this function take?",
	.takes_subject = true,
	.options = " interval slower-than no-calibration all-processes ",
	.plan = plan_latency,
	.listener = { find_cost, on_print, on_stack, finish },
};
