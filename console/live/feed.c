// SPDX-License-Identifier: GPL-2.0
#include "console/live/feed.h"

#include "console/live/opening.h"
#include "console/rows/facts.h"
#include "lib/log.h"

/* Rows wait this long to be saved, since more of them compress better. */
#define SAVE_DELAY_NS 200000000
#define FORWARD_DELAY_NS 20000000
/* Two clocks drift apart by less than one part in so many. */
#define LEAST_DRIFT_PARTS 2000

void feed_init(struct feed *feed, const struct run_options *options, struct images *images)
{
	*feed = (struct feed){ .options = options, .symbolizer.images = images };
	reporter_init(&feed->reporter, &options->reporter);
}

int feed_close(struct feed *feed)
{
	struct failure why;
	int result = feed->has_failed ? -1 : 0;

	if (reporter_close(&feed->reporter, &why)) {
		failure_report(&why);
		result = -1;
	}
	if (feed->recorder && recorder_close(feed->recorder, &why)) {
		failure_report(&why);
		result = -1;
	}
	decoder_deinit(&feed->decoder);
	symbolizer_deinit(&feed->symbolizer);
	arena_deinit(&feed->sources.arena);
	arena_deinit(&feed->arena);
	return result;
}

int feed_prepare(struct feed *feed, const struct module *module, struct failure *why)
{
	struct calls *calls = calls_resolve(&feed->arena, module, why);

	if (!calls)
		return EXIT_FAILURE;
	decoder_init(&feed->decoder, module, calls);
	if (opening_settings(&feed->arena, &feed->decoder, &feed->options->reporter.view,
			     &feed->settings, why))
		return EXIT_FAILURE;
	feed->run = opening_run_fact(&feed->arena, feed->options);
	return reporter_add_feed(&feed->reporter, &feed->settings, &feed->run, why) ? EXIT_USAGE :
										      0;
}

static bool save(struct feed *feed)
{
	s64 since_start = feed->started_ns ? (s64)(monotonic_ns() - feed->started_ns) : 0;

	feed->save_ns = 0;
	return recorder_flush(feed->recorder, feed->options->gate ? feed->time_ns : since_start);
}

static void send_row(struct feed *feed, const struct row *row)
{
	bool is_forwarded = feed->options->gate;
	struct failure why;

	if (feed->recorder) {
		recorder_add(feed->recorder, row);
		feed->save_ns =
			feed->save_ns ?:
				monotonic_ns() + (is_forwarded ? FORWARD_DELAY_NS : SAVE_DELAY_NS);
	}
	/* What follows may take long, and the user may not wait for it. */
	if (feed->recorder && row_is_fact(row, &end_fact))
		save(feed);
	if (is_forwarded || (feed->has_failed && !row_is_fact(row, &message_fact)) ||
	    reporter_take(&feed->reporter, 0, row, &why) >= 0)
		return;
	reporter_flush(&feed->reporter);
	failure_report(&why);
	feed->has_failed = true;
}

void feed_send(struct feed *feed, const struct row_type *fact, struct value *values)
{
	send_row(feed, &(struct row){ fact, values });
}

void feed_take_time(struct feed *feed, u64 ns)
{
	s64 now = (s64)monotonic_ns(), offset = wrapping_add(now, (s64)-ns);
	s64 drift = (now - feed->heard_ns) / LEAST_DRIFT_PARTS;

	feed->offset_ns =
		feed->heard_ns ? MIN(offset, wrapping_add(feed->offset_ns, drift)) : offset;
	feed->heard_ns = now;
	feed->time_ns = MIN(MAX(wrapping_add((s64)ns, feed->offset_ns), feed->time_ns), now);
	recorder_add_time(feed->recorder, feed->time_ns);
}

void feed_send_message(struct feed *feed, const struct strbuf *text)
{
	if (text->len)
		feed_send(feed, &message_fact, &(struct value){ .string = text->data });
}

