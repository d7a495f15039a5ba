// SPDX-License-Identifier: GPL-2.0
#include "console/reporter.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "console/format/export.h"
#include "console/format/json.h"
#include "console/format/sheet.h"
#include "console/format/text.h"
#include "console/report/outliers.h"
#include "console/rows/facts.h"
#include "lib/color.h"
#include "lib/log.h"

/* Past this, new warnings are shown each time rather than remembered. */
#define WARNINGS_MEMORY ((size_t)16 << 20)

struct view view_for_output(const struct reporter_options *options)
{
	struct view view = options->view;

	if (options->output && !view.has_format)
		format_of_path(options->output, &view.format);
	view.is_served = options->serve;
	view.is_screen &= view.format == OUTPUT_TEXT && !options->output && !options->serve;
	return view;
}

void reporter_init(struct reporter *reporter, const struct reporter_options *options)
{
	*reporter = (struct reporter){
		.options = options,
		.view = options->view,
		.out.fd = STDOUT_FILENO,
		.err = { .fd = STDERR_FILENO, .error = options->is_quiet ? EBADF : 0 },
		.senders.numbers_lines = options->line_prefix == PREFIX_NUMBER,
		.is_whole = true,
		.joins_intervals = options->view.is_whole,
	};
}

int reporter_close(struct reporter *reporter, struct failure *why)
{
	int result;

	reporter_flush(reporter);
	result = output_close(&reporter->out, why);
	strbuf_deinit(&reporter->err.pending);
	server_stop(reporter->server);
	parts_deinit(&reporter->parts);
	report_destroy(reporter->report);
	senders_deinit(&reporter->senders);
	arena_deinit(&reporter->merge.arena);
	arena_deinit(&reporter->arena);
	return result;
}

struct strbuf *reporter_stdout(struct reporter *reporter)
{
	if (reporter->err.pending.len)
		output_flush(&reporter->err);
	return &reporter->out.pending;
}

struct strbuf *reporter_stderr(struct reporter *reporter)
{
	output_flush(&reporter->out);
	return &reporter->err.pending;
}

void reporter_flush(struct reporter *reporter)
{
	output_flush(&reporter->out);
	output_flush(&reporter->err);
}

static const char *origin_of(struct arena *arena, const struct row *run)
{
	s64 offset = row_number(run, "utc_offset");
	time_t local = wrapping_add(row_number(run, "time"), offset);
	char date[64] = "";
	struct tm parts;

	if (gmtime_r(&local, &parts))
		strftime(date, sizeof(date), "%Y-%m-%d %H:%M:%S", &parts);
	return arena_printf(arena, "%s on %s, %s %+05lld", row_string(run, "command"),
			    row_string(run, "host"), date, offset / 3600 * 100 + offset / 60 % 60);
}

/* What a script prints is its own affair, so the name of -o decides only for rows. */
static int check_plain_view(const struct view *view, struct failure *why)
{
	if (view->is_whole)
		failure_set(why, "the script only prints, so there are no numbers to compare");
	else if (format_is_closed(view->format))
		failure_set(why, "the script only prints, so --format is text or json, not '%s'",
			    format_names[view->format]);
	else if (view->has_grouping || view->rows || view->call_graph || view->annotate)
		failure_set(
			why,
			"the script only prints, so --by, --rows, --call-graph and --annotate have nothing to work on");
	else
		return 0;
	return remedy(why, "that takes a command such as sonde profile, or a script with @row");
}

static int create_report(struct reporter *reporter, const struct row *settings,
			 const struct row *run, struct failure *why)
{
	const struct report_kind *kind = report_kind_find(settings->type->name, why);
	const char *output = reporter->options->output;
	const struct view named = view_for_output(reporter->options);
	struct view *view = &reporter->view;
	struct report *report;

	view->format = named.format;
	view->is_screen = named.is_screen;
	view->is_served = named.is_served;
	if (view->format == OUTPUT_PPROF && !output && isatty(STDOUT_FILENO)) {
		failure_set(why, "pprof's format is not for a terminal");
		return remedy(why, "name a file with -o");
	}
	report = reporter->report = kind ? report_create(kind, view, settings, why) : NULL;
	if (!report)
		return -1;
	report->run = row_copy(&report->arena, run);
	report->origin = origin_of(&report->arena, run);
	report->pods = &reporter->pods;
	parts_init(&reporter->parts, report, row_number(run, "machines") > 1);
	reporter->joins_intervals |= format_is_graph(view->format);
	return 0;
}

