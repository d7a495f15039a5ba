// SPDX-License-Identifier: GPL-2.0
/* One run, from the console's side: what it does on each record, and how it all ended. */
#include "console/live/run.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "console/live/channel.h"
#include "console/live/feed.h"
#include "console/live/input.h"
#include "console/live/jit.h"
#include "console/live/late_sites.h"
#include "console/live/old_returns.h"
#include "console/live/problems.h"
#include "console/live/record_queue.h"
#include "console/live/setup.h"
#include "console/live/spool.h"
#include "console/rows/facts.h"
#include "console/stop.h"
#include "lib/file.h"
#include "lib/log.h"

#define MAX_BACKLOG ((size_t)32 << 20)
#define MAX_WAITING ((size_t)64 << 20)
#define MAX_SPOOLED ((size_t)128 << 20)
/* So much is shown between two looks for more. */
#define CATCH_UP_SIZE ((size_t)32 << 10)

struct console {
	const struct run_options *options;
	struct arena arena;
	struct module module;
	struct strbuf setup;
	struct channel channel;
	struct console_input input;
	struct images images;
	struct late_sites late;
	struct jit jit;
	struct record_queue waiting; /* for the names of generated code */
	struct spool spool;
	struct feed feed;
	bool running, started, ended, done, failed;
	uint8_t exit_status;  /* that the script has chosen */
	bool is_asked;	      /* about the files that processes map, which wait for the answers */
	bool has_garbage;     /* memory that it has freed */
	bool is_told_to_stop; /* by the fleet */
	bool gave_up;	      /* on a file that was to be probed */
};

static void flush(struct console *console)
{
	reporter_flush(&console->feed.reporter);
	if (!feed_save(&console->feed))
		stop_now();
}

/* A slow reader must not keep the console from answering. */
static void flush_for_now(struct console *console)
{
	struct reporter *reporter = &console->feed.reporter;

	if (!console->is_asked || console->done || reporter->out.path ||
	    reporter->err.pending.len || reporter->out.pending.len > MAX_BACKLOG) {
		flush(console);
		return;
	}
	output_flush_until_readable(&reporter->out, console->channel.fd);
	if (!feed_save(&console->feed))
		stop_now();
}

static void report(struct console *console, const struct failure *why)
{
	STRBUF(text);

	describe_failure(&text, why);
	feed_send_message(&console->feed, &text);
	flush(console);
	/* Nothing else is written any more. */
	if (stop_gave_up())
		failure_report(why);
	console->failed = true;
}

static int check_release(const struct module *module, const char *release, struct failure *why)
{
	if (!*module->release || streq(module->release, release))
		return 0;
	failure_set(why, "%s was built for kernel %s, but this one is %s", module->path,
		    module->release, release);
	return remedy(why, "build it again with -r %s, or run it in a guest with --vm=%s", release,
		      module->release);
}

/* Returns false if the run is not to start after all. */
static bool pass_gate(struct gate *gate)
{
	char word = GATE_READY;

	if (!gate || gate->may_arm)
		return true;
	gate->may_arm = !send_all(gate->socket, &word, 1) && !receive_all(gate->socket, &word, 1) &&
			word == GATE_ARM;
	return gate->may_arm;
}

static bool on_hello(struct console *console, const struct sonde_hello_record *hello)
{
	struct failure why;

	if (hello->header.size != sizeof(*hello) || hello->release[sizeof(hello->release) - 1] ||
	    console->running)
		return false;
	if (check_release(&console->module, hello->release, &why)) {
		report(console, &why);
		console->done = true;
		return true;
	}
	console->done = !pass_gate(console->options->gate);
	if (console->done)
		return true;
	channel_send(&console->channel, console->setup.data, console->setup.len);
	strbuf_deinit(&console->setup);
	stop_set_running();
	console->running = true;
	return true;
}

static void release(struct console *console)
{
	static const struct sonde_header message = { sizeof(message), SONDE_MESSAGE_RELEASE, 0 };

	stop_after(console->options->timeout_ns);
	channel_send(&console->channel, &message, sizeof(message));
}