static void send_cost(struct feed *feed)
{
	const struct module *module = feed->decoder.module;
	const struct sonde_site *site = module->sites.v, *end = site + module->sites.n;
	const struct run_options *options = feed->options;
	struct probe_cost cost;
	struct failure why;

	while (site < end && !(site->flags & SONDE_SITE_RETURN))
		site++;
	if (site == end)
		return;
	if (options->find_cost(options->context, site, &cost, &why))
		log_warning("cannot measure what the probes cost: %s", why.cause);
	else
		feed_send(feed, &cost_fact,
			  (struct value[]){ { .number = cost.added_ns },
					    { .number = cost.measured_ns } });
}

/* Whoever reads a recording may ask for the source. */
static bool wants_sources(const struct feed *feed)
{
	const struct report *report = feed->reporter.report;

	if (!report || !feed->options->recording)
		return report && report->view.annotate;
	return report_kind_has_setting(report->kind->whole ?: report->kind, "annotate");
}

int feed_open(struct feed *feed, struct failure *why)
{
	const struct run_options *options = feed->options;

	if (options->recording || options->gate) {
		feed->recorder = options->gate ?
					 recorder_create_for_stream(options->gate->rows, why) :
					 recorder_create(options->recording, why);
		if (!feed->recorder)
			return -1;
		recorder_add(feed->recorder, &feed->settings);
		recorder_add(feed->recorder, &feed->run);
	}
	if (options->gate)
		save(feed);
	else if (reporter_open(&feed->reporter, why))
		return -1;
	feed->wants_sources = wants_sources(feed);
	if (options->find_cost && row_number(&feed->settings, "calibrate"))
		send_cost(feed);
	return 0;
}

static void send_sources(struct feed *feed, const struct row *row)
{
	sources_look_at(&feed->sources, row);
	vec_each(excerpt, &feed->sources.found)
		feed_send(feed, &source_fact,
			  (struct value[]){ { .string = excerpt.file },
					    { .number = excerpt.line },
					    { .string = excerpt.text } });
}

static void send_pod(struct feed *feed, const char *id)
{
	struct arena *arena = &feed->arena;

	if (!*id || table_get(&feed->containers, id) || feed->options->machine->ops->is_disposable)
		return;
	table_set(arena, &feed->containers, arena_strdup(arena, id), feed);
	feed_send(feed, &container_fact,
		  (struct value[]){ { .string = id }, { .string = container_pod(arena, id) } });
}

bool feed_take_print(struct feed *feed, const struct sonde_header *record)
{
	struct row row;

	if (!decode_print(&feed->decoder, record, &row))
		return false;
	if (feed->wants_sources)
		send_sources(feed, &row);
	if (row.type->kind == ROW_NAMED && strstr(row.type->text, "container "))
		send_pod(feed, row_string(&row, "container"));
	send_row(feed, &row);
	return true;
}

bool feed_take_stack(struct feed *feed, const struct sonde_stack_record *record)
{
	static const struct row_type printed = { ROW_STACK, "", "", .kinds = "k" };
	struct stack *stack = &feed->stack;

	if (record->header.size < sizeof(*record))
		return false;
	if (record->style == SONDE_STACK_FIRST_OF_ROW || record->style == SONDE_STACK_NEXT_OF_ROW)
		stack = decoder_add_stack(&feed->decoder,
					  record->style == SONDE_STACK_FIRST_OF_ROW);
	if (!stack || !symbolize(&feed->symbolizer, record, stack))
		return false;
	if (stack == &feed->stack)
		feed_send(feed, &printed, &(struct value){ .stack = stack });
	return true;
}

void feed_mark_start(struct feed *feed)
{
	feed->started_ns = feed->started_ns ?: monotonic_ns();
	if (!feed->recorder)
		return;
	recorder_keep(feed->recorder);
	feed->save_ns = feed->started_ns;
}

int feed_patience_ms(const struct feed *feed)
{
	uint64_t now = monotonic_ns();

	if (!feed->save_ns)
		return -1;
	return feed->save_ns > now ? (int)((feed->save_ns - now) / 1000000 + 1) : 0;
}

bool feed_save(struct feed *feed)
{
	if (!feed_patience_ms(feed) && !save(feed))
		return false;
	return !feed->has_failed && !feed->reporter.out.error;
}
