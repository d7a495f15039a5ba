// SPDX-License-Identifier: GPL-2.0
/* sonde-guest: the guests of --vm, for any command. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "machine/guest/guest.h"
#include "machine/guest/proxy.h"

static const char usage[] =
	"usage: sonde-guest run KERNEL COMMAND [ARGUMENT...]  run a command as root in a guest\n"
	"       sonde-guest serve KERNEL                      keep a guest in $SONDE_GUESTS\n"
	"       sonde-guest find KERNEL [WHAT]                print a kernel's release, build,\n"
	"                                                     image, modules or config\n"
	"KERNEL is default, a version such as 6.12 or 6.12-rt, a release or a kernel build folder.\n";

/* A signal from the terminal has reached the proxy by itself. */
static int wait_passing_signals(pid_t child, const sigset_t *signals)
{
	siginfo_t info;
	int status;

	while (!waitpid(child, &status, WNOHANG)) {
		int number = sigwaitinfo(signals, &info);

		if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL)
			kill(child, number);
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static int run(const struct kernel *kernel, char **argv, const int fds[GUEST_FDS],
	       struct failure *why)
{
	sigset_t signals = proxy_signals();
	pid_t child;

	signal(SIGCHLD, SIG_DFL);
	child = guest_start(kernel, (const char *const *)argv, fds, why);
	if (child < 0)
		return -1;
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	/* Our copies would hide the end of a stream. */
	close(fds[STDIN_FILENO]);
	close(fds[STDOUT_FILENO]);
	return wait_passing_signals(child, &signals);
}

static int serve(const struct kernel *kernel, struct failure *why)
{
	const char *folder = getenv("SONDE_GUESTS");

	if (folder && *folder)
		return guest_serve(kernel, folder, why);
	failure_set(why, "there is no folder to serve the guest in");
	return remedy(why, "name one in SONDE_GUESTS");
}

static int show(const struct kernel *kernel, const char *what, struct failure *why)
{
	const char *facts[][2] = {
		{ "release", kernel->release }, { "build", kernel->build },
		{ "image", kernel->image },	{ "modules", kernel->modules },
		{ "config", kernel->config },
	};

	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		if (streq(facts[i][0], what) && facts[i][1])
			return puts(facts[i][1]) < 0;
	return fail(why, "kernel %s has no '%s'", kernel->release, what);
}

static bool is_well_formed(int argc, char **argv)
{
	if (argc < 3)
		return false;
	return (streq(argv[1], "run") && argc > 3) || (streq(argv[1], "serve") && argc == 3) ||
	       (streq(argv[1], "find") && argc <= 4);
}

int main(int argc, char **argv)
{
	struct arena arena __cleanup(arena_deinit) = {};
	int fds[GUEST_FDS] = { -1, -1, -1, -1 }, status;
	struct kernel kernel;
	struct failure why;

	if (!is_well_formed(argc, argv)) {
		fputs(usage, stderr);
		return 2;
	}
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		fds[fd] = fcntl(fd, F_GETFD) < 0 ? -1 : fd;
	if (guest_kernel_find(&arena, cpu_native(), argv[2], &kernel, &why))
		status = -1;
	else if (streq(argv[1], "run"))
		status = run(&kernel, argv + 3, fds, &why);
	else if (streq(argv[1], "serve"))
		status = serve(&kernel, &why);
	else
		status = show(&kernel, argv[3] ?: "release", &why);
	if (status >= 0)
		return status;
	failure_report(&why);
	return GUEST_FAILED;
}
