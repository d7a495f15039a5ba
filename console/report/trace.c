// SPDX-License-Identifier: GPL-2.0
/*
 * Each call, in the order of their starts. A line has the call's duration, so it waits for the
 * return, and so does all that began later. That wait is bounded in time and in memory. A call that
 * outlasts it is shown at its end, and at its start too if the script has told of that.
 */
#include "console/format/sheet.h"
#include "console/format/timeline.h"
#include "console/report/backlog.h"
#include "console/report/report.h"
#include "lib/log.h"

#define PATIENCE_NS 10000000000LL
#define SCREEN_PATIENCE_NS 500000000LL
/* A row of another thread may come so much later than its time says. */
#define SLACK_NS 50000000LL
#define MAX_BACKLOG ((size_t)64 << 20)
/* More than a row adds. Lines are spread over rows, as the run drops what is not read in time. */
#define LINES_PER_ROW 3

#define MAX_TIME ((1LL << 61) - 1)
/* No pid or tid is as large. */
#define MAX_ID (1LL << 22)
#define CACHE_BITS 12

enum field {
	THREAD,
	KEY,
	START,
	NS,
	DEPTH,
	BLOCKED,
	PREEMPTED,
	HELD,
	ARGUMENTS,
	RESULT,
	END,
	N_FIELDS
};

static const char *const field_names[N_FIELDS] = {
	"thread",	"key",	   "start_ns",	"ns",	  "depth", "blocked_ns",
	"preempted_ns", "held_ns", "arguments", "result", "end",
};

/* What a feed knows by a number. Each of the next three starts with one. */
struct numbered {
	u64 number;
	u32 feed;
};

struct index {
	struct table all;
	struct numbered *recent[1 << CACHE_BITS];
};

struct trace;
struct fields;

/* Of the rows of one type. Finding a value by its name would take longer than all the rest. */
struct layout {
	struct numbered id;
	void (*take)(struct trace *trace, const struct fields *fields);
	u8 places[N_FIELDS]; /* from 1 */
};

struct fields {
	const struct row *row;
	const struct layout *layout;
};

struct function {
	struct numbered id;
	struct timeline_function names;
	s64 calls, ns, blocked_ns;
};

struct waits {
	u32 depth;
	s64 of[N_WAIT_KINDS];
};

/* A thread, a goroutine, or a CPU that is idle or in an interrupt. */
struct lane {
	struct numbered id;
	struct timeline_thread *thread; /* as it is known now */
	VEC(struct item *) open;
	VEC(struct waits) waits; /* in its open calls, by rising depth */
	s64 shown_ns;		 /* the latest start among its lines so far */
};

struct item {
	struct backlog_item link;
	struct lane *lane; /* or NULL */
	struct happening what;
};

struct trace {
	struct report report;
	struct timeline timeline;
	struct index layouts, functions, lanes;
	struct table threads;
	struct backlog backlog;
	s64 now_ns; /* as the run last said */
	s64 patience_ns, delay_ns;
	s64 n_goroutines, held_ns;
	bool has_calls;
};

static void init(struct report *report)
{
	struct trace *trace = report_of(report, struct trace);

	trace->timeline = (struct timeline){ &report->arena, .format = report->view.format };
	trace->patience_ns = report->view.is_screen ? SCREEN_PATIENCE_NS : PATIENCE_NS;
	/* Without entries, any call may lie within one that is yet to be heard of. */
	trace->delay_ns =
		row_number(&report->settings, "has_entries") ? SLACK_NS : trace->patience_ns;
}

static void *find(struct trace *trace, struct index *index, size_t size, u64 number)
{
	const u32 feed = trace->report.feed;
	struct numbered **recent =
		&index->recent[(number + feed) * 0x9e3779b97f4a7c15ULL >> (64 - CACHE_BITS)];

	if (!*recent || (*recent)->number != number || (*recent)->feed != feed) {
		*recent = report_entry(&trace->report, &index->all, size, "%u %llx", feed, number);
		**recent = (struct numbered){ number, feed };
	}
	return *recent;
}

