// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands/builtin.h"
#include "cli/doc.h"
#include "cli/doctor.h"
#include "cli/script.h"
#include "config.h"
#include "lib/log.h"

/* After those of -I: $SONDE_TAPSET_PATH, which is like PATH, and then the user's own folder. */
static void add_tapset_folders(struct arena *arena, struct strings *folders)
{
	char *path = arena_strdup(arena, getenv("SONDE_TAPSET_PATH") ?: "");
	const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME"), *folder;

	while ((folder = strsep(&path, ":")))
		if (*folder)
			vec_push(arena, folders, folder);
	if (config && *config)
		vec_push(arena, folders, arena_printf(arena, "%s/sonde/tapset", config));
	else if (home && *home)
		vec_push(arena, folders, arena_printf(arena, "%s/.config/sonde/tapset", home));
}

static bool is_module(const char *path)
{
	return path && (ends_with(path, ".ko") || ends_with(path, ".so"));
}

/* Keeps our own files from taking the place of a closed stdout. Writing to it still fails. */
static void reserve_standard_descriptors(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY);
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
		print_help();
		return 0;
	}
	if (options.version) {
		printf("sonde %s, for the language of SystemTap %s\n", PACKAGE_VERSION,
		       SYSTEMTAP_VERSION);
		return 0;
	}
	vec_each(warning, &options.warnings)
		log_warning("%s", warning);
	if (options.command == COMMAND_DOCTOR)
		return options.question.measure ? doctor_measure(&arena, &options) :
						  doctor(&options);
	if (is_module(options.script))
		return run_module(&arena, &options);
	add_tapset_folders(&arena, &options.translate.tapset_folders);
	if (options.command == COMMAND_DOC)
		return show_docs(&arena, &options);
	if (options.builtin)
		return builtin_run(&arena, &options);
	return run_script(&arena, &options);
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