static bool on_started(struct console *console)
{
	const struct gate *gate = console->options->gate;

	if (console->started)
		return false;
	flush(console);
	log_verbose(1, "All probes are armed.");
	console->started = console->has_garbage = true;
	feed_mark_start(&console->feed);
	jit_start(&console->jit);
	if (console->options->keeper) {
		stop_ignore_when_over();
		kill(console->options->keeper, SIGUSR1);
	}
	if (gate)
		send_all(gate->socket, &(char){ GATE_ARMED }, 1);
	else
		release(console);
	return true;
}

static void obey_fleet(struct console *console)
{
	char word;

	while (recv(console->channel.gate, &word, 1, MSG_DONTWAIT) > 0) {
		console->is_told_to_stop |= word == GATE_STOP;
		if (word == GATE_GO)
			release(console);
		else
			stop_now();
	}
}

static bool on_time(struct console *console, const struct sonde_time_record *time)
{
	if (time->header.size != sizeof(*time) || !console->options->gate)
		return false;
	feed_take_time(&console->feed, time->ns);
	return true;
}

static bool on_process(struct console *console, const struct sonde_process_record *process)
{
	if (process->header.size != sizeof(*process))
		return false;
	jit_watch(&console->jit, process->pid);
	return true;
}

/* What nobody reads any more is not even decoded, unless it is to be recorded. */
static bool on_output(struct console *console, const struct sonde_header *record)
{
	struct feed *feed = &console->feed;
	const struct reporter *reporter = &feed->reporter;

	if (reporter->out.error && !feed->recorder)
		return true;
	if (record->type == SONDE_RECORD_PRINT ? !feed_take_print(feed, record) :
						 !feed_take_stack(feed, (const void *)record))
		return false;
	if (reporter->out.pending.len >= (console->is_asked ? MAX_BACKLOG : REPORTER_FLUSH_SIZE))
		flush(console);
	return true;
}

/* A run that would miss hits in the file ends before the process goes on. */
static void send_sites(struct console *console, const struct image *image, struct strbuf *answer)
{
	static const struct sonde_header stop = { sizeof(stop), SONDE_MESSAGE_STOP, 0 };
	struct failure why;

	if (console->gave_up || !late_sites_compose(&console->late, image, answer, &why))
		return;
	report(console, &why);
	console->gave_up = true;
	strbuf_add(answer, &stop, sizeof(stop));
}

static bool on_image(struct console *console, const struct sonde_image_record *record)
{
	struct image *image = images_add(&console->images, record);
	STRBUF(answer);

	if (!image || !record->wants)
		return image;
	console->is_asked = console->has_garbage = true;
	if (record->wants & SONDE_WANT_RULES)
		image_compose_rules(&console->images, image, record->image, &answer);
	if (record->wants & SONDE_WANT_SITES)
		send_sites(console, image, &answer);
	image_compose_table(&console->images, image, record, &answer);
	channel_send(&console->channel, answer.data, answer.len);
	/* Without a target, most tables are for processes that never come to a probe. */
	if (record->wants & (SONDE_WANT_SYMBOLS | SONDE_WANT_LINES) &&
	    (console->options->command || console->options->pid))
		image_report_missing(image);
	return true;
}

static bool on_problem(struct console *console, const struct sonde_problem_record *problem)
{
	const struct run_options *options = console->options;
	STRBUF(text);

	if (!problem_record_ok(&console->module, problem))
		return false;
	if (problem->header.type == SONDE_RECORD_ERROR) {
		if (options->hides_script && console->started)
			describe_error_of_command(&text, &console->module, problem);
		else
			describe_error(&text, &console->module, problem);
		if (!console->started && problem->site == SONDE_NO_SITE && options->refusal)
			options->refusal->refused = true;
	} else if (problem->header.type == SONDE_RECORD_NOTE) {
		describe_note(&text, &console->module, problem);
	} else {
		feed_send(&console->feed, &warning_fact,
			  &(struct value){ .string = problem->message });
		console->failed |= options->warnings_fail;
	}
	feed_send_message(&console->feed, &text);
	return true;
}