static s64 number_in(const struct fields *fields, enum field field)
{
	u32 place = fields->layout->places[field];

	return place ? fields->row->values[place - 1].number : 0;
}

/* Any two of these can be added, whatever a recording holds. */
static s64 bounded(s64 number)
{
	return MIN(MAX(number, 0), MAX_TIME);
}

static s64 time_in(const struct fields *fields, enum field field)
{
	return bounded(number_in(fields, field));
}

static u32 depth_in(const struct fields *fields)
{
	return MIN(time_in(fields, DEPTH), INT32_MAX);
}

/* "?" is all that is known of code without a description. */
static const char *text_in(const struct fields *fields, enum field field)
{
	u32 place = fields->layout->places[field];
	const char *text = place ? fields->row->values[place - 1].string : "";

	return *text && !streq(text, "?") ? text : NULL;
}

static struct function *function_of(struct trace *trace, const struct fields *fields)
{
	struct function *function =
		find(trace, &trace->functions, sizeof(*function), number_in(fields, KEY));

	if (!function->names.name)
		function->names = (struct timeline_function){ "[unknown]", .object = "" };
	return function;
}

static void take_function(struct trace *trace, const struct fields *fields)
{
	struct timeline_function *names = &function_of(trace, fields)->names;
	struct arena *arena = &trace->report.arena;

	if (!*names->object)
		*names = (struct timeline_function){
			.name = arena_strdup(arena, row_string(fields->row, "function")),
			.object = arena_strdup(arena,
					       object_or_kernel(row_string(fields->row, "object"))),
		};
}

/* A goroutine or a CPU goes back and forth between threads, so each description is kept once. */
static void describe_lane(struct trace *trace, struct lane *lane, s64 pid, s64 tid,
			  const char *command)
{
	const struct timeline_thread *old = lane->thread;
	const s64 number = (s64)lane->id.number;
	struct timeline_thread *thread = lane->thread =
		report_entry(&trace->report, &trace->threads, sizeof(*thread), "%p %lld %lld %s",
			     (void *)lane, pid, tid, command);

	if (thread->command)
		return;
	*thread = (struct timeline_thread){
		.host = trace->report.host,
		.command = arena_strdup(&trace->report.arena, command),
		.pid = pid,
		.tid = tid,
		.is_borrowed = number < 0,
		.process_track = wrapping_add(number < 0 ? 0 : pid, MAX_ID * lane->id.feed),
		.track = wrapping_add(number, MAX_ID * lane->id.feed),
	};
	if (number >= MAX_ID)
		thread->goroutine = old ? old->goroutine : ++trace->n_goroutines;
	if (number < 0 || number >= MAX_ID)
		thread->track = old ? old->track : INT32_MAX - (s64)trace->lanes.all.entries.n;
}

static struct lane *lane_of(struct trace *trace, const struct fields *fields)
{
	const s64 number = number_in(fields, THREAD);
	struct lane *lane = find(trace, &trace->lanes, sizeof(*lane), number);

	if (!lane->thread)
		describe_lane(trace, lane, 0, number > 0 && number < MAX_ID ? number : 0,
			      "[unknown]");
	return lane;
}

static void take_thread(struct trace *trace, const struct fields *fields)
{
	const s64 pid = row_number(fields->row, "pid"), tid = row_number(fields->row, "tid");
	const char *command = row_string(fields->row, "command");
	struct lane *lane = lane_of(trace, fields);

	if (lane->thread->pid != pid || lane->thread->tid != tid ||
	    !streq(lane->thread->command, command))
		describe_lane(trace, lane, pid, tid, command);
}

static void set_text(struct trace *trace, char **to, const char *text)
{
	size_t size = text && !*to ? strlen(text) + 1 : 0;

	if (size)
		*to = memcpy(backlog_alloc(&trace->backlog, size), text, size);
}