static const char *describe_report(struct arena *arena, const char *name)
{
	return *name ? arena_printf(arena, "the report '%s'", name) : "a script that only prints";
}

static int join_feed(struct reporter *reporter, const struct row *settings, struct failure *why)
{
	const struct row *first = reporter->report ? &reporter->report->settings : settings;

	if (!streq(settings->type->name, reporter->report_name)) {
		failure_set(why, "it is of %s, and the first is of %s",
			    describe_report(&reporter->arena, settings->type->name),
			    describe_report(&reporter->arena, reporter->report_name));
		return remedy(why, "only recordings of one kind can be added up");
	}
	if (row_number(settings, "each") != row_number(first, "each"))
		return fail(why, "only one of it and the first was made with --each");
	reporter->joins_intervals |=
		row_number(settings, "interval_ns") != row_number(first, "interval_ns");
	return 0;
}

int reporter_add_feed(struct reporter *reporter, const struct row *settings, const struct row *run,
		      struct failure *why)
{
	senders_add_feed(&reporter->senders, row_string(run, "host"));
	if (reporter->n_feeds++)
		return join_feed(reporter, settings, why);
	reporter->report_name = arena_strdup(&reporter->arena, settings->type->name);
	reporter->view.merges |= row_number(settings, "merge") != 0;
	reporter->view.is_of_many |= reporter->view.merges;
	if (!*reporter->report_name && reporter->options->serve) {
		failure_set(why, "the script only prints, so there is nothing to serve");
		return remedy(why, "send its numbers and statistics with @row");
	}
	if (!*reporter->report_name)
		return check_plain_view(&reporter->view, why);
	return create_report(reporter, settings, run, why);
}

int reporter_open(struct reporter *reporter, struct failure *why)
{
	const struct reporter_options *options = reporter->options;
	struct report *report = reporter->report;

	if (report && reporter->n_feeds > 1)
		report->origin =
			arena_printf(&report->arena, "%s, and %u more run%s", report->origin,
				     reporter->n_feeds - 1, plural(reporter->n_feeds - 1));
	if (options->serve && !(reporter->server = server_start(options->serve, report, why)))
		return -1;
	return output_open(&reporter->arena, &reporter->out, options->output,
			   options->output_limits, why);
}

/* Where a report's text goes. Each piece ends with end_piece(), so that -S does not part it. */
static struct strbuf *begin_piece(struct reporter *reporter, size_t *start)
{
	*start = reporter->out.pending.len;
	return reporter_stdout(reporter);
}

static void end_piece(struct reporter *reporter, size_t start)
{
	if (reporter->view.is_whole)
		reporter->out.pending.len = start;
	output_end_record(&reporter->out, start);
}

/* Where parts are shown, the whole is kept only for its remarks. */
static struct strbuf *for_whole(const struct reporter *reporter, struct strbuf *out,
				struct strbuf *unseen)
{
	return reporter->parts.are_shown ? unseen : out;
}

static void end_interval(struct reporter *reporter)
{
	struct report *report = reporter->report;
	size_t start;
	STRBUF(unseen);

	if (reporter->has_interval && report->kind->end_interval) {
		struct strbuf *out = begin_piece(reporter, &start);

		report->kind->end_interval(report, for_whole(reporter, out, &unseen));
		parts_end_interval(&reporter->parts, out);
		end_piece(reporter, start);
	}
	reporter->n_waiting = 0;
	reporter->has_interval = false;
}

static void end_interval_if_due(struct reporter *reporter)
{
	if (!reporter->joins_intervals &&
	    reporter->n_waiting + reporter->n_ended >= reporter->n_feeds)
		end_interval(reporter);
}

