// SPDX-License-Identifier: GPL-2.0
#include "console/fleet/junction.h"

#include <unistd.h>

#include "console/format/sheet.h"
#include "console/rows/facts.h"
#include "lib/color.h"
#include "lib/file.h"

#define MILLISECOND 1000000ULL
/* A printed line waits this long for earlier ones, and an interval for the machines that are late.
 */
#define ORDER_DELAY_NS (500 * MILLISECOND)
#define INTERVAL_DELAY_NS (1000 * MILLISECOND)
#define SAVE_DELAY_NS (200 * MILLISECOND)
#define ROWS_IN_TURN 4096
#define FEW_NAMES 3

void junction_init(struct junction *junction, const struct run_options *options,
		   struct members members)
{
	*junction = (struct junction){ options, .members = members };
	reporter_init(&junction->reporter, &options->reporter);
}

static void report(struct junction *junction, const struct failure *why)
{
	reporter_flush(&junction->reporter);
	failure_report(why);
	junction->has_failed = true;
}

static void send_row(struct junction *junction, const struct row *row)
{
	struct failure why;

	if (junction->recorder)
		recorder_add(junction->recorder, row);
	if ((junction->has_failed && !row_is_fact(row, &message_fact)) ||
	    reporter_take(&junction->reporter, 0, row, &why) >= 0)
		return;
	if (junction->present)
		failure_set_place(&why, junction->present->name);
	report(junction, &why);
}

static void send_fact(struct junction *junction, const struct row_type *fact, struct value *values)
{
	send_row(junction, &(struct row){ fact, values });
}

static void turn_to(struct junction *junction, const struct member *member)
{
	if (junction->present == member)
		return;
	junction->present = member;
	if (junction->recorder)
		recorder_set_source(junction->recorder, member->index);
	send_fact(junction, &from_fact, &(struct value){ .number = member->index });
}

static struct row run_of_fleet(struct junction *junction, const struct member *first)
{
	struct arena *arena = &junction->reporter.arena;
	struct row run = row_copy(arena, &first->run);
	struct column host, machines;

	column_find(run.type, "host", &host);
	column_find(run.type, "machines", &machines);
	if (junction->members.n > 1)
		run.values[host.index].string =
			arena_printf(arena, "%u machines", junction->members.n);
	run.values[machines.index].number = junction->members.n;
	return run;
}

static int open_feed(struct junction *junction, const struct member *first, struct failure *why)
{
	const struct row run = run_of_fleet(junction, first);

	if (reporter_add_feed(&junction->reporter, &first->settings, &run, why))
		return -1;
	if (junction->options->recording) {
		junction->recorder = recorder_create(junction->options->recording, why);
		if (!junction->recorder)
			return -1;
		recorder_add(junction->recorder, &first->settings);
		recorder_add(junction->recorder, &run);
	}
	return reporter_open(&junction->reporter, why);
}

void junction_open(struct junction *junction)
{
	const struct member *first = NULL;
	struct failure why;

	vec_each_ref(member, &junction->members) {
		member->may_have_rows = true;
		member_read_row(member);
		if (!first && member->run.type)
			first = member;
	}
	if (!first)
		return;
	junction->is_open = !open_feed(junction, first, &why);
	if (!junction->is_open)
		report(junction, &why);
	vec_each_ref(member, &junction->members)
		if (junction->is_open)
			send_fact(junction, &machine_fact,
				  &(struct value){ .string = member->name });
}

void junction_start(struct junction *junction)
{
	junction->started_ns = monotonic_ns();
	vec_each_ref(member, &junction->members)
		if (junction->recorder && member->has_started)
			recorder_keep(junction->recorder);
}

/* Each line starts with the names. Nothing that a machine has put there can steer a terminal. */
static void send_lines(struct junction *junction, const char *names, char *lines)
{
	STRBUF(text);

	while (lines && *lines) {
		add_printable(&text, names);
		strbuf_adds(&text, ": ");
		add_printable(&text, strsep(&lines, "\n"));
		strbuf_addc(&text, '\n');
	}
	if (junction->is_open)
		send_fact(junction, &message_fact, &(struct value){ .string = strbuf_str(&text) });
	else
		strbuf_adds(reporter_stderr(&junction->reporter), colored(strbuf_str(&text)));
}

