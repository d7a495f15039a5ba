// SPDX-License-Identifier: GPL-2.0
/* sonde stat: what do the counters say for just this region? */
#include "cli/commands/subject.h"
#include "lib/log.h"
#include "runtime/abi/event.h"
#include "runtime/console/report/sheet.h"
#include "translator/providers/provider.h"

#define MAX_EVENTS (SONDE_MAX_COUNTERS + 1) /* with the time */

static const char *const usual_events[] = { "task-clock", "page-faults", "context-switches" };
static const char *const cpu_events[] = { "cycles", "instructions", "cache-misses",
					  "branch-misses" };

struct region {
	const char *name, *object;
	s64 tid, calls; /* the id is -1 for all threads together */
	s64 counts[MAX_EVENTS];
};

static struct {
	struct arena *arena;
	const struct options *options;
	const char *range; /* or NULL */
	struct strings events;
	struct table regions;
	struct region *current; /* whose counts are coming */
	uint32_t counted;	/* a bit for each event that it has had */
	s64 unfinished;
} stat;

static void add_counter(struct strbuf *points, const char *event, bool optional)
{
	strbuf_addf(points, "%sperf.%s.%s%s", points->len ? ",\n\t" : "",
		    component_text(stat.arena, "event", event),
		    component_text(stat.arena, "counter", event), optional ? "?" : "");
}

static void plan_counters(struct plan *plan)
{
	const struct strings *chosen = &plan->options->question.events;
	struct table seen = {};
	STRBUF(points);

	vec_each(event, chosen) {
		if (!streq(event, "time") && !table_get(&seen, event))
			add_counter(&points, event, false);
		table_set(plan->arena, &seen, event, &seen);
	}
	for (size_t i = 0; !chosen->n && i < ARRAY_SIZE(usual_events); i++)
		add_counter(&points, usual_events[i], false);
	for (size_t i = 0; !chosen->n && i < ARRAY_SIZE(cpu_events); i++)
		add_counter(&points, cpu_events[i], true);
	plan_define(plan, "counters", "%s", points.data ?: "never");
}

static int plan_regions(struct plan *plan, struct failure *why)
{
	const struct strings *subjects = &plan->options->translate.args;

	vec_each(subject, subjects)
		if (is_range(subject))
			stat.range = subject;
	if (!stat.range)
		return plan_functions(plan, why);
	if (subjects->n > 1)
		return fail(why, "a range of lines must be the only region of its run");
	plan_define(plan, "is_range", "1");
	return plan_range(plan, stat.range, why);
}

static int plan_stat(struct plan *plan, struct failure *why)
{
	const struct question *question = &plan->options->question;

	stat.arena = plan->arena;
	stat.options = plan->options;
	plan_counters(plan);
	plan_define(plan, "each", "%d", question->each);
	plan_define(plan, "per_thread", "%d", question->per_thread);
	if (plan_regions(plan, why))
		return -1;
	vec_each(event, &question->events)
		plan->prefers_user &= !strstr(event, "migrations");
	return 0;
}

static void begin_region(const struct print *print)
{
	const struct question *question = &stat.options->question;
	struct region region = {
		.name = stat.range ?: print_string(print, 0),
		.object = object_or_kernel(print_string(print, 1)),
		.tid = question->per_thread || question->each ? print_number(print, 2) : -1,
	};
	autofree char *key = xasprintf("%lld %s %s", region.tid, region.name, region.object);

	stat.current = table_get(&stat.regions, key);
	if (!stat.current) {
		region.name = arena_strdup(stat.arena, region.name);
		region.object = arena_strdup(stat.arena, region.object);
		stat.current = arena_memdup(stat.arena, &region, sizeof(region));
		table_set(stat.arena, &stat.regions, arena_strdup(stat.arena, key), stat.current);
	}
	if (question->each) {
		stat.current->calls = 0;
		memset(stat.current->counts, 0, sizeof(stat.current->counts));
	}
	stat.current->calls += print_number(print, 3);
	stat.counted = 0;
}

/* Several counters may have stepped down to one event. */
static void take_count(const char *event, s64 count)
{
	uint32_t i = 0;

	while (i < stat.events.n && !streq(stat.events.v[i], event))
		i++;
	if (i == MAX_EVENTS || stat.counted >> i & 1)
		return;
	if (i == stat.events.n)
		vec_push(stat.arena, &stat.events, arena_strdup(stat.arena, event));
	stat.counted |= 1U << i;
	stat.current->counts[i] += count;
}

static const char *count_text(struct arena *arena, const char *event, s64 count, s64 calls)
{
	if (streq(event, "time") || strstr(event, "-clock"))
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
	vec_each(event, &stat.events)
		json_add_number(out, event, region->counts[event_index]);
	strbuf_adds(out, "}}\n");
}

static void add_line(const struct region *region, struct strbuf *out)
{
	struct arena arena __cleanup(arena_deinit) = {};

	add_printable(out, region->name);
	strbuf_addf(out, " in thread %lld:", region->tid);
	vec_each(event, &stat.events)
		strbuf_addf(out, "%s %s %s", event_index ? "," : "", event,
			    count_text(&arena, event, region->counts[event_index], 1));
	strbuf_addc(out, '\n');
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
	vec_each(event, &stat.events) {
		s64 count = region->counts[event_index];

		sheet_cell(&sheet, "%s", event);
		sheet_cell(&sheet, "%s", count_text(&sheet.arena, event, count, 1));
		sheet_cell(&sheet, "%s",
			   count_text(&sheet.arena, event, count, region->calls ?: 1));
	}
	sheet_print(&sheet, 0, out);
}

static bool is_json(void)
{
	return stat.options->run.format == OUTPUT_JSON;
}

static bool on_print(const struct print *print, struct strbuf *out)
{
	if (print_is(print, "region", "ssll")) {
		begin_region(print);
	} else if (print_is(print, " %s=", "sl")) {
		if (stat.current)
			take_count(print_string(print, 0), print_number(print, 1));
	} else if (print_is(print, "\n", "")) {
		if (stat.current && stat.options->question.each)
			(is_json() ? add_json : add_line)(stat.current, out);
		stat.current = NULL;
	} else if (print_is(print, "unfinished", "l")) {
		stat.unfinished = print_number(print, 0);
	} else {
		return false;
	}
	return true;
}

static void finish(bool is_whole, struct strbuf *out)
{
	if (stat.unfinished)
		log_warning("%lld call%s left out, for not getting to the region's end%s",
			    stat.unfinished, stat.unfinished == 1 ? " is" : "s are",
			    stat.range ? "; in optimised code, a line may start inside its loop" :
					 "");
	else if (!stat.regions.entries.n && is_whole)
		warn_of_no_calls(stat.options);
	if (stat.options->question.each)
		return;
	table_each(entry, &stat.regions)
		(is_json() ? add_json : add_table)(entry.value, out);
}

const struct builtin stat_command = {
	.name = "stat",
	.summary = "what do the counters say for just this region?",
	.takes_subject = true,
	.options = " event each per-thread all-processes ",
	.plan = plan_stat,
	.listener = { .print = on_print, .finish = finish },
};