static void send_end(struct console *console, bool is_whole)
{
	console->ended = true;
	feed_send(&console->feed, &end_fact,
		  (struct value[]){ { .number = console->started }, { .number = is_whole } });
}

static bool on_ended(struct console *console, const struct sonde_ended_record *ended)
{
	bool is_whole = console->started && !console->gave_up && !console->feed.reporter.out.error;
	struct failure why;
	STRBUF(losses);

	if (ended->header.size < sizeof(*ended) || console->ended)
		return false;
	is_whole &= !ended->errors;
	if (is_whole && late_sites_check(&console->late, &why)) {
		report(console, &why);
		is_whole = false;
	}
	feed_mark_start(&console->feed);
	send_end(console, is_whole);
	/* What was lost of an output that nobody reads is of no interest. */
	if (!console->feed.reporter.out.error || console->feed.recorder)
		describe_losses(&losses, &console->module, ended);
	feed_send_message(&console->feed, &losses);
	console->failed |= ended->errors != 0;
	console->exit_status = (uint8_t)ended->header.flags;
	return true;
}

/* The command shares our terminal and our stdout, so Ctrl-C or a closed pipe ends it too. */
static bool on_target_ended(struct console *console, const struct sonde_target_ended_record *ended)
{
	STRBUF(text);

	if (ended->header.size != sizeof(*ended))
		return false;
	if ((!ended->status && !ended->signal) || ended->signal == SIGPIPE || stop_interrupted() ||
	    console->is_told_to_stop)
		return true;
	if (!log_hide_warnings)
		describe_target_end(&text, ended);
	feed_send_message(&console->feed, &text);
	console->failed = true;
	return true;
}

static bool on_failure(struct console *console, const struct sonde_header *record)
{
	const char *cause = (const char *)(record + 1), *end = (const char *)record + record->size;
	const char *gap = memchr(cause, '\0', end - cause);
	struct failure why;

	if (!gap || !memchr(gap + 1, '\0', end - gap - 1))
		return false;
	failure_set(&why, "%s", cause);
	failure_set_remedy(&why, "%s", gap + 1);
	if (record->type == SONDE_RECORD_UNLOADABLE && console->options->refusal) {
		*console->options->refusal = (struct refusal){ .refused = true, .unreported = why };
		console->failed = true;
	} else {
		report(console, &why);
	}
	return true;
}

/* Returns false for a record that makes no sense. */
static bool on_record(struct console *console, const struct sonde_header *record)
{
	switch (record->type) {
	case SONDE_RECORD_PRINT:
	case SONDE_RECORD_STACK:
		return on_output(console, record);
	case SONDE_RECORD_IMAGE:
		return on_image(console, (const void *)record);
	case SONDE_RECORD_HELLO:
		return on_hello(console, (const void *)record);
	case SONDE_RECORD_STARTED:
		return on_started(console);
	case SONDE_RECORD_NOTE:
	case SONDE_RECORD_WARNING:
	case SONDE_RECORD_ERROR:
		return on_problem(console, (const void *)record);
	case SONDE_RECORD_ENDED:
		return on_ended(console, (const void *)record);
	case SONDE_RECORD_TARGET_ENDED:
		return on_target_ended(console, (const void *)record);
	case SONDE_RECORD_FAILURE:
	case SONDE_RECORD_UNLOADABLE:
		return on_failure(console, record);
	case SONDE_RECORD_TIME:
		return on_time(console, (const void *)record);
	case SONDE_RECORD_PROCESS:
		return on_process(console, (const void *)record);
	case SONDE_RECORD_COMMAND:
		return true;
	case SONDE_RECORD_SWITCH_FILE:
		feed_send(&console->feed, &switch_file_fact, NULL);
		return true;
	case SONDE_RECORD_WANT_INPUT:
		console->input.wanted = console->input.used;
		return true;
	case SONDE_RECORD_DONE:
		console->done = true;
		return true;
	default:
		return false;
	}
}

static bool can_take(struct console *console, const struct sonde_header *record, u64 came_at)
{
	return record->type != SONDE_RECORD_STACK ||
	       jit_can_name(&console->jit, (const void *)record, came_at);
}