/* How much of what it has said is in whole lines, or will never be. */
static size_t size_to_show(const struct member *member)
{
	const struct strbuf *said = &member->said;
	const char *end = said->len ? memrchr(said->data, '\n', said->len) : NULL;

	if (member->stage >= MEMBER_EXITED || said->len > REPORTER_FLUSH_SIZE)
		return said->len;
	return end ? end + 1 - said->data : 0;
}

void junction_show_said(struct junction *junction)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct table speakers = {}; /* by what they have said */

	vec_each_ref(member, &junction->members) {
		size_t size = size_to_show(member);
		struct strings *names;
		char *text;

		if (!size)
			continue;
		text = arena_alloc(&arena, size + 1);
		for (size_t i = 0; i < size; i++)
			text[i] = member->said.data[i] ?: '?';
		strbuf_consume(&member->said, size);
		names = table_get(&speakers, text) ?: arena_new(&arena, struct strings);
		vec_push(&arena, names, member->name);
		table_set(&arena, &speakers, text, names);
	}
	table_each(entry, &speakers) {
		const struct strings *names = entry.value;
		bool are_all = names->n == junction->members.n && names->n > FEW_NAMES;
		STRBUF(list);

		vec_each(name, names)
			strbuf_addf(&list, "%s%s", name_index ? ", " : "", name);
		send_lines(junction, are_all ? "all machines" : list.data,
			   arena_strdup(&arena, entry.key));
	}
	reporter_flush(&junction->reporter);
}

/* As on one machine, the output of -c is no part of the results, and is not recorded. */
void junction_show_output(struct junction *junction, struct member *member, enum member_fd which,
			  const struct strbuf *text)
{
	struct sender *sender = which == MEMBER_STDOUT ? &member->out : &member->err;
	STRBUF(lines);

	if (junction->members.n == 1)
		strbuf_add(&lines, strbuf_str(text), text->len);
	else
		sender_add_text(sender, text, &lines);
	if (member->fds[which] < 0)
		sender_end_line(sender, &lines);
	reporter_flush(&junction->reporter);
	write_all(which == MEMBER_STDOUT ? STDOUT_FILENO : STDERR_FILENO, lines.data, lines.len);
}

static void pass_on(struct junction *junction, struct member *member)
{
	const struct row row = member->next;
	STRBUF(text);

	member->next.type = NULL;
	if (row_is_fact(&row, &message_fact)) {
		strbuf_adds(&member->said, row_string(&row, "text"));
	} else if (row_is_fact(&row, &warning_fact)) {
		add_printable(&text, member->name);
		strbuf_addf(&text, ": %s", row_string(&row, "text"));
		send_fact(junction, &warning_fact, &(struct value){ .string = text.data });
	} else {
		turn_to(junction, member);
		send_row(junction, &row);
		member->n_intervals += row_is(&row, ROW_NAMED, "interval");
	}
	if (junction->reporter.out.pending.len >= REPORTER_FLUSH_SIZE)
		reporter_flush(&junction->reporter);
}

/* A member that has ended an interval waits for the others to. */
static bool has_row(const struct junction *junction, struct member *member)
{
	return member->n_intervals <= junction->n_intervals && member_read_row(member);
}

static bool may_send_more(const struct member *member)
{
	return member->stream || member->next.type;
}

/* These two return when to come back, or 0. */
static u64 pump_in_turns(struct junction *junction)
{
	u64 due_ns = 0;

	vec_each_ref(member, &junction->members) {
		for (u32 i = 0; i < ROWS_IN_TURN && has_row(junction, member); i++)
			pass_on(junction, member);
		if (has_row(junction, member))
			due_ns = 1;
	}
	return due_ns;
}

