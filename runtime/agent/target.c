// SPDX-License-Identifier: GPL-2.0
#include "runtime/agent/target.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include "lib/file.h"
#include "lib/subprocess.h"
#include "runtime/abi/agent.h"

/* How long a command has to end by itself, as it may after Ctrl-C, and then to obey SIGTERM. */
#define GRACE_MS 250

static int watch(struct target *target, pid_t pid, struct failure *why)
{
	target->pid = pid;
	target->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	if (target->pidfd >= 0)
		return 0;
	if (errno == ESRCH)
		return fail(why, "there is no process %d", pid);
	if (errno != EINVAL && errno != ENOENT)
		return fail_errno(why, "cannot watch process %d", pid);
	failure_set(why, "%d is not the id of a process", pid);
	return remedy(why, "for a thread, give the Tgid from /proc/%d/status", pid);
}

int target_attach(struct target *target, pid_t pid, bool ends_run, struct failure *why)
{
	int result = watch(target, pid, why);

	if (!ends_run)
		close_fd(&target->pidfd);
	return result;
}

int target_attach_other(struct target *target, pid_t pid, struct failure *why)
{
	struct target other = NO_TARGET;

	if (target->n_others == ARRAY_SIZE(target->others))
		return fail(why, "there are too many targets");
	if (target_attach(&other, pid, target->pidfd >= 0, why))
		return -1;
	if (other.pidfd >= 0)
		target->others[target->n_others++] = other.pidfd;
	return 0;
}

bool target_await_next(struct target *target)
{
	if (!target->n_others)
		return false;
	close(target->pidfd);
	target->pidfd = target->others[--target->n_others];
	return true;
}

/* wordexp() takes these for plain words, though they mean something to a shell. */
static bool needs_shell(const char *first)
{
	static const char *const words[] = { "!", ".", ":", "eval", "exec", "exit" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (streq(first, words[i]))
			return true;
	return first[strcspn(first, "=/")] == '=';
}

/* Returns the words to execute: the command's own if it is a simple one, else a shell's. */
static char **split(const char *command, struct failure *why)
{
	static char *shell[] = { "/bin/sh", "-c", NULL, NULL };
	static wordexp_t words;
	int error = wordexp(command, &words, WRDE_NOCMD | WRDE_UNDEF);

	if (!error && !words.we_wordc) {
		failure_set(why, "the command of -c is empty");
		return NULL;
	}
	if (!error && !needs_shell(words.we_wordv[0]))
		return words.we_wordv;
	shell[2] = (char *)command;
	return shell;
}

static const char *locate(const char *name, struct failure *why)
{
	static struct arena arena;
	const char *path = find_program(&arena, name);

	if (path)
		return path;
	if (!strchr(name, '/')) {
		failure_set(why, "cannot run '%s': command not found", name);
		if (file_exists(name))
			failure_set_remedy(why, "for the file in this folder, write ./%s", name);
	} else {
		if (!access(name, X_OK))
			errno = EISDIR;
		failure_set_errno(why, "cannot run '%s'", name);
	}
	return NULL;
}

/* glibc will not touch the two signals that it keeps for itself, though its spawn ignores them. */
static void reset_signals(void)
{
	/* All zeros means SIG_DFL in the kernel's form of this too. */
	static const struct sigaction usual;
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		syscall(SYS_rt_sigaction, number, &usual, NULL, sizeof(uint64_t));
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/*
 * The child's side. It sends one byte when it is ready, and a struct failure when it gives up. All
 * work is done before the wait, so that probes see as little as can be of anything but the command.
 */
static __noreturn void become_command(const char *command, const struct jit_launch *jit, int leash)
{
	struct failure why;
	char **argv, byte = 0;
	const char *path;

	close(SONDE_AGENT_FD);
	reset_signals();
	/* Yama lets only ancestors attach, and the tracer of the user runtime is a sibling. */
	prctl(PR_SET_PTRACER, getppid());
	argv = split(command, &why);
	path = argv ? locate(argv[0], &why) : NULL;
	if (path) {
		argv = jit_launch_apply(jit, path, argv);
		if (send_all(leash, &byte, 1) || recv(leash, &byte, 1, 0) != 1)
			_exit(0);
		execvp(path, argv);
		failure_set_errno(&why, "cannot run '%s'", argv[0]);
		if (errno == ENOENT)
			failure_set_remedy(&why, "the interpreter that the file names is missing");
	}
	send_all(leash, &why, sizeof(why));
	_exit(127);
}

static bool gave_up(const struct target *target, int flags, struct failure *why)
{
	return recv(target->leash, why, sizeof(*why), flags) == sizeof(*why);
}

int target_fork(struct target *target, const char *command, struct failure *why)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail_errno(why, "cannot start the command");
	pid = fork();
	if (!pid) {
		close(ends[0]);
		become_command(command, &target->jit, ends[1]);
	}
	close_fd(&ends[1]);
	target->leash = ends[0];
	if (pid < 0)
		return fail_errno(why, "cannot start the command");
	jit_launch_follow(&target->jit, pid);
	return watch(target, pid, why) || gave_up(target, 0, why) ? -1 : 0;
}

void target_release(struct target *target)
{
	if (target->leash >= 0 && !target->released)
		send_all(target->leash, "", 1);
	target->released = true;
}

int target_reap(struct target *target, struct failure *why)
{
	int status = 0;

	close_fd(&target->pidfd);
	waitpid(target->pid, &status, 0);
	return gave_up(target, MSG_DONTWAIT, why) ? -1 : status;
}

static bool ends_soon(const struct target *target)
{
	return poll(&(struct pollfd){ .fd = target->pidfd, .events = POLLIN }, 1, GRACE_MS) > 0;
}

/* Never with SIGKILL: a command that takes its time may be saving its data. */
static void end_command(const struct target *target)
{
	if (!target->released || !ends_soon(target))
		kill(target->pid, SIGTERM);
	if (ends_soon(target))
		waitpid(target->pid, NULL, 0);
}

void target_deinit(struct target *target)
{
	if (target->pidfd >= 0 && target->leash >= 0)
		end_command(target);
	close_fd(&target->leash);
	close_fd(&target->pidfd);
}
