// SPDX-License-Identifier: GPL-2.0
#include "console/format/timeline.h"

#include "console/format/json.h"
#include "console/format/sheet.h"

#define TIME_WIDTH 11
#define DURATION_WIDTH 9
#define THREAD_WIDTH 20
/* Deeper calls have their depth written out. */
#define MAX_INDENT 64

const char *const call_end_names[] = { "open", "returned", "thrown", "left", "unfinished", "lost" };
const char *const wait_names[] = { "blocked", "preempted", "held" };

void add_fixed_point(struct strbuf *out, u64 number, u32 decimals, u32 width)
{
	char text[32], *end = text + sizeof(text), *at = end;

	for (u32 digits = 0; number || digits <= decimals; digits++, number /= 10) {
		if (digits && digits == decimals)
			*--at = '.';
		*--at = (char)('0' + number % 10);
	}
	while (end - at < width)
		*--at = ' ';
	strbuf_add(out, at, end - at);
}

/* Returns its length, or 0 if it needs care in a terminal or in JSON. */
static size_t plain_length(const char *text)
{
	const char *at = text;

	while (*at >= ' ' && *at < 0x7f && *at != '"' && *at != '\\')
		at++;
	return *at ? 0 : at - text;
}

static void add_text(struct strbuf *out, const char *text)
{
	size_t length = plain_length(text);

	if (length)
		strbuf_add(out, text, length);
	else
		add_printable(out, text);
}

static void open_member(struct strbuf *out, const char *name, const char *suffix)
{
	if (out->data[out->len - 1] != '{')
		strbuf_addc(out, ',');
	strbuf_addc(out, '"');
	strbuf_adds(out, name);
	strbuf_adds(out, suffix);
}

static void add_member(struct strbuf *out, const char *name, const char *text)
{
	size_t length = text ? plain_length(text) : 0;

	if (!length) {
		json_add_member(out, name, text);
		return;
	}
	open_member(out, name, "\":\"");
	strbuf_add(out, text, length);
	strbuf_addc(out, '"');
}

void add_json_details(struct strbuf *out, const struct happening *happening)
{
	add_member(out, "arguments", happening->arguments);
	add_member(out, "result", happening->result);
	if (happening->end > CALL_RETURNED)
		add_member(out, "end", call_end_names[happening->end]);
	for (int kind = 0; kind < N_WAIT_KINDS; kind++) {
		if (!happening->waits[kind])
			continue;
		open_member(out, wait_names[kind], "_ns\":");
		add_fixed_point(out, happening->waits[kind], 0, 0);
	}
}

static const char *function_as_json(struct arena *arena, const struct timeline_function *function)
{
	STRBUF(text);

	strbuf_addc(&text, '{');
	json_add_member(&text, "function", function->name);
	json_add_member(&text, "object", function->object);
	return strbuf_copy(&text, arena);
}

static const char *thread_as_json(struct arena *arena, const struct timeline_thread *thread)
{
	STRBUF(text);

	strbuf_addf(&text, ",\"pid\":%lld,\"tid\":%lld", thread->pid, thread->tid);
	json_add_member(&text, "command", thread->command);
	if (thread->goroutine)
		json_add_number(&text, "goroutine", thread->goroutine);
	json_add_member(&text, "host", *thread->host ? thread->host : NULL);
	return strbuf_copy(&text, arena);
}

static void add_json(struct timeline *timeline, const struct happening *call, struct strbuf *out)
{
	if (call->kind == HAPPENING_LOSS)
		timeline->lost = wrapping_add(timeline->lost, call->records);
	if (call->kind != HAPPENING_CALL || call->end == CALL_IS_OPEN)
		return;
	if (!call->function->shown)
		call->function->shown = function_as_json(timeline->arena, call->function);
	if (!call->thread->shown)
		call->thread->shown = thread_as_json(timeline->arena, call->thread);
	strbuf_adds(out, call->function->shown);
	strbuf_adds(out, call->thread->shown);
	add_literal(out, ",\"start_ns\":");
	add_fixed_point(out, call->start_ns, 0, 0);
	add_literal(out, ",\"ns\":");
	if (call->end == CALL_END_LOST)
		add_literal(out, "null");
	else
		add_fixed_point(out, call->ns, 0, 0);
	add_literal(out, ",\"depth\":");
	add_fixed_point(out, call->depth, 0, 0);
	add_json_details(out, call);
	if (timeline->lost)
		json_add_number(out, "lost_before", timeline->lost);
	timeline->lost = 0;
	add_literal(out, "}\n");
}

/* Three digits and a unit. */
static void add_duration(struct strbuf *out, u64 ns, u32 width)
{
	static const char *const units[] = { " ns", " us", " ms", " s" };
	u64 scale = 1;
	u32 power = 0, unit;

	for (; ns >= 1000 * scale - scale / 2 && power < 9; power++)
		scale *= 10;
	unit = (power + 2) / 3;
	add_fixed_point(out, (ns + scale / 2) / scale, 3 * unit - power,
			width ? width - strlen(units[unit]) : 0);
	strbuf_adds(out, units[unit]);
}

