// SPDX-License-Identifier: GPL-2.0
#include "cli/run/trial.h"

#include "cli/options/values.h"
#include "cli/run/workload.h"
#include "console/recording/replay.h"
#include "lib/paths.h"
#include "lib/subprocess.h"

const char *trial_command(struct arena *arena, const char *work)
{
	STRBUF(command);

	add_shell_word(&command, arena_printf(arena, "%s/sonde-workload", helper_folder()));
	return arena_printf(arena, "%s %s", command.data, work);
}

int trial_run_sonde(struct arena *arena, const struct options *options, const char *const *words,
		    struct strbuf *output, struct failure *why)
{
	bool can_sign = !options->backend || backend_can(options->backend, SONDE_CAN_SIGN);
	struct strings argv = {};
	const char *error, *help;
	int status;

	vec_push(arena, &argv, "/proc/self/exe");
	for (; *words; words++)
		vec_push(arena, &argv, *words);
	vec_push(arena, &argv,
		 arena_printf(arena, "--runtime=%s",
			      options->backend ? options->backend->name : "auto"));
	if (options->vm)
		vec_push(arena, &argv,
			 options->release ? arena_printf(arena, "--vm=%s", options->release) :
					    "--vm");
	if (options->signing_key && can_sign)
		vec_push(arena, &argv,
			 arena_printf(arena, "--sign-module=%s", options->signing_key));
	else if (options->sign && can_sign)
		vec_push(arena, &argv, "--sign-module");
	vec_push(arena, &argv, NULL);
	status = subprocess_run(&(struct command){ .argv = argv.v }, output, why);
	if (status <= 0)
		return status;
	error = strstr(strbuf_str(output), "error: ");
	if (!error)
		return fail(why, "it failed");
	error += strlen("error: ");
	failure_set(why, "%.*s", (int)strcspn(error, "\n"), error);
	help = strstr(error, "help: ");
	if (!help)
		return -1;
	help += strlen("help: ");
	return remedy(why, "%.*s", (int)strcspn(help, "\n"), help);
}

int trial_run(struct arena *arena, const struct options *options, const struct trial *trial,
	      const char *recording, struct strbuf *output, struct failure *why)
{
	const char *words[] = {
		trial->command, "-o/dev/null",
		"--record",	recording,
		"-c",		trial_command(arena, trial->work),
		trial->subject, streq(trial->command, "latency") ? "--no-calibration" : NULL,
		NULL,
	};

	return trial_run_sonde(arena, options, words, output, why);
}

static int64_t find_figure(struct report *report, const char *name, const char *wanted)
{
	struct findings findings = {};

	report->kind->findings(report, &findings);
	vec_each_ref(finding, &findings)
		vec_each(figure, &finding->figures)
			if ((!name || streq(finding->name, name)) && streq(figure.name, wanted))
				return figure.value;
	return -1;
}

int64_t trial_figure(const char *recording, const char *name, const char *figure)
{
	static const struct reporter_options whole = { .view.is_whole = true, .is_quiet = true };
	struct failure ignored;
	struct replay replay;
	int64_t value = -1;

	if (!replay_open(&replay, &recording, 1, &whole, &ignored) &&
	    !replay_run(&replay, &ignored))
		value = find_figure(replay.reporter.report, name, figure);
	replay_close(&replay, &ignored);
	return value;
}

int64_t workload_figure(const struct strbuf *output, const char *name)
{
	autofree char *start = xasprintf("\n" WORKLOAD_FIGURE "%s: ", name);
	const char *line = strstr(strbuf_str(output), start);

	return line ? strtoll(line + strlen(start), NULL, 10) : -1;
}