static void take_waiting(struct console *console)
{
	struct record_queue *waiting = &console->waiting;
	const struct waiting_record *first;

	while (!console->channel.garbled && (first = record_queue_first(waiting)) &&
	       (record_queue_size(waiting) > MAX_WAITING ||
		can_take(console, &first->header, first->came_at))) {
		console->channel.garbled = !on_record(console, &first->header);
		record_queue_drop_first(waiting);
	}
}

static void take_all_waiting(struct console *console)
{
	if (console->jit.is_over)
		return;
	jit_finish(&console->jit);
	take_waiting(console);
	jit_advise(&console->jit);
}

static void take_in_turn(struct console *console, const struct sonde_header *record)
{
	struct record_queue *waiting = &console->waiting;
	const bool is_stack = record->type == SONDE_RECORD_STACK;
	const u64 now = is_stack || record_queue_size(waiting) ? monotonic_ns() : 0;

	if (is_stack)
		jit_expect(&console->jit, (const void *)record, now);
	if (record_queue_size(waiting) || !can_take(console, record, now))
		record_queue_add(waiting, record, now);
	else if (!console->channel.garbled)
		console->channel.garbled = !on_record(console, record);
}

static void take_spooled(struct console *console, size_t most)
{
	const struct sonde_header *record;

	for (size_t size = 0; size < most && !console->channel.garbled && !stop_gave_up() &&
			      (record = spool_take(&console->spool));
	     size += record->size)
		take_in_turn(console, record);
}

/* A screen would take minutes to show what a spool can hold. */
static bool wants_spool(const struct console *console)
{
	const struct report *report = console->feed.reporter.report;

	return report && report->kind->comes_in_floods && !report->view.is_screen &&
	       !console->options->gate;
}

/* The run may be waiting for an answer to those records that are no part of the output. */
static void receive(struct console *console, const struct sonde_header *record)
{
	switch (record->type) {
	case SONDE_RECORD_IMAGE:
	case SONDE_RECORD_PROCESS:
	case SONDE_RECORD_STARTED:
	case SONDE_RECORD_WANT_INPUT:
		break;
	case SONDE_RECORD_ENDED:
	case SONDE_RECORD_DONE:
		take_spooled(console, SIZE_MAX);
		take_all_waiting(console);
		break;
	default:
		if (console->started && wants_spool(console))
			spool_add(&console->spool, record);
		else
			take_in_turn(console, record);
		return;
	}
	if (!console->channel.garbled)
		console->channel.garbled = !on_record(console, record);
}

/* To take records from the run comes before showing them, for as long as there is room. */
static void catch_up(struct console *console)
{
	if (spool_is_empty(&console->spool))
		return;
	if (console->spool.size > MAX_SPOOLED)
		take_spooled(console, 2 * CHANNEL_BATCH_SIZE);
	else if (!channel_has_more(&console->channel))
		take_spooled(console, CATCH_UP_SIZE);
}

static void look_for_names(struct console *console)
{
	const struct waiting_record *first = record_queue_first(&console->waiting);

	if (record_queue_size(&console->waiting) > MAX_WAITING / 2)
		jit_hurry(&console->jit);
	jit_poll(&console->jit, first ? first->came_at : monotonic_ns());
	take_waiting(console);
}

static int patience_ms(const struct console *console)
{
	const u64 due_at = jit_due_at(&console->jit), now = monotonic_ns();
	const int for_feed = feed_patience_ms(&console->feed);
	const int for_names = due_at > now ? (int)((due_at - now) / 1000000 + 1) : 0;

	if (!spool_is_empty(&console->spool))
		return 0;
	if (due_at == NEVER)
		return for_feed;
	return for_feed < 0 ? for_names : MIN(for_feed, for_names);
}

/* A fleet may have hundreds of consoles. */
static void give_memory_back(struct console *console)
{
	channel_shrink(&console->channel);
	malloc_trim(0);
}

