// SPDX-License-Identifier: GPL-2.0
#include "machine/guest/init/command.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/vec.h"
#include "machine/guest/init/system.h"
#include "machine/guest/guest.h"
#include "machine/guest/protocol.h"
#include "machine/link/relay.h"

static int open_streams(const struct start *start, int ours[GUEST_FDS], int theirs[GUEST_FDS])
{
	for (int i = 0; i < GUEST_FDS; i++) {
		if (i == STDERR_FILENO && start->one_output)
			theirs[i] = fcntl(theirs[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0);
		else if (start->streams & 1U << i)
			relay_open_stream(i, &ours[i], &theirs[i]);
		else if (i != TWO_WAY_STREAM)
			theirs[i] = open("/dev/null", O_RDWR | O_CLOEXEC);
		else
			continue;
		if (theirs[i] < 0)
			return -1;
	}
	return 0;
}

/* The command runs as root, whoever asked for it, so it gets root's programs too. */
static void extend_path(struct arena *arena)
{
	const char *path = getenv("PATH") ?: "/usr/bin:/bin";

	if (!strstr(arena_printf(arena, ":%s:", path), ":/usr/sbin:"))
		setenv("PATH", arena_printf(arena, "%s:/usr/sbin:/sbin", path), 1);
}

static __noreturn void become(const struct start *start, const char *text, const char *end,
			      const int fds[GUEST_FDS])
{
	const char *folder = text;
	struct strings words = {};
	struct arena arena = {};
	sigset_t none;

	setsid();
	/* Init's own descriptors fill the places up to 3, so none of these is overwritten. */
	for (int i = 0; i < GUEST_FDS; i++)
		dup2(fds[i], i);
	while ((text += strlen(text) + 1) < end) {
		vec_push(&arena, &words, text);
		if (words.n == start->argc)
			vec_push(&arena, &words, NULL);
	}
	vec_push(&arena, &words, NULL);
	environ = (char **)words.v + start->argc + 1;
	extend_path(&arena);
	umask(start->umask);
	signal(SIGPIPE, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	system_refresh();
	if (chdir(folder)) {
		fprintf(stderr, "sonde: error: cannot enter %s in the guest: %m\n", folder);
		_exit(GUEST_FAILED);
	}
	execvp(words.v[0], (char *const *)words.v);
	fprintf(stderr, "sonde: error: cannot run %s in the guest: %m\n", words.v[0]);
	_exit(127);
}

pid_t command_start(const char *request, size_t size, int fds[GUEST_FDS])
{
	int theirs[GUEST_FDS];
	struct start start;
	pid_t pid;

	memcpy(&start, request, sizeof(start));
	for (int i = 0; i < GUEST_FDS; i++)
		fds[i] = theirs[i] = -1;
	pid = open_streams(&start, fds, theirs) ?: fork();
	if (!pid)
		become(&start, request + sizeof(start), request + size, theirs);
	for (int i = 0; i < GUEST_FDS; i++) {
		close_fd(&theirs[i]);
		if (pid < 0)
			close_fd(&fds[i]);
	}
	return pid;
}
