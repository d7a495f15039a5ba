// SPDX-License-Identifier: GPL-2.0
#include "cli/commands/plan.h"

#include <ctype.h>
#include <inttypes.h>
#include <unistd.h>

#include "cli/commands/heap.h"
#include "cli/commands/subject.h"
#include "lang/unparse.h"
#include "translator/providers/provider.h"

/* Primes, so as not to fall in step with a timer. The console could not keep up with many CPUs. */
#define USUAL_HZ 997L
#define LOW_HZ 97L
#define MANY_CPUS 16
#define ACCESS_RATE "sample(10007)"
#define FAULT_RATE "sample(1)"

#define TOP_INTERVAL_NS 1000000000
#define SERVE_INTERVAL_NS 1000000000

void plan_define(struct plan *plan, const char *name, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	table_set(plan->arena, &plan->definitions, name, arena_vprintf(plan->arena, format, args));
	va_end(args);
}

static void plan_string(struct plan *plan, const char *name, const char *text)
{
	STRBUF(literal);

	unparse_string(&literal, text);
	plan_define(plan, name, "%s", literal.data);
}

static void plan_interval(struct plan *plan, uint64_t ns)
{
	plan_define(plan, "interval_ns", "%" PRIu64, ns / 1000 * 1000);
}

static bool is_confined(const struct options *options)
{
	return has_target(options) && !options->question.all_processes && !has_cgroup(options);
}

/* A point that samples an event in the target, as often as the options say or else as rate does. */
static const char *sampler(const struct plan *plan, const char *event, const char *rate)
{
	const struct question *question = &plan->options->question;

	if (question->hz)
		rate = arena_printf(plan->arena, "hz(%ld)", question->hz);
	else if (question->period)
		rate = arena_printf(plan->arena, "sample(%ld)", question->period);
	return arena_printf(plan->arena, "perf.%s.%s%s", event, rate,
			    is_confined(plan->options) ? ".process" : "");
}

static const char *range_of(const struct plan *plan)
{
	vec_each(subject, &plan->options->translate.args)
		if (is_range(subject))
			return subject;
	return NULL;
}

static int plan_regions(struct plan *plan, struct failure *why)
{
	const char *range = range_of(plan);

	if (!range)
		return plan_functions(plan, why);
	if (plan->options->translate.args.n > 1)
		return fail(why, "a range must be the only region of its run");
	plan_define(plan, "is_range", "1");
	plan_string(plan, "range", range);
	return plan_range(plan, range, why);
}

/* An argument needs no dollar, which the shell would take. */
static void plan_split(struct plan *plan, const char *split)
{
	const char *rest = split + strspn(split, NAME_CHARACTERS);
	bool is_bare = rest > split && !isdigit((unsigned char)*split) &&
		       (!*rest || *rest == '[' || starts_with(rest, "->"));
	const char *expression = arena_printf(plan->arena, "%s%s", is_bare ? "$" : "", split);

	plan_define(plan, "is_split", "1");
	plan_define(plan, "split", "%s", expression);
	plan_define(plan, "splits_at_return", "%d",
		    strstr(expression, "$return") || strstr(expression, "returnval"));
}

static int plan_latency(struct plan *plan, struct failure *why)
{
	const struct question *question = &plan->options->question;

	plan_interval(plan, question->interval_ns		      ?:
				    plan->options->run.reporter.serve ? SERVE_INTERVAL_NS :
									0);
	plan_define(plan, "slower_than_ns", "%" PRIu64, question->threshold_ns);
	plan_define(plan, "calibrate", "%d", !question->no_calibration);
	if (question->split)
		plan_split(plan, question->split);
	if (range_of(plan))
		plan->script = "latency-range.stp";
	return plan_regions(plan, why);
}

static int plan_trace(struct plan *plan, struct failure *why)
{
	const struct options *options = plan->options;

	if (options->run.reporter.serve) {
		failure_set(why, "sonde trace adds nothing up, so there is nothing to serve");
		return remedy(why, "serve sonde latency or sonde calls");
	}
	plan_define(plan, "arguments", "%d", !options->question.no_arguments);
	plan_define(plan, "depth", "%ld", options->question.depth);
	plan_define(plan, "slower_than_ns", "%" PRIu64, options->question.threshold_ns);
	/* A process that was running already must not depend on how fast anyone reads. */
	plan_define(plan, "holds_target", "%d", options->run.command != NULL);
	return plan_functions(plan, why);
}

static int plan_profile(struct plan *plan, struct failure *why __maybe_unused)
{
	const struct options *options = plan->options;
	const struct question *question = &options->question;
	bool is_busy = !is_confined(options) && plan->job->machine.ops->is_local &&
		       sysconf(_SC_NPROCESSORS_ONLN) > MANY_CPUS;
	long hz = is_busy ? LOW_HZ : USUAL_HZ;

	if (question->wall || question->off_cpu) {
		plan->script = "wall.stp";
		plan_define(plan, "running", "%d", question->wall);
		plan_define(plan, "hz", "%ld", question->hz ?: hz);
		return 0;
	}
	plan->script = "profile.stp";
	if (question->events.n)
		plan_string(plan, "event", question->events.v[0]);
	else if (options->run.gate && !options->run.gate->is_alone)
		plan_string(plan, "event", "cpu-clock"); /* which all of them have */
	plan_define(plan, "samples", "%s",
		    sampler(plan, "event(@event)", arena_printf(plan->arena, "hz(%ld)", hz)));
	return 0;
}

