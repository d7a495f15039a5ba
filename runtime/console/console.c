// SPDX-License-Identifier: GPL-2.0
/* One run, from the console's side: what it does on each record, and how it all ended. */
#include "runtime/console/console.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "lib/log.h"
#include "runtime/console/channel.h"
#include "runtime/console/input.h"
#include "runtime/console/listener.h"
#include "runtime/console/output.h"
#include "runtime/console/late_sites.h"
#include "runtime/console/problems.h"
#include "runtime/console/setup.h"
#include "runtime/console/stop.h"

/* Output is written at the end of each batch, or sooner once there is this much. */
#define FLUSH_SIZE ((size_t)256 << 10)

struct console {
	const struct run_options *options;
	struct arena arena;
	struct module module;
	struct strbuf setup;
	struct channel channel;
	struct console_input input;
	struct output out, err;
	struct print print;
	struct images images;
	struct late_sites late;
	struct warnings warnings;
	bool running, started, done, failed;
	bool gave_up; /* on a file that was to be probed */
};

/* At most one of the two holds text that is not written yet, so they keep their order. */
static struct strbuf *to_stdout(struct console *console)
{
	if (console->err.pending.len)
		output_flush(&console->err);
	return &console->out.pending;
}

static struct strbuf *to_stderr(struct console *console)
{
	output_flush(&console->out);
	return &console->err.pending;
}

static void flush(struct console *console)
{
	output_flush(&console->out);
	output_flush(&console->err);
	if (console->out.error)
		stop_now();
}

static void report(struct console *console, const struct failure *why)
{
	flush(console);
	failure_report(why);
	console->failed = true;
}

static int check_release(const struct module *module, const char *release, struct failure *why)
{
	if (module->runtime != SONDE_RUNTIME_KERNEL || streq(module->release, release))
		return 0;
	failure_set(why, "%s was built for kernel %s, but this one is %s", module->path,
		    module->release, release);
	return remedy(why, "build it again with -r %s, or run it in a guest with --vm=%s", release,
		      module->release);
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
	channel_send(&console->channel, console->setup.data, console->setup.len);
	stop_set_running();
	console->running = true;
	return true;
}

static bool on_started(struct console *console)
{
	static const struct sonde_header release = { sizeof(release), SONDE_MESSAGE_RELEASE, 0 };

	flush(console);
	log_verbose(1, "All probes are armed.");
	console->started = true;
	stop_after(console->options->timeout_ns);
	channel_send(&console->channel, &release, sizeof(release));
	return true;
}

static void end_output_record(struct console *console, size_t start)
{
	output_end_record(&console->out, start);
	if (console->out.pending.len >= FLUSH_SIZE)
		flush(console);
}

/* What a listener leaves must not get into a format that has no place for it. */
static void show_print(struct console *console)
{
	enum output_format format = console->options->format;

	if (format == OUTPUT_JSON)
		print_as_json(&console->print, to_stdout(console));
	else
		print_as_text(&console->print,
			      format == OUTPUT_TEXT ? to_stdout(console) : to_stderr(console));
}

static bool on_print(struct console *console, const struct sonde_header *record)
{
	const struct listener *listener = console->options->listener;
	size_t start = console->out.pending.len;

	if (console->out.error)
		return true;
	if (!print_decode(&console->print, record))
		return false;
	if (!listener || !listener->print(&console->print, to_stdout(console)))
		show_print(console);
	end_output_record(console, MIN(start, console->out.pending.len));
	return true;
}

static bool on_stack(struct console *console, const struct sonde_stack_record *record)
{
	struct stack stack __cleanup(stack_deinit) = { .images = &console->images };
	const struct listener *listener = console->options->listener;
	size_t start = console->out.pending.len;

	if (console->out.error)
		return true;
	if (record->header.size < sizeof(*record) || !stack_decode(&stack, record))
		return false;
	if (listener && listener->stack)
		listener->stack(&stack, to_stdout(console));
	else if (console->options->format == OUTPUT_JSON)
		stack_as_json(&stack, to_stdout(console));
	else
		stack_as_text(&stack, to_stdout(console));
	end_output_record(console, start);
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
	if (!problem_record_ok(&console->module, problem))
		return false;
	if (problem->header.type == SONDE_RECORD_ERROR) {
		bool is_of_command = console->options->listener && console->started;

		(is_of_command ? describe_error_of_command :
				 describe_error)(to_stderr(console), &console->module, problem);
		if (!console->started && problem->site == SONDE_NO_SITE &&
		    console->options->refusal)
			console->options->refusal->refused = true;
	} else if (problem->header.type == SONDE_RECORD_NOTE) {
		describe_note(to_stderr(console), &console->module, problem);
	} else {
		describe_warning(to_stderr(console), &console->warnings, problem->message);
		console->failed |= console->options->warnings_fail;
	}
	return true;
}