static struct item *create_item(struct trace *trace, struct lane *lane, enum happening_kind kind,
				const struct fields *fields)
{
	struct item *item = backlog_alloc(&trace->backlog, sizeof(*item));

	item->lane = lane;
	item->what = (struct happening){
		.kind = kind,
		.thread = lane ? lane->thread : NULL,
		.start_ns = time_in(fields, START),
		.ns = time_in(fields, NS),
		.depth = depth_in(fields),
	};
	return item;
}

static void destroy_item(struct trace *trace, struct item *item)
{
	backlog_free(&trace->backlog, item->what.arguments);
	backlog_free(&trace->backlog, item->what.result);
	backlog_free(&trace->backlog, item);
}

/* At one moment, calls end from the inside out, and then others begin from the outside in. */
static void enqueue(struct trace *trace, struct item *item)
{
	const struct happening *what = &item->what;

	item->link.time = what->start_ns + (what->is_resumed ? what->ns : 0);
	item->link.rank = what->is_resumed ? -1 - (s64)what->depth : what->depth;
	backlog_add(&trace->report.arena, &trace->backlog, &item->link);
}

static bool is_open(const struct item *item)
{
	return item->what.kind == HAPPENING_CALL && item->what.end == CALL_IS_OPEN;
}

static bool is_due(const struct trace *trace, const struct item *item)
{
	return trace->backlog.size > MAX_BACKLOG ||
	       item->link.time <
		       trace->now_ns - (is_open(item) ? trace->patience_ns : trace->delay_ns);
}

/* A call that is open stays with its lane. */
static void show(struct trace *trace, size_t most, struct strbuf *out)
{
	struct item *item;

	trace->timeline.origin = trace->report.origin;
	while (most-- && (item = (struct item *)backlog_peek(&trace->backlog)) &&
	       is_due(trace, item)) {
		backlog_pop(&trace->backlog);
		if (!trace->report.view.is_whole)
			timeline_add(&trace->timeline, &item->what, out);
		if (item->lane)
			item->lane->shown_ns = MAX(item->lane->shown_ns, item->what.start_ns);
		if (is_open(item))
			item->what.is_resumed = true;
		else
			destroy_item(trace, item);
	}
}

/* Takes the waits at a depth and below out of a lane, and adds them up. */
static void gather_waits(struct lane *lane, u32 depth, s64 *sums)
{
	for (; lane->waits.n && vec_last(&lane->waits).depth >= depth; lane->waits.n--)
		for (int kind = 0; kind < N_WAIT_KINDS; kind++)
			sums[kind] = bounded(sums[kind] + vec_last(&lane->waits).of[kind]);
}

/* For the calls around a call or a wait. */
static void pass_waits_on(struct trace *trace, struct lane *lane, const struct happening *what)
{
	struct waits waits = { .depth = what->depth };

	if (!what->depth ||
	    !(what->waits[WAIT_BLOCKED] | what->waits[WAIT_PREEMPTED] | what->waits[WAIT_HELD]))
		return;
	memcpy(waits.of, what->waits, sizeof(waits.of));
	gather_waits(lane, what->depth, waits.of);
	vec_push(&trace->report.arena, &lane->waits, waits);
}

static void close_call(struct trace *trace, struct item *call, enum call_end end)
{
	call->what.end = end;
	gather_waits(call->lane, call->what.depth + 1, call->what.waits);
	pass_waits_on(trace, call->lane, &call->what);
	if (call->what.is_resumed)
		enqueue(trace, call);
}

/* Returns the open call that began at this time. Those that must have ended by then are closed. */
static struct item *unwind(struct trace *trace, struct lane *lane, s64 start_ns, u32 depth)
{
	while (lane->open.n && vec_last(&lane->open)->what.depth >= depth) {
		struct item *call = lane->open.v[--lane->open.n];

		if (call->what.start_ns == start_ns && call->what.depth == depth)
			return call;
		call->what.ns = MAX(start_ns - call->what.start_ns, 0);
		close_call(trace, call, CALL_END_LOST);
	}
	return NULL;
}

