// SPDX-License-Identifier: GPL-2.0
#include "cli/lsp/launch.h"

#include <unistd.h>

#include "lib/paths.h"

int launch_language_server(const struct options *options, char **argv)
{
	autofree char *program = xasprintf("%s/sonde-lsp", helper_folder());
	struct failure why;

	if (options->command != &script_command || options->script || options->code ||
	    options->listing || options->remotes.n) {
		failure_set(&why, "--language-server takes no script, command or --remote");
		failure_set_remedy(&why, "an editor starts it, and sends it the scripts");
		failure_report(&why);
		return EXIT_USAGE;
	}
	execv(program, argv);
	failure_set_errno(&why, "cannot run %s", program);
	failure_set_remedy(&why, "install Sonde again");
	failure_report(&why);
	return EXIT_FAILURE;
}
