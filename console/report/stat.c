// SPDX-License-Identifier: GPL-2.0
/* What counters rose by within regions: in all, or in each call. */
#include "console/format/json.h"
#include "console/format/sheet.h"
#include "console/report/report.h"
#include "lib/log.h"
#include "runtime/abi/event.h"

#define MAX_EVENTS (SONDE_MAX_COUNTERS + 1) /* with the time */

struct count {
	const char *event;
	s64 total;
	s64 calls; /* those in which it was counted, as runs may have had different events */
};

struct region {
	const char *name, *object;
	s64 tid, calls; /* the id is -1 for all threads together */
	VEC(struct count) counts;
};

struct counters {
	struct report report;
	struct table events; /* their names, each kept once */
	struct table regions;
	/* Those that belong to the next row of a region or a call. */
	struct count pending[MAX_EVENTS];
	u32 n_pending;
	s64 next_index;
	s64 unfinished;
};

/* Several counters may have stepped down to one event. A gap means that a row was lost. */
static void take_count(struct counters *stat, const struct row *row)
{
	const char *name = row_string(row, "event");
	char *event = report_entry(&stat->report, &stat->events, strlen(name) + 1, "%s", name);
	s64 index = row_number(row, "index");

	memcpy(event, name, strlen(name) + 1);
	if (!index)
		stat->n_pending = stat->next_index = 0;
	stat->next_index = index == stat->next_index && index < MAX_EVENTS ? index + 1 : -1;
	for (u32 i = 0; i < stat->n_pending; i++)
		if (stat->pending[i].event == event)
			return;
	if (stat->next_index > 0)
		stat->pending[stat->n_pending++] =
			(struct count){ .event = event, .total = row_number(row, "count") };
}

static void add_count(struct arena *arena, struct region *region, struct count more)
{
	vec_each_ref(count, &region->counts) {
		if (count->event == more.event) {
			count->total = wrapping_add(count->total, more.total);
			count->calls = wrapping_add(count->calls, more.calls);
			return;
		}
	}
	vec_push(arena, &region->counts, more);
}

static void add_to_region(struct counters *stat, const struct row *row, s64 tid, s64 calls)
{
	const char *name = row_string(row, "region"),
		   *object = object_or_kernel(row_string(row, "object"));
	struct arena *arena = &stat->report.arena;
	struct region *region = report_entry(&stat->report, &stat->regions, sizeof(*region),
					     "%lld %zu %s%s", tid, KEY_PART(name), object);

	if (!region->name)
		*region = (struct region){ arena_strdup(arena, name), arena_strdup(arena, object),
					   .tid = tid };
	region->calls = wrapping_add(region->calls, calls);
	for (u32 i = 0; i < stat->n_pending; i++)
		add_count(arena, region,
			  (struct count){ stat->pending[i].event, stat->pending[i].total, calls });
}

static bool is_time(const char *event)
{
	return streq(event, "time") || strstr(event, "-clock");
}

static const char *count_text(struct arena *arena, const char *event, s64 count, s64 calls)
{
	if (is_time(event))
		return time_text(arena, count / calls);
	return arena_printf(arena, "%.*f", count % calls ? 1 : 0, (double)count / (double)calls);
}

static void add_json(const struct region *region, struct strbuf *out)
{
	strbuf_addc(out, '{');
	json_add_member(out, "region", region->name);
	json_add_member(out, "object", region->object);
	if (region->tid >= 0)
		json_add_number(out, "tid", region->tid);
	json_add_number(out, "calls", region->calls);
	strbuf_adds(out, ",\"events\":{");
	vec_each(count, &region->counts)
		json_add_number(out, count.event, count.total);
	strbuf_adds(out, "}}\n");
}

static void add_line(const struct region *region, struct strbuf *out)
{
	struct arena arena __cleanup(arena_deinit) = {};
	STRBUF(line);

	strbuf_addf(&line, "%s in thread %lld:", region->name, region->tid);
	vec_each(count, &region->counts)
		strbuf_addf(&line, "%s %s %s", count_index ? "," : "", count.event,
			    count_text(&arena, count.event, count.total, 1));
	add_printable(out, line.data);
	strbuf_addc(out, '\n');
}

/* It is added up as well, for the sake of comparisons. */
static void take_call(struct counters *stat, const struct row *row, struct strbuf *out)
{
	const struct region call = {
		.name = row_string(row, "region"),
		.object = object_or_kernel(row_string(row, "object")),
		.tid = row_number(row, "tid"),
		.calls = 1,
		.counts = { .v = stat->pending, .n = stat->n_pending },
	};

	(report_is_json(&stat->report) ? add_json : add_line)(&call, out);
	add_to_region(stat, row, -1, 1);
}