static const char *thread_as_text(struct arena *arena, const struct timeline_thread *thread)
{
	const char *name = arena_printf(
		arena, "%s%s%s/%s%lld", thread->host, *thread->host ? ":" : "", thread->command,
		thread->goroutine ? "g" : "", thread->goroutine ?: thread->tid);
	size_t width;
	STRBUF(text);

	add_literal(&text, "  ");
	width = add_printable(&text, name);
	strbuf_repeat(&text, ' ', THREAD_WIDTH - MIN(width, THREAD_WIDTH) + 2);
	return strbuf_copy(&text, arena);
}

static void add_call(struct arena *arena, const struct happening *call, struct strbuf *out)
{
	static const char *const endings[N_CALL_ENDS] = {
		[CALL_IS_OPEN] = " ...\n",
		[CALL_RETURNED] = "\n",
		[CALL_THROWN] = " [left by an exception]\n",
		[CALL_LEFT] = " [left without a return]\n",
		[CALL_UNFINISHED] = " [unfinished]\n",
		[CALL_END_LOST] = " [its end was lost]\n",
	};

	if (!call->function->shown) {
		STRBUF(name);

		add_printable(&name, call->function->name);
		strbuf_addc(&name, '(');
		call->function->shown = strbuf_copy(&name, arena);
	}
	if (call->is_resumed)
		add_literal(out, "... ");
	strbuf_adds(out, call->function->shown);
	if (call->arguments)
		add_text(out, call->arguments);
	strbuf_addc(out, ')');
	if (call->result) {
		add_literal(out, " = ");
		add_text(out, call->result);
	}
	strbuf_adds(out, endings[call->end]);
}

static u64 time_waited(const struct happening *wait)
{
	return (u64)wait->waits[WAIT_BLOCKED] + wait->waits[WAIT_PREEMPTED] +
	       wait->waits[WAIT_HELD];
}

static void add_wait(const struct happening *wait, struct strbuf *out)
{
	if (wait->waits[WAIT_HELD]) {
		add_literal(out, "[held until this output was read]\n");
	} else if (wait->waits[WAIT_BLOCKED] && wait->waits[WAIT_PREEMPTED]) {
		add_literal(out, "[blocked, and preempted for ");
		add_duration(out, wait->waits[WAIT_PREEMPTED], 0);
		add_literal(out, " of that]\n");
	} else {
		strbuf_adds(out, wait->waits[WAIT_BLOCKED] ? "[blocked]\n" : "[preempted]\n");
	}
}

static void add_line(struct arena *arena, const struct happening *happening, struct strbuf *out)
{
	u64 at_ns = happening->start_ns + (happening->is_resumed ? happening->ns : 0);

	add_fixed_point(out, at_ns / 1000, 6, TIME_WIDTH);
	if (happening->kind == HAPPENING_LOSS) {
		strbuf_addf(out, "  [%lld record%s lost before this: the buffer was full]\n",
			    happening->records, plural(happening->records));
		return;
	}
	if (happening->kind == HAPPENING_WAIT)
		add_duration(out, time_waited(happening), DURATION_WIDTH + 1);
	else if (happening->end == CALL_IS_OPEN || happening->end == CALL_END_LOST)
		strbuf_repeat(out, ' ', DURATION_WIDTH + 1);
	else
		add_duration(out, happening->ns, DURATION_WIDTH + 1);
	if (!happening->thread->shown)
		happening->thread->shown = thread_as_text(arena, happening->thread);
	strbuf_adds(out, happening->thread->shown);
	strbuf_repeat(out, ' ', 2 * (size_t)MIN(happening->depth, MAX_INDENT));
	if (happening->depth > MAX_INDENT)
		strbuf_addf(out, "[%u] ", happening->depth);
	if (happening->kind == HAPPENING_WAIT)
		add_wait(happening, out);
	else
		add_call(arena, happening, out);
}

static void begin(struct timeline *timeline, struct strbuf *out)
{
	timeline->has_begun = true;
	if (timeline->format == OUTPUT_TRACE_EVENT)
		trace_event_begin(timeline, out);
	else if (timeline->format == OUTPUT_TEXT)
		strbuf_addf(out, "%*s %*s  %-*s  CALL\n", TIME_WIDTH, "SECONDS", DURATION_WIDTH,
			    "DURATION", THREAD_WIDTH, "THREAD");
}

void timeline_add(struct timeline *timeline, const struct happening *happening, struct strbuf *out)
{
	if (!timeline->has_begun)
		begin(timeline, out);
	if (timeline->format == OUTPUT_TRACE_EVENT)
		trace_event_add(timeline, happening, out);
	else if (timeline->format == OUTPUT_JSON)
		add_json(timeline, happening, out);
	else
		add_line(timeline->arena, happening, out);
}

void timeline_end(struct timeline *timeline, struct strbuf *out)
{
	if (timeline->format != OUTPUT_TRACE_EVENT)
		return;
	if (!timeline->has_begun)
		begin(timeline, out);
	trace_event_end(out);
}