static int plan_top(struct plan *plan, struct failure *why)
{
	const struct options *options = plan->options;
	bool is_screen = view_for_output(&plan->job->run.reporter).is_screen ||
			 options->question.show_script;

	plan_interval(plan, options->question.interval_ns ?: TOP_INTERVAL_NS);
	plan_define(plan, "keys", "%d", is_screen && isatty(STDIN_FILENO));
	return plan_profile(plan, why);
}

static void add_counter(struct arena *arena, struct strbuf *points, const char *event,
			bool optional)
{
	strbuf_addf(points, "%sperf.%s.%s%s", points->len ? ",\n\t" : "",
		    component_text(arena, "event", event), component_text(arena, "counter", event),
		    optional ? "?" : "");
}

static void plan_counters(struct plan *plan)
{
	static const char *const usual_events[] = { "task-clock", "page-faults",
						    "context-switches" };
	static const char *const cpu_events[] = { "cycles", "instructions", "cache-misses",
						  "branch-misses" };
	const struct strings *chosen = &plan->options->question.events;
	struct table seen = {};
	STRBUF(points);

	vec_each(event, chosen) {
		if (!streq(event, "time") && !table_get(&seen, event))
			add_counter(plan->arena, &points, event, false);
		table_set(plan->arena, &seen, event, &seen);
	}
	for (size_t i = 0; !chosen->n && i < ARRAY_SIZE(usual_events); i++)
		add_counter(plan->arena, &points, usual_events[i], false);
	for (size_t i = 0; !chosen->n && i < ARRAY_SIZE(cpu_events); i++)
		add_counter(plan->arena, &points, cpu_events[i], true);
	plan_define(plan, "counters", "%s", points.data ?: "never");
}

static int plan_stat(struct plan *plan, struct failure *why)
{
	const struct question *question = &plan->options->question;

	plan_counters(plan);
	plan_define(plan, "each", "%d", question->each);
	plan_define(plan, "per_thread", "%d", question->per_thread);
	if (plan_regions(plan, why))
		return -1;
	if (streq(table_get(&plan->definitions, "is_go") ?: "", "1")) {
		failure_set(why, "counters cannot follow a goroutine through a range");
		return remedy(why, "name a function, or time the range with sonde latency");
	}
	vec_each(event, &question->events)
		plan->prefers_jumps &= !strstr(event, "migrations");
	return 0;
}

static const char *access_sampler(const struct plan *plan, const char *event)
{
	return sampler(plan, component_text(plan->arena, "event", event),
		       strstr(event, "faults") ? FAULT_RATE : ACCESS_RATE);
}

static int plan_mem(struct plan *plan, struct failure *why __maybe_unused)
{
	STRBUF(points);

	vec_each(event, &plan->options->question.events)
		strbuf_addf(&points, "%s%s", points.len ? ", " : "", access_sampler(plan, event));
	if (!points.len)
		strbuf_addf(&points, "%s, %s?", access_sampler(plan, "mem-loads"),
			    access_sampler(plan, "mem-stores"));
	plan_define(plan, "samples", "%s", points.data);
	/* The lines of all programs on a machine would take too long to load. */
	plan_define(plan, "lines", "%d", is_confined(plan->options));
	return 0;
}

static int plan_locks(struct plan *plan, struct failure *why __maybe_unused)
{
	plan->prefers_jumps = is_confined(plan->options);
	plan_define(plan, "in_kernel", "%d", !is_confined(plan->options));
	/* Only a run can wait for a program that has what the others lack. */
	if (!plan->job->translate.target.is_watched)
		plan_define(plan, "in_program(rest)", "process.program(\"*\").@rest?");
	if (has_cgroup(plan->options) && !plan->options->question.all_processes)
		plan_define(plan, "wanted", "in_target()");
	return 0;
}

/* A script has only the definitions that mean something to it. */
static void plan_view(struct plan *plan)
{
	const struct view *view = &plan->options->run.reporter.view;

	plan_string(plan, "by", grouping_names[view->grouping]);
	plan_define(plan, "by_container", "%d", view->grouping == BY_CONTAINER);
	if (plan->options->run.reporter.serve)
		plan_define(plan, "serve_ns", "%d", SERVE_INTERVAL_NS);
	plan_define(plan, "rows", "%ld", view->rows);
	plan_define(plan, "call_graph", "%d", view->call_graph);
	plan_define(plan, "annotate", "%d", view->annotate);
}

static const struct {
	const char *command;
	int (*plan)(struct plan *plan, struct failure *why);
} planners[] = {
	{ "latency", plan_latency }, { "calls", plan_functions }, { "profile", plan_profile },
	{ "top", plan_top },	     { "stat", plan_stat },	  { "mem", plan_mem },
	{ "heap", plan_heap },	     { "locks", plan_locks },	  { "trace", plan_trace },
};

int plan_command(struct plan *plan, struct failure *why)
{
	const char *name = plan->options->command->name;

	plan->script = arena_printf(plan->arena, "%s.stp", name);
	plan_view(plan);
	if (plan->options->question.all_processes) {
		plan_define(plan, "all_processes", "1");
		plan_define(plan, "wanted", "1");
	}
	for (size_t i = 0; i < ARRAY_SIZE(planners); i++)
		if (streq(planners[i].command, name))
			return planners[i].plan(plan, why);
	return 0;
}