static void take_entry(struct trace *trace, const struct fields *fields)
{
	struct lane *lane = lane_of(trace, fields);
	struct item *call = create_item(trace, lane, HAPPENING_CALL, fields);
	struct item *twin = unwind(trace, lane, call->what.start_ns, call->what.depth);

	if (twin)
		close_call(trace, twin, CALL_END_LOST);
	call->what.function = &function_of(trace, fields)->names;
	set_text(trace, &call->what.arguments, text_in(fields, ARGUMENTS));
	vec_push(&trace->report.arena, &lane->open, call);
	enqueue(trace, call);
	trace->has_calls = true;
}

static enum call_end end_named(const char *name)
{
	for (enum call_end end = CALL_THROWN; name && end < CALL_END_LOST; end++)
		if (streq(call_end_names[end], name))
			return end;
	return CALL_RETURNED;
}

static void take_call(struct trace *trace, const struct fields *fields)
{
	static const char prefix[] = "return=";
	struct function *function = function_of(trace, fields);
	struct lane *lane = lane_of(trace, fields);
	struct item *call = unwind(trace, lane, time_in(fields, START), depth_in(fields));
	const char *result = text_in(fields, RESULT);

	if (!call) {
		call = create_item(trace, lane, HAPPENING_CALL, fields);
		call->what.function = &function->names;
		call->what.is_resumed = call->what.start_ns < lane->shown_ns;
		if (!call->what.is_resumed)
			enqueue(trace, call);
	}
	call->what.ns = time_in(fields, NS);
	set_text(trace, &call->what.arguments, text_in(fields, ARGUMENTS));
	set_text(trace, &call->what.result,
		 result && starts_with(result, prefix) ? result + strlen(prefix) : result);
	close_call(trace, call, end_named(text_in(fields, END)));
	function->calls++;
	function->ns = bounded(function->ns + call->what.ns);
	function->blocked_ns = bounded(function->blocked_ns + call->what.waits[WAIT_BLOCKED]);
	trace->has_calls = true;
}

static void take_wait(struct trace *trace, const struct fields *fields)
{
	struct lane *lane = lane_of(trace, fields);
	struct item *wait = create_item(trace, lane, HAPPENING_WAIT, fields);

	wait->what.waits[WAIT_BLOCKED] = time_in(fields, BLOCKED);
	wait->what.waits[WAIT_PREEMPTED] = time_in(fields, PREEMPTED);
	wait->what.waits[WAIT_HELD] = time_in(fields, HELD);
	trace->held_ns = bounded(trace->held_ns + wait->what.waits[WAIT_HELD]);
	pass_waits_on(trace, lane, &wait->what);
	enqueue(trace, wait);
}

static void take_loss(struct trace *trace, const struct fields *fields)
{
	struct item *loss = create_item(trace, NULL, HAPPENING_LOSS, fields);

	loss->what.records = row_number(fields->row, "records");
	enqueue(trace, loss);
}

static void take_nothing(struct trace *trace __maybe_unused,
			 const struct fields *fields __maybe_unused)
{
}

static const struct row_type rows[] = {
	EXPECTED_ROW("call", "thread key start_ns ns depth ", "lllll"),
	EXPECTED_ROW("entry", "thread key start_ns depth ", "llll"),
	EXPECTED_ROW("wait", "thread start_ns ns depth ", "llll"),
	EXPECTED_ROW("function", "key function object ", "lss"),
	EXPECTED_ROW("thread", "thread pid tid command ", "llls"),
	EXPECTED_ROW("lost", "records start_ns ", "ll"),
	EXPECTED_ROW("interval", "time_ns ", "l"),
	{},
};

/* For each of those. */
static void (*const takers[])(struct trace *trace, const struct fields *fields) = {
	take_call, take_entry, take_wait, take_function, take_thread, take_loss, take_nothing,
};