static void follow(struct console *console)
{
	struct channel *channel = &console->channel;
	const struct sonde_header *record;

	while (!console->done && channel_receive(channel, patience_ms(console))) {
		if (channel_wants_next_file(channel))
			feed_send(&console->feed, &switch_file_fact, NULL);
		while (!console->done && (record = channel_next(channel)))
			receive(console, record);
		catch_up(console);
		look_for_names(console);
		flush_for_now(console);
		if (console->options->gate && console->running)
			obey_fleet(console);
		if (console->options->gate && console->has_garbage)
			give_memory_back(console);
		console->has_garbage = false;
		if (!console->done && !channel->garbled)
			input_forward(&console->input, channel, patience_ms(console));
	}
	take_spooled(console, SIZE_MAX);
	take_all_waiting(console);
}

static int check_ending(const struct console *console, int status, struct failure *why)
{
	if (status < 0 && !console->channel.garbled)
		return console->done ? 0 : -1;
	if (stop_gave_up() && !console->running)
		return fail(why, "interrupted before the run began");
	if (stop_gave_up() && !console->done)
		return fail(why, "interrupted again: the rest of the output is lost");
	if (console->channel.garbled) {
		failure_set(why, "the script sent a record that makes no sense");
		return remedy(why, "if it was saved with -p4, build it again");
	}
	if (status > 128)
		return fail(why, "the agent that ran the script was killed by signal %d (%s)",
			    status - 128, strsignal(status - 128));
	if (status || !console->done)
		return fail(why, "the agent that ran the script ended early, with status %d",
			    status);
	return 0;
}

static void run(struct console *console)
{
	struct failure why;
	int status;

	console->channel.keeps_stdin = console->input.used;
	console->channel.keeps_stdout = console->feed.reporter.view.format != OUTPUT_TEXT;
	if (channel_open(&console->channel, console->options, &why)) {
		report(console, &why);
		return;
	}
	follow(console);
	input_deinit(&console->input);
	status = channel_close(&console->channel, &why);
	if (status && status == console->options->machine->ops->reported_status)
		console->failed = true;
	else if (check_ending(console, status, &why))
		report(console, &why);
	if (!console->ended)
		send_end(console, false);
}

/* Does all that can fail before anything is started. Returns 0, or the exit status. */
static int prepare(struct console *console, struct failure *why)
{
	const struct run_options *options = console->options;
	struct arena *arena = &console->arena;
	int status;

	if (module_read(arena, options->module, &console->module, why))
		return EXIT_FAILURE;
	old_returns_add_exits(arena, &console->module);
	if (setup_compose(arena, &console->module, options, &console->setup, why))
		return EXIT_FAILURE;
	input_init(&console->input, &console->module);
	if (console->input.used && options->gate && !options->gate->is_alone &&
	    !options->hides_script) {
		failure_set(why,
			    "the standard input cannot go to the input probes of several machines");
		return EXIT_FAILURE;
	}
	late_sites_init(&console->late, &console->module, options);
	status = feed_prepare(&console->feed, &console->module, why);
	if (status)
		return status;
	console->feed.symbolizer.jit = &console->jit;
	console->jit.is_patient = !options->recording && !options->gate &&
				  console->feed.reporter.report &&
				  console->feed.reporter.report->kind == &profile_report;
	return feed_open(&console->feed, why) ? EXIT_FAILURE : 0;
}

int console_run(const struct run_options *options)
{
	struct console console = {
		.options = options,
		.images = { .machine = options->machine, .hints = &options->objects },
		.jit.options = options,
	};
	struct failure why;
	int status;

	feed_init(&console.feed, options, &console.images);
	status = prepare(&console, &why);
	if (status)
		failure_report(&why);
	else
		run(&console);
	console.failed |= feed_close(&console.feed) != 0;
	strbuf_deinit(&console.setup);
	strbuf_deinit(&console.waiting.records);
	spool_deinit(&console.spool);
	jit_deinit(&console.jit);
	images_deinit(&console.images);
	late_sites_deinit(&console.late);
	module_deinit(&console.module);
	arena_deinit(&console.arena);
	/* A fleet tells only whether a machine has failed, and takes a high status for a signal. */
	if (options->gate)
		return status ?: console.failed || console.exit_status;
	return status ?: console.exit_status ?: console.failed;
}
