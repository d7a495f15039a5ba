// SPDX-License-Identifier: GPL-2.0
#include "lib/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/file.h"

#define MAX_OUTPUT ((size_t)64 << 20)

/* Moves every source out of the way first, since one may sit where another is to go. */
static int place_descriptors(const struct command *command)
{
	int moved[SUBPROCESS_MAX_FDS], count = command->n_fds;

	for (int i = 0; i < count; i++) {
		int fd = command->fds[i];

		if (fd < 0)
			fd = open("/dev/null", O_RDWR | O_CLOEXEC);
		moved[i] = fcntl(fd, F_DUPFD_CLOEXEC, SUBPROCESS_MAX_FDS);
	}
	for (int i = 0; i < count; i++)
		if (dup2(moved[i], i) < 0)
			return -1;
	return 0;
}

/* Returns only on failure. */
static void become(const struct command *command, pid_t parent)
{
	sigset_t none;

	if (!command->outlives_us && (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent))
		return;
	if (command->own_group)
		setpgid(0, 0);
	signal(SIGPIPE, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	for (const char *const *setting = command->env; setting && *setting; setting++) {
		if (strchr(*setting, '='))
			putenv((char *)*setting);
		else
			unsetenv(*setting);
	}
	if (place_descriptors(command) || (command->folder && chdir(command->folder)))
		return;
	execvp(command->argv[0], (char *const *)command->argv);
}

pid_t subprocess_start(const struct command *command, struct failure *why)
{
	pid_t parent = getpid(), pid;
	int report[2], error;

	if (pipe2(report, O_CLOEXEC))
		return fail_errno(why, "cannot run %s", command->argv[0]);
	pid = fork();
	error = errno;
	if (!pid) {
		int fd = fcntl(report[1], F_DUPFD_CLOEXEC, SUBPROCESS_MAX_FDS);

		become(command, parent);
		error = errno;
		write_all(fd, &error, sizeof(error));
		_exit(127);
	}
	close(report[1]);
	if (pid > 0 && TEMP_FAILURE_RETRY(read(report[0], &error, sizeof(error))) > 0) {
		subprocess_wait(pid);
		pid = -1;
	}
	close(report[0]);
	errno = error;
	return pid < 0 ? fail_errno(why, "cannot run %s", command->argv[0]) : pid;
}

int subprocess_wait(pid_t pid)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return 127;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int subprocess_run(const struct command *command, struct strbuf *output, struct failure *why)
{
	struct command captured = *command;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return fail_errno(why, "cannot run %s", command->argv[0]);
	captured.fds[0] = command->n_fds ? command->fds[0] : -1;
	captured.fds[1] = captured.fds[2] = ends[1];
	captured.n_fds = MAX(captured.n_fds, 3);
	pid = subprocess_start(&captured, why);
	close_fd(&ends[1]);
	if (pid > 0)
		read_all(ends[0], output, MAX_OUTPUT);
	close_fd(&ends[0]);
	return pid < 0 ? -1 : subprocess_wait(pid);
}

static bool is_program(const char *path)
{
	return !access(path, X_OK) && !is_folder(path);
}

const char *find_program(struct arena *arena, const char *name)
{
	const char *folders = getenv("PATH") ?: USUAL_PATH;

	if (strchr(name, '/'))
		return is_program(name) ? name : NULL;
	for (;; folders++) {
		int len = (int)strcspn(folders, ":");
		char *path = arena_printf(arena, "%.*s/%s", len ?: 1, len ? folders : ".", name);

		if (is_program(path))
			return path;
		folders += len;
		if (!*folders)
			return NULL;
	}
}