static void fill_layout(struct layout *layout, const struct row_type *type)
{
	const struct row_type *expected =
		type->kind == ROW_NAMED ? report_expected_row(&trace_report, type->name) : NULL;
	struct column column;

	layout->take = expected ? takers[expected - rows] : take_nothing;
	for (int field = 0; field < N_FIELDS; field++)
		if (column_find(type, field_names[field], &column) && column.index < UINT8_MAX &&
		    column.kind == (field < ARGUMENTS ? VALUE_NUMBER : VALUE_STRING))
			layout->places[field] = column.index + 1;
}

static int take_row(struct report *report, const struct row *row, struct strbuf *out,
		    struct failure *why __maybe_unused)
{
	struct trace *trace = report_of(report, struct trace);
	struct layout *layout = find(trace, &trace->layouts, sizeof(*layout), (uintptr_t)row->type);

	if (!layout->take)
		fill_layout(layout, row->type);
	layout->take(trace, &(struct fields){ row, layout });
	show(trace, LINES_PER_ROW, out);
	return 0;
}

static void end_interval(struct report *report, struct strbuf *out)
{
	struct trace *trace = report_of(report, struct trace);

	show(trace, SIZE_MAX, out);
	trace->now_ns = bounded(report->time_ns);
}

/* The script ends every call, so these have lost their rows. */
static void close_all(struct trace *trace)
{
	table_each(entry, &trace->lanes.all)
		unwind(trace, entry.value, -1, 0);
}

static void finish(struct report *report, bool is_whole)
{
	struct trace *trace = report_of(report, struct trace);

	if (report->is_part)
		return;
	if (!trace->has_calls && is_whole)
		warn_of_no_calls(report);
	if (trace->held_ns)
		log_progress("threads were held for %s until their calls could be shown; "
			     "-s MIB makes room for more",
			     time_text(&report->arena, trace->held_ns));
}

static void render(struct report *report, struct strbuf *out)
{
	struct trace *trace = report_of(report, struct trace);

	close_all(trace);
	trace->now_ns = INT64_MAX;
	show(trace, SIZE_MAX, out);
	timeline_end(&trace->timeline, out);
}

/* Each feed has numbers of its own for the same function. */
static void find_figures(struct report *report, struct findings *findings)
{
	struct table sums = {};

	table_each(entry, &report_of(report, struct trace)->functions.all) {
		const struct function *function = entry.value;
		struct function *sum =
			report_entry(report, &sums, sizeof(*sum), "%zu %s%s",
				     KEY_PART(function->names.name), function->names.object);

		sum->names = function->names;
		sum->calls += function->calls;
		sum->ns = bounded(sum->ns + function->ns);
		sum->blocked_ns = bounded(sum->blocked_ns + function->blocked_ns);
	}
	table_each(entry, &sums) {
		const struct function *sum = entry.value;
		struct finding *finding =
			report_add_finding(report, findings, sum->names.name, sum->names.object);

		report_add_figure(report, finding, "sum_ns", sum->ns);
		report_add_figure(report, finding, "calls", sum->calls);
		report_add_figure(report, finding, "blocked_ns", sum->blocked_ns);
	}
}

static void deinit(struct report *report)
{
	struct trace *trace = report_of(report, struct trace);

	close_all(trace);
	for (struct backlog_item *link; (link = backlog_peek(&trace->backlog));) {
		backlog_pop(&trace->backlog);
		destroy_item(trace, (struct item *)link);
	}
	backlog_deinit(&trace->backlog);
}

const struct report_kind trace_report = {
	.name = "trace",
	.size = sizeof(struct trace),
	.rows = rows,
	.comes_in_floods = true,
	.optional_values = " arguments result end blocked_ns preempted_ns held_ns ",
	.settings = SETTINGS("interval_ns all_processes has_entries ", "lll"),
	.init = init,
	.deinit = deinit,
	.row = take_row,
	.end_interval = end_interval,
	.finish = finish,
	.render = render,
	.findings = find_figures,
};