static bool on_ended(struct console *console, const struct sonde_ended_record *ended)
{
	const struct listener *listener = console->options->listener;
	struct failure why;
	struct strbuf *err;
	bool is_whole;

	if (ended->header.size < sizeof(*ended))
		return false;
	is_whole = console->started && !ended->errors && !console->gave_up && !console->out.error;
	if (is_whole && late_sites_check(&console->late, &why)) {
		report(console, &why);
		is_whole = false;
	}
	if (listener && listener->finish && console->started)
		listener->finish(is_whole, to_stdout(console));
	err = to_stderr(console);
	/* What was lost of an output that nobody reads is of no interest. */
	if (!console->out.error)
		describe_losses(err, &console->module, ended);
	console->failed |= ended->errors != 0;
	return true;
}

/* The command shares our terminal and our stdout, so Ctrl-C or a closed pipe ends it too. */
static bool on_target_ended(struct console *console, const struct sonde_target_ended_record *ended)
{
	if (ended->header.size != sizeof(*ended))
		return false;
	if ((!ended->status && !ended->signal) || ended->signal == SIGPIPE || stop_interrupted())
		return true;
	describe_target_end(to_stderr(console), ended);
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
		return on_print(console, record);
	case SONDE_RECORD_STACK:
		return on_stack(console, (const void *)record);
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
	case SONDE_RECORD_COMMAND:
		return true;
	case SONDE_RECORD_SWITCH_FILE:
		output_switch(&console->out);
		return true;
	case SONDE_RECORD_WANT_INPUT:
		console->input.wanted = true;
		return true;
	case SONDE_RECORD_DONE:
		console->done = true;
		return true;
	default:
		return false;
	}
}

static void follow(struct console *console)
{
	struct channel *channel = &console->channel;
	const struct sonde_header *record;

	while (!console->done && channel_receive(channel)) {
		while (!console->done && (record = channel_next(channel)))
			channel->garbled = !on_record(console, record);
		flush(console);
		if (!console->done && !channel->garbled)
			input_forward(&console->input, channel);
	}
}

static int check_ending(const struct console *console, int status, struct failure *why)
{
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

	input_init(&console->input, &console->module);
	console->channel.keeps_stdin = console->input.used;
	if (channel_open(&console->channel, console->options, &why)) {
		report(console, &why);
		return;
	}
	follow(console);
	input_deinit(&console->input);
	status = channel_close(&console->channel);
	if (console->options->launch && status == console->options->launch_failed)
		console->failed = true;
	else if (check_ending(console, status, &why))
		report(console, &why);
}

/* Does all that can fail before anything is started, or the file of -o is emptied. */
static int prepare(struct console *console, struct failure *why)
{
	const struct run_options *options = console->options;
	struct arena *arena = &console->arena;

	if (module_read(arena, options->module, &console->module, why) ||
	    setup_compose(arena, &console->module, options, &console->setup, why))
		return -1;
	console->images = (struct images){ .kernel = options->kernel,
					   .hints = &options->objects,
					   .local = !options->launch };
	late_sites_init(&console->late, &console->module, options);
	console->print.module = &console->module;
	console->print.calls = calls_resolve(arena, &console->module, why);
	if (!console->print.calls)
		return -1;
	if (options->listener && options->listener->prepare)
		options->listener->prepare(&console->module);
	return output_open(arena, &console->out, options->output, options->output_limits, why);
}

int console_run(const struct run_options *options)
{
	struct console console = { .options = options, .err.fd = STDERR_FILENO };
	struct failure why;

	if (prepare(&console, &why)) {
		report(&console, &why);
	} else {
		run(&console);
		if (output_close(&console.out, &why))
			report(&console, &why);
	}
	strbuf_deinit(&console.err.pending);
	strbuf_deinit(&console.setup);
	print_deinit(&console.print);
	images_deinit(&console.images);
	late_sites_deinit(&console.late);
	module_deinit(&console.module);
	arena_deinit(&console.warnings.arena);
	arena_deinit(&console.arena);
	return console.failed;
}

const char *console_module_release(struct arena *arena, const char *path, struct failure *why)
{
	struct module module __cleanup(module_deinit);

	if (module_read(arena, path, &module, why))
		return NULL;
	return module.runtime == SONDE_RUNTIME_KERNEL ? module.release : "";
}