static void write_report(struct reporter *reporter)
{
	struct report *report = reporter->report;
	const struct report_kind *kind = report->kind;

	if (!reporter->view.is_whole && !format_is_graph(report->view.format))
		end_interval(reporter);
	reporter_flush(reporter);
	if (kind->finish)
		kind->finish(report, reporter->is_whole);
	parts_finish(&reporter->parts);
	if (reporter->view.is_whole)
		return;
	if (format_is_graph(report->view.format)) {
		struct graph *graph = kind->graph(report);

		graph->legend.origin = report->origin;
		graph_export(graph, report->view.format, reporter_stdout(reporter));
	} else if (reporter->parts.are_shown) {
		parts_render(&reporter->parts, reporter_stdout(reporter));
	} else if (kind->render) {
		kind->render(report, reporter_stdout(reporter));
	}
}

/* What no report takes must not get into a format that has no place for it. */
static void show_row(struct reporter *reporter, struct sender *sender, const struct row *row)
{
	enum output_format format = reporter->view.format;
	enum line_prefix prefix = reporter->options->line_prefix;
	bool names_host = sender && sender->is_of_fleet &&
			  (format == OUTPUT_JSON || prefix == PREFIX_NUMBER ||
			   (prefix == PREFIX_HOST && reporter->senders.n_machines > 1));
	size_t start = 0;
	struct strbuf *out;
	STRBUF(text);
	STRBUF(members);

	if (reporter->view.is_whole || reporter->out.error)
		return;
	out = format_is_closed(format) ? reporter_stderr(reporter) : begin_piece(reporter, &start);
	(format == OUTPUT_JSON ? row_as_json : row_as_text)(row, names_host ? &text : out);
	if (names_host && format == OUTPUT_JSON) {
		json_add_member(&members, "host", sender->host);
		json_add_to_each(out, &members, &text);
	} else if (names_host) {
		sender_add_text(sender, &text, out);
	}
	if (!format_is_closed(format))
		end_piece(reporter, start);
}

/* What the script has printed around a sum stays with each host, so the sum needs a name. */
static void show_sums(struct reporter *reporter, u32 n_machines)
{
	for (const struct row *sum; (sum = merge_next(&reporter->merge, n_machines));) {
		enum row_kind kind = sum->type->kind;

		if (reporter->view.format == OUTPUT_TEXT &&
		    (kind == ROW_HISTOGRAM || kind == ROW_AGGREGATE)) {
			element_name_as_text(sum, reporter_stdout(reporter));
			strbuf_addc(reporter_stdout(reporter), kind == ROW_HISTOGRAM ? '\n' : ' ');
		}
		show_row(reporter, NULL, sum);
		if (reporter->view.format == OUTPUT_TEXT && kind == ROW_AGGREGATE &&
		    !ends_with(sum->type->text, "\n"))
			strbuf_addc(reporter_stdout(reporter), '\n');
	}
}

/* These remarks are part of a report in text. Elsewhere they go to stderr, if there is any news. */
static void describe_fleet(struct reporter *reporter)
{
	bool is_in_report = reporter->report && reporter->report->kind->row &&
			    reporter->view.format == OUTPUT_TEXT && !reporter->view.is_whole &&
			    !reporter->server;
	size_t start;
	STRBUF(text);

	outliers_name(&reporter->parts, &text);
	start = text.len;
	if (senders_describe(&reporter->senders, &text) && !is_in_report)
		strbuf_set_len(&text, start);
	if (is_in_report)
		strbuf_addf(reporter_stdout(reporter), "\n%s", text.data);
	for (char *rest = text.data; !is_in_report && *rest;)
		strbuf_addf(reporter_stderr(reporter), "sonde: %s\n", strsep(&rest, "\n"));
}

static void end_feed(struct reporter *reporter, bool has_started, bool is_whole)
{
	reporter->has_started |= has_started;
	reporter->is_whole &= is_whole;
	reporter->n_ended++;
	if (reporter->report)
		end_interval_if_due(reporter);
	if (reporter->n_ended != reporter->n_feeds)
		return;
	senders_end_lines(&reporter->senders, format_is_closed(reporter->view.format) ?
						      reporter_stderr(reporter) :
						      reporter_stdout(reporter));
	show_sums(reporter, 0);
	if (reporter->report && !reporter->server &&
	    (reporter->has_started || reporter->view.is_whole))
		write_report(reporter);
	if (reporter->senders.n_machines && reporter->has_started)
		describe_fleet(reporter);
}