static int take_row(struct report *report, const struct row *row, struct strbuf *out,
		    struct failure *why __maybe_unused)
{
	struct counters *stat = report_of(report, struct counters);
	bool is_call = row_is(row, ROW_NAMED, "call");

	if (row_is(row, ROW_NAMED, "count")) {
		take_count(stat, row);
	} else if (row_is(row, ROW_NAMED, "unfinished")) {
		stat->unfinished = wrapping_add(stat->unfinished, row_number(row, "calls"));
	} else if (is_call || row_is(row, ROW_NAMED, "region")) {
		bool is_complete = stat->next_index == row_number(row, "counts");

		if (is_complete && is_call)
			take_call(stat, row, out);
		else if (is_complete)
			add_to_region(stat, row, row_number(row, "tid"), row_number(row, "calls"));
		stat->n_pending = stat->next_index = 0;
	}
	return 0;
}

static void finish(struct report *report, bool is_whole)
{
	const struct counters *stat = report_of(report, struct counters);

	if (stat->unfinished && !report->is_part)
		log_warning("%lld call%s left out, for not getting to the region's end%s",
			    stat->unfinished, stat->unfinished == 1 ? " is" : "s are",
			    row_number(&report->settings, "is_range") ?
				    "; in optimised code, a line may start inside its loop" :
				    "");
	else if (!stat->regions.entries.n && is_whole)
		warn_of_no_calls(report);
}

static void add_table(const struct region *region, struct strbuf *out)
{
	SHEET(sheet);

	strbuf_addc(out, '\n');
	add_printable(out, arena_printf(&sheet.arena, "%s in %s", region->name,
					basename(region->object)));
	if (region->tid >= 0)
		strbuf_addf(out, ", thread %lld", region->tid);
	strbuf_addf(out, ": %lld call%s\n", region->calls, plural(region->calls));
	sheet_headings(&sheet, "<EVENT|TOTAL|PER CALL");
	vec_each(count, &region->counts) {
		sheet_cell(&sheet, "%s", count.event);
		sheet_cell(&sheet, "%s", count_text(&sheet.arena, count.event, count.total, 1));
		sheet_cell(&sheet, "%s",
			   count_text(&sheet.arena, count.event, count.total, MAX(count.calls, 1)));
	}
	sheet_print(&sheet, 0, out);
}

static void render(struct report *report, struct strbuf *out)
{
	if (row_number(&report->settings, "each"))
		return;
	table_each(entry, &report_of(report, struct counters)->regions)
		(report_is_json(report) ? add_json : add_table)(entry.value, out);
}

/* Ids mean nothing in another run, so the threads are taken together. */
static struct table without_threads(struct report *report)
{
	struct table sums = {};

	table_each(entry, &report_of(report, struct counters)->regions) {
		const struct region *region = entry.value;
		struct region *sum = report_entry(report, &sums, sizeof(*sum), "%zu %s%s",
						  KEY_PART(region->name), region->object);

		sum->name = region->name;
		sum->object = region->object;
		sum->calls = wrapping_add(sum->calls, region->calls);
		vec_each(count, &region->counts)
			add_count(&report->arena, sum, count);
	}
	return sums;
}

static void find(struct report *report, struct findings *findings)
{
	const struct table regions = without_threads(report);

	table_each(entry, &regions) {
		const struct region *region = entry.value;
		struct finding *finding =
			report_add_finding(report, findings, region->name, region->object);

		vec_each(count, &region->counts)
			report_add_figure(report, finding,
					  arena_printf(&report->arena, "%s%s", count.event,
						       is_time(count.event) ? "_ns" : ""),
					  count.total);
		report_add_figure(report, finding, "calls", region->calls);
	}
}

static const struct row_type rows[] = {
	EXPECTED_ROW("count", "index region event count ", "lssl"),
	EXPECTED_ROW("region", "region object tid calls counts ", "sslll"),
	EXPECTED_ROW("call", "region object tid counts ", "ssll"),
	EXPECTED_ROW("unfinished", "calls ", "l"),
	{},
};

const struct report_kind stat_report = {
	.name = "stat",
	.size = sizeof(struct counters),
	.rows = rows,
	.settings = SETTINGS("each is_range all_processes ", "lll"),
	.compares_all_figures = true,
	.row = take_row,
	.finish = finish,
	.render = render,
	.findings = find,
};
