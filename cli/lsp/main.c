// SPDX-License-Identifier: GPL-2.0
/* sonde-lsp: what `sonde --language-server` becomes. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "cli/lsp/server.h"

/* Moves the editor's streams aside, where no stray read or print can break a message. */
static int take_streams(struct transport *transport, struct failure *why)
{
	autoclose int null = open("/dev/null", O_RDONLY);

	transport->in = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	transport->out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (null < 0 || transport->in < 0 || transport->out < 0 || dup2(null, STDIN_FILENO) < 0 ||
	    dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return fail_errno(why, "cannot take over stdin and stdout");
	return 0;
}

/* The job goes no further than pass 2, so nothing is built or run. */
static int prepare_job(struct arena *arena, int argc, char **argv, struct job *job,
		       struct failure *why)
{
	struct options *options = arena_new(arena, struct options);

	if (options_parse(arena, argc, argv, options, why))
		return -1;
	options->last_pass = PASS_ELABORATE;
	return job_init(job, arena, options, why) ?: job_choose_backend(job, why);
}

int main(int argc, char **argv)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct transport transport __cleanup(transport_deinit) = {};
	struct failure why;
	struct job job;

	/* An editor may pass on an ignored SIGCHLD, which would lose the workers' statuses. */
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	if (take_streams(&transport, &why) || prepare_job(&arena, argc, argv, &job, &why)) {
		failure_report(&why);
		return EXIT_FAILURE;
	}
	return serve_editor(&job, &transport);
}
