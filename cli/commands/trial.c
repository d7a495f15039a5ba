// SPDX-License-Identifier: GPL-2.0
#include "cli/commands/trial.h"

#include "lib/paths.h"
#include "lib/subprocess.h"

static const char *trial_workload(struct arena *arena)
{
	return arena_printf(arena, "%s/sonde-workload", helper_folder());
}

const char *trial_command(struct arena *arena, const char *work)
{
	STRBUF(command);

	strbuf_addc(&command, '\'');
	for (const char *at = trial_workload(arena); *at; at++)
		strbuf_adds(&command, *at == '\'' ? "'\\''" : (char[]){ *at, '\0' });
	return arena_printf(arena, "%s' %s", command.data, work);
}

static const char *runtime_option(struct arena *arena, const struct options *options)
{
	if (options->vm)
		return options->release ? arena_printf(arena, "--vm=%s", options->release) : "--vm";
	if (options->runtime == RUNTIME_AUTO)
		return "--runtime=auto";
	return options->runtime == RUNTIME_USER ? "--runtime=user" : "--runtime=kernel";
}

int trial_run_sonde(struct arena *arena, const struct options *options, const char *const *words,
		    struct strbuf *output, struct failure *why)
{
	struct strings argv = {};
	const char *error, *help;
	int status;

	vec_push(arena, &argv, "/proc/self/exe");
	for (; *words; words++)
		vec_push(arena, &argv, *words);
	vec_push(arena, &argv, runtime_option(arena, options));
	if (options->signing_key && options->runtime != RUNTIME_USER)
		vec_push(arena, &argv,
			 arena_printf(arena, "--sign-module=%s", options->signing_key));
	else if (options->sign && options->runtime != RUNTIME_USER)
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
	      struct strbuf *output, struct failure *why)
{
	const char *words[] = {
		trial->command, "--format=json",
		"-c",		trial_command(arena, trial->work),
		trial->subject, streq(trial->command, "latency") ? "--no-calibration" : NULL,
		NULL,
	};

	return trial_run_sonde(arena, options, words, output, why);
}

int64_t trial_number(const struct strbuf *output, const char *value, const char *key)
{
	autofree char *quoted_value = xasprintf(":\"%s\"", value);
	autofree char *quoted_key = xasprintf("\"%s\":", key);
	autofree char *text = xstrdup(strbuf_str(output));

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (strstr(line, quoted_value) && strstr(line, quoted_key))
			return strtoll(strstr(line, quoted_key) + strlen(quoted_key), NULL, 10);
	return -1;
}
