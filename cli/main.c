// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands/builtin.h"
#include "cli/commands/doc.h"
#include "cli/commands/report.h"
#include "cli/doctor/doctor.h"
#include "cli/run/flight.h"
#include "cli/run/remote.h"
#include "cli/run/script.h"
#include "config.h"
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

static int run(int argc, char **argv)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct options options;
	struct failure why;

	if (options_parse(&arena, argc, argv, &options, &why)) {
		failure_report(&why);
		return EXIT_USAGE;
	}
	if (options.help) {
		print_help(options.command);
		return 0;
	}
	if (options.version) {
		printf("sonde %s, for the language of SystemTap %s\n", PACKAGE_VERSION,
		       SYSTEMTAP_VERSION);
		return 0;
	}
	vec_each(warning, &options.warnings)
		log_warning("%s", warning);
	if (options.flight.detaches || options.flight.action)
		return run_flight(&arena, &options, run_command);
	return options.remotes.n ? run_remotely(&arena, &options, run_command) :
				   run_command(&arena, &options);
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
