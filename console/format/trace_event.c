// SPDX-License-Identifier: GPL-2.0
/*
 * The trace-event format: one JSON object with an array of events, whose times are microseconds.
 * A call or a wait is a "complete" event, and readers nest those of a thread by their times.
 */
#include "console/format/json.h"
#include "console/format/timeline.h"

/* A wait that fills less of its stretch has its share in its name. */
#define NEARLY_ALL 90

void trace_event_begin(const struct timeline *timeline, struct strbuf *out)
{
	add_literal(out, "{\"displayTimeUnit\":\"ns\",\"otherData\":{");
	json_add_member(out, "origin", timeline->origin);
	/* So that each of the others can start with its comma. */
	add_literal(
		out,
		"},\"traceEvents\":[\n{\"ph\":\"M\",\"cat\":\"__metadata\",\"ts\":0,"
		"\"pid\":0,\"tid\":0,\"name\":\"version\",\"args\":{\"exporter\":\"sonde\"}}\n");
}

void trace_event_end(struct strbuf *out)
{
	add_literal(out, "]}\n");
}

static void name_track(const struct timeline_thread *thread, const char *what, const char *name,
		       struct strbuf *out)
{
	strbuf_addf(
		out,
		",{\"ph\":\"M\",\"cat\":\"__metadata\",\"ts\":0%s,\"name\":\"%s_name\",\"args\":{",
		thread->shown, what);
	json_add_member(out, "name", name);
	add_literal(out, "}}\n");
}

static void introduce(struct arena *arena, struct timeline_thread *thread, struct strbuf *out)
{
	const char *name = thread->is_borrowed ? "interrupt or idle" : thread->command;

	thread->shown = arena_printf(arena, ",\"pid\":%lld,\"tid\":%lld", thread->process_track,
				     thread->track);
	if (thread->goroutine)
		name = arena_printf(arena, "goroutine %lld", thread->goroutine);
	name_track(thread, "thread", name, out);
	if (thread->is_borrowed)
		name_track(thread, "process", *thread->host ? thread->host : "CPUs", out);
	else if (*thread->host)
		name_track(thread, "process",
			   arena_printf(arena, "%s:%lld", thread->host, thread->pid), out);
	else if (thread->tid == thread->pid)
		name_track(thread, "process", thread->command, out);
}

static const char *function_as_event(struct arena *arena, const struct timeline_function *function)
{
	STRBUF(text);

	add_literal(&text, ",{");
	json_add_member(&text, "name", function->name);
	json_add_member(&text, "cat", basename(function->object));
	return strbuf_copy(&text, arena);
}

/* Only the probes around a wait have times, so it is drawn from one to the other. */
static void open_wait(const struct happening *wait, struct strbuf *out)
{
	const char *separator = "";

	add_literal(out, ",{\"name\":\"[");
	for (int kind = 0; kind < N_WAIT_KINDS; kind++) {
		double share = 100.0 * (double)wait->waits[kind] / (double)MAX(wait->ns, 1);

		if (!wait->waits[kind] || (*separator && share < 1))
			continue;
		strbuf_addf(out, "%s%s", separator, wait_names[kind]);
		if (share < NEARLY_ALL)
			strbuf_addf(out, " %.0f%%", share);
		separator = ", ";
	}
	add_literal(out, "]\",\"cat\":\"wait\"");
}

static void add_loss(const struct happening *loss, struct strbuf *out)
{
	strbuf_addf(out,
		    ",{\"name\":\"[records lost: %lld]\",\"cat\":\"loss\",\"pid\":0,\"tid\":0,"
		    "\"ph\":\"I\",\"s\":\"g\",\"ts\":",
		    loss->records);
	add_fixed_point(out, loss->start_ns, 3, 0);
	strbuf_addf(out, ",\"args\":{\"records\":%lld}}\n", loss->records);
}

void trace_event_add(struct timeline *timeline, const struct happening *happening,
		     struct strbuf *out)
{
	struct timeline_function *function = happening->function;

	if (happening->kind == HAPPENING_LOSS) {
		add_loss(happening, out);
		return;
	}
	if (function && happening->end == CALL_IS_OPEN)
		return;
	if (!happening->thread->shown)
		introduce(timeline->arena, happening->thread, out);
	if (function && !function->shown)
		function->shown = function_as_event(timeline->arena, function);
	if (function)
		strbuf_adds(out, function->shown);
	else
		open_wait(happening, out);
	strbuf_adds(out, happening->thread->shown);
	add_literal(out, ",\"ts\":");
	add_fixed_point(out, happening->start_ns, 3, 0);
	if (happening->end == CALL_END_LOST) {
		add_literal(out, ",\"ph\":\"I\",\"s\":\"t\"");
	} else {
		add_literal(out, ",\"ph\":\"X\",\"dur\":");
		add_fixed_point(out, happening->ns, 3, 0);
	}
	add_literal(out, ",\"args\":{");
	add_json_details(out, happening);
	add_literal(out, "}}\n");
}
