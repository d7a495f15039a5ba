// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands/builtin.h"
#include "cli/commands/doc.h"
#include "cli/commands/report.h"
#include "cli/doctor/doctor.h"
#include "cli/lsp/launch.h"
#include "cli/run/flight.h"
#include "cli/run/remote.h"
#include "cli/run/script.h"
#include "cli/run/settings.h"
#include "config.h"
#include "lib/cache.h"
#include "lib/log.h"

/* Keeps our own files from taking the place of a closed stdout. Writing to it still fails. */
static void reserve_standard_descriptors(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY);
}

static int run_command(struct arena *arena, const struct options *options)
{
	const struct strings *args = &options->translate.args;

	switch (options->command->kind) {
	case COMMAND_SCRIPT:
		return is_saved_script(options->script) ? run_module(arena, options) :
							  run_script(arena, options);
	case COMMAND_BUILTIN:
		return builtin_run(arena, options);
	case COMMAND_REPORT:
		return report_recordings(options);
	case COMMAND_DIFF:
		return compare_recordings(options);
	case COMMAND_DOC:
		return show_docs(arena, options);
	case COMMAND_DOCTOR:
		return options->question.measure ? doctor_measure(arena, options) : doctor(options);
	case COMMAND_HELP:
		print_help(args->n ? command_find(args->v[0]) : &script_command);
		break;
	}
	return EXIT_SUCCESS;
}

/* Wrappers look for the language's version after the word "version". */
static void print_version(enum guise guise)
{
	if (guise == AS_SONDE)
		printf("sonde %s, for the language of SystemTap %s\n", PACKAGE_VERSION,
		       SYSTEMTAP_VERSION);
	else
		printf("Sonde %s (version %s/%s, in place of SystemTap)\n",
		       guise == AS_STAP ? "translator/driver" : "module loader/runner",
		       SYSTEMTAP_VERSION, PACKAGE_VERSION);
}

static int run_options(struct arena *arena, const struct options *options)
{
	struct failure why;

	if (apply_settings(arena, options, &why) ||
	    (options->habits.cleans_cache && cache_trim(&why))) {
		failure_report(&why);
		return EXIT_FAILURE;
	}
	if (options->habits.cleans_cache)
		return EXIT_SUCCESS;
	if (options->is_example && !options->script)
		return list_examples(arena);
	if (options->flight.detaches || options->flight.action)
		return run_flight(arena, options, run_command);
	return options->remotes.n ? run_remotely(arena, options, run_command) :
				    run_command(arena, options);
}

static int run(int argc, char **argv)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct options options;
	struct failure why;
	int result = options_parse(&arena, argc, argv, &options, &why);

	choose_colors(&options);
	if (result) {
		failure_report(&why);
		return EXIT_USAGE;
	}
	if (options.help) {
		if (options.habits.guise == AS_STAPRUN)
			print_staprun_help();
		else
			print_help(options.command);
		return 0;
	}
	if (options.version) {
		print_version(options.habits.guise);
		return 0;
	}
	vec_each(warning, &options.warnings)
		log_warning("%s", warning);
	if (options.language_server)
		return launch_language_server(&options, argv);
	return run_options(&arena, &options);
}

int main(int argc, char **argv)
{
	struct failure why;
	int status;

	reserve_standard_descriptors();
	status = run(argc, argv);
	if (!fflush(stdout) && !ferror(stdout))
		return status;
	failure_set_errno(&why, "cannot write the output");
	failure_report(&why);
	return status ?: 1;
}