void reporter_take_cut(struct reporter *reporter, s64 time_ns)
{
	if (reporter->report && time_ns > reporter->report->time_ns) {
		reporter->report->time_ns = time_ns;
		reporter->has_interval = true;
	}
	end_feed(reporter, true, false);
}

/* Says nothing if the same was said before. A script's text may bring its own newline. */
static void show_warning(struct reporter *reporter, const char *text)
{
	struct arena *arena = &reporter->arena;

	if (log_hide_warnings || table_get(&reporter->warnings, text))
		return;
	if (log_verbosity < 2 && arena->used < WARNINGS_MEMORY)
		table_set(arena, &reporter->warnings, arena_strdup(arena, text), reporter);
	strbuf_addf(reporter_stderr(reporter), "%s%s%s", colored("WARNING: "), text,
		    ends_with(text, "\n") ? "" : "\n");
}

/* Returns false for a fact that is the report's affair. */
static bool take_fact(struct reporter *reporter, u32 feed, const struct row *row)
{
	struct arena *arena = &reporter->arena;

	if (row_is_fact(row, &container_fact))
		table_set(arena, &reporter->pods, arena_strdup(arena, row_string(row, "id")),
			  arena_strdup(arena, row_string(row, "pod")));
	else if (row_is_fact(row, &warning_fact))
		show_warning(reporter, row_string(row, "text"));
	else if (row_is_fact(row, &message_fact))
		strbuf_adds(reporter_stderr(reporter), colored(row_string(row, "text")));
	else if (row_is_fact(row, &switch_file_fact))
		output_switch(&reporter->out);
	else if (row_is_fact(row, &end_fact))
		end_feed(reporter, row_number(row, "has_started"), row_number(row, "is_whole"));
	else
		return senders_take_fact(&reporter->senders, feed, row);
	return true;
}

static bool is_for_report(const struct report *report, const struct row_type *type)
{
	if (!report || !report->kind->row)
		return false;
	if (type->kind != ROW_NAMED)
		return type->kind == ROW_FACT;
	return report->kind->takes_all_rows || report_expected_row(report->kind, type->name);
}

static int give_to_report(struct reporter *reporter, const struct row *row, struct failure *why)
{
	struct report *report = reporter->report;
	size_t start;
	struct strbuf *out = begin_piece(reporter, &start);
	STRBUF(unseen);

	if (report->kind->row(report, row, for_whole(reporter, out, &unseen), why) ||
	    parts_take(&reporter->parts, row, out, why))
		return -1;
	end_piece(reporter, start);
	if (row_is(row, ROW_NAMED, "interval")) {
		report->time_ns = MAX(report->time_ns, row_number(row, "time_ns"));
		reporter->has_interval = true;
	}
	return 0;
}

static bool ends_interval(const struct sender *sender, const struct row *row)
{
	return sender->is_of_fleet ? row_is_fact(row, &interval_fact) :
				     row_is(row, ROW_NAMED, "interval");
}

int reporter_take(struct reporter *reporter, u32 feed, const struct row *row, struct failure *why)
{
	struct sender *sender = sender_of_feed(&reporter->senders, feed);
	struct report *report = reporter->report;

	if (reporter->server && row_is_fact(row, &machine_fact))
		server_set_machine(reporter->server, row_string(row, "name"), true);
	if (reporter->server && row_is_fact(row, &machine_end_fact))
		server_set_machine(reporter->server, sender->host, false);
	if (row->type->kind == ROW_FACT && take_fact(reporter, feed, row))
		return 0;
	if (report) {
		report->feed = sender->number;
		report->host =
			sender->is_of_fleet || report->view.grouping == BY_HOST ? sender->host : "";
	}
	if (reporter->server && row->type->kind == ROW_NAMED) {
		server_add(reporter->server, row);
		return 0;
	}
	if (!is_for_report(report, row->type)) {
		if (reporter->view.merges && merge_add(&reporter->merge, sender->number, row))
			show_sums(reporter, reporter->senders.n_machines ?: reporter->n_feeds);
		else if (row->type->kind != ROW_FACT)
			show_row(reporter, sender, row);
		return 0;
	}
	if (!row_is_fact(row, &interval_fact) && give_to_report(reporter, row, why))
		return -1;
	if (!ends_interval(sender, row))
		return 0;
	reporter->n_waiting++;
	end_interval_if_due(reporter);
	return 1;
}
