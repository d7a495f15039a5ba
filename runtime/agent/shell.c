// SPDX-License-Identifier: GPL-2.0
#include "runtime/agent/shell.h"

#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/subprocess.h"
#include "runtime/abi/record.h"

/* Takes the last one's place. */
static void reap(struct shells *shells, struct shell *shell)
{
	subprocess_wait(shell->pid);
	close_fd(&shell->pidfd);
	*shell = shells->running[--shells->count];
}

/* Reaps all that have ended, until at most so many are left. False if the console is gone. */
static bool wait_until(struct shells *shells, unsigned int most, int stream_fd)
{
	do {
		struct pollfd polls[1 + MAX_SHELLS] = { { stream_fd, POLLRDHUP, 0 } };

		for (unsigned int i = 0; i < shells->count; i++)
			polls[1 + i] = (struct pollfd){ shells->running[i].pidfd, POLLIN, 0 };
		poll(polls, 1 + shells->count, shells->count > most ? -1 : 0);
		if (polls[0].revents)
			return false;
		for (unsigned int i = shells->count; i--;)
			if (polls[1 + i].revents)
				reap(shells, &shells->running[i]);
	} while (shells->count > most);
	return true;
}

static void cut_short(struct shells *shells, struct shell *shell)
{
	kill(-shell->pid, SIGKILL);
	reap(shells, shell);
}

static int start(struct shells *shells, const char *text, struct failure *why)
{
	const struct command command = {
		.argv = (const char *[]){ "sh", "-c", text, NULL },
		.fds = { -1, STDOUT_FILENO, STDERR_FILENO },
		.n_fds = 3,
		.own_group = true,
	};
	struct shell *shell = &shells->running[shells->count];

	shell->pid = subprocess_start(&command, why);
	if (shell->pid < 0)
		return -1;
	shells->count++;
	shell->pidfd = (int)syscall(SYS_pidfd_open, shell->pid, 0);
	if (shell->pidfd >= 0)
		return 0;
	failure_set_errno(why, "cannot watch the command of system()");
	cut_short(shells, shell);
	return -1;
}

int shells_start(struct shells *shells, const char *records, size_t size, int stream_fd,
		 struct failure *why)
{
	for (const char *next = records; next < records + size;) {
		const struct sonde_command_record *record = (const void *)next;

		next += record->header.size;
		if (record->header.type == SONDE_RECORD_COMMAND &&
		    wait_until(shells, MAX_SHELLS - 1, stream_fd) &&
		    start(shells, record->command, why))
			return -1;
	}
	return 0;
}

void shells_finish(struct shells *shells, int stream_fd)
{
	wait_until(shells, 0, stream_fd);
	while (shells->count)
		cut_short(shells, shells->running);
}