static u64 pump_in_order(struct junction *junction)
{
	for (u32 i = 0; i < ROWS_IN_TURN; i++) {
		struct member *first = NULL;
		bool is_certain = true;
		u64 due_ns;

		vec_each_ref(member, &junction->members)
			if (!has_row(junction, member))
				is_certain &= !may_send_more(member);
			else if (!first || member->recording->time_ns < first->recording->time_ns)
				first = member;
		if (!first)
			return 0;
		due_ns = first->recording->time_ns + ORDER_DELAY_NS;
		if (!is_certain && monotonic_ns() < due_ns && !member_is_congested(first))
			return due_ns;
		pass_on(junction, first);
	}
	return 1;
}

/* The last interval ends with the feed, since each machine ends it at a time of its own. */
static u64 end_interval_if_due(struct junction *junction)
{
	bool is_timed = junction->reporter.report &&
			row_number(&junction->reporter.report->settings, "interval_ns");
	bool is_reached = false, is_awaited = false;

	vec_each_ref(member, &junction->members)
		if (member->n_intervals > junction->n_intervals)
			is_reached = true;
		else
			is_awaited |= may_send_more(member);
	if (!is_reached)
		return 0;
	junction->interval_due_ns = junction->interval_due_ns ?: monotonic_ns() + INTERVAL_DELAY_NS;
	if (is_awaited && monotonic_ns() < junction->interval_due_ns)
		return junction->interval_due_ns;
	if (is_timed || !is_awaited)
		send_fact(junction, &interval_fact, NULL);
	junction->n_intervals++;
	junction->interval_due_ns = 0;
	return 1;
}

static u64 save_if_due(struct junction *junction)
{
	u64 now = monotonic_ns();

	if (!junction->recorder || !junction->started_ns)
		return 0;
	if (now - junction->saved_ns >= SAVE_DELAY_NS) {
		junction->has_failed |=
			!recorder_flush(junction->recorder, (s64)(now - junction->started_ns));
		junction->saved_ns = now;
	}
	return junction->saved_ns + SAVE_DELAY_NS;
}

static u64 sooner(u64 a, u64 b)
{
	return a && b ? MIN(a, b) : a | b;
}

static u64 pump_rows(struct junction *junction)
{
	const struct report *report = junction->reporter.report;
	u64 due_ns =
		report && report->kind->row ? pump_in_turns(junction) : pump_in_order(junction);

	due_ns = sooner(due_ns, end_interval_if_due(junction));
	return sooner(due_ns, save_if_due(junction));
}

static void see_off(struct junction *junction, struct member *member)
{
	member->stage = MEMBER_GONE;
	if (!junction->is_open)
		return;
	turn_to(junction, member);
	send_fact(junction, &machine_end_fact,
		  (struct value[]){ { .number = member->has_started },
				    { .number = member->is_whole } });
}

int junction_pump(struct junction *junction)
{
	u64 due_ns = junction->is_open ? pump_rows(junction) : 0, now = monotonic_ns();

	vec_each_ref(member, &junction->members)
		if (member->stage == MEMBER_EXITED &&
		    (!junction->is_open || !may_send_more(member)))
			see_off(junction, member);
	junction_show_said(junction);
	return !due_ns ? -1 : due_ns > now ? (int)((due_ns - now) / MILLISECOND + 1) : 0;
}

static void end_feed(struct junction *junction)
{
	bool has_started = false, is_whole = true;

	vec_each_ref(member, &junction->members) {
		turn_to(junction, member);
		send_fact(junction, &machine_end_fact,
			  (struct value[]){ { .number = member->has_started },
					    { .number = member->is_whole } });
		has_started |= member->has_started;
		is_whole &= member->is_whole || !member->has_started;
	}
	send_fact(junction, &end_fact,
		  (struct value[]){ { .number = has_started }, { .number = is_whole } });
}

int junction_close(struct junction *junction)
{
	struct failure why;
	int result = 0;

	junction_show_said(junction);
	if (junction->is_open)
		end_feed(junction);
	if (reporter_close(&junction->reporter, &why)) {
		failure_report(&why);
		result = -1;
	}
	if (junction->recorder && recorder_close(junction->recorder, &why)) {
		failure_report(&why);
		result = -1;
	}
	return junction->has_failed ? -1 : result;
}
