// SPDX-License-Identifier: GPL-2.0
#include "cli/lsp/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/subprocess.h"

/* Enough for the first use of a kernel's DWARF, which is then indexed. */
#define TIME_LIMIT_SECONDS 120
#define READ_SIZE 65536

static void limit_life(pid_t server)
{
	sigset_t none;

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != server)
		_exit(EXIT_FAILURE);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGALRM, SIG_DFL);
	alarm(TIME_LIMIT_SECONDS);
}

pid_t worker_start(struct worker *worker, struct failure *why)
{
	autoclose int reader = -1, writer = -1;
	pid_t server = getpid(), pid;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return fail_errno(why, "cannot make a pipe");
	reader = ends[0];
	writer = ends[1];
	pid = fork();
	if (pid < 0)
		return fail_errno(why, "cannot start a process");
	if (!pid)
		limit_life(server);
	*worker = (struct worker){ .pid = pid, .fd = take_fd(pid ? &reader : &writer) };
	return pid;
}

void worker_deliver(struct worker *worker, json_t *message)
{
	message_print(message, &worker->message);
	_exit(write_all(worker->fd, worker->message.data, worker->message.len) ? EXIT_FAILURE : 0);
}

static int reap(struct worker *worker)
{
	int status = subprocess_wait(worker->pid);

	close_fd(&worker->fd);
	worker->pid = 0;
	return status;
}

int worker_read(struct worker *worker, struct failure *why)
{
	struct strbuf *message = &worker->message;
	ssize_t count = read(worker->fd, strbuf_reserve(message, READ_SIZE), READ_SIZE);
	int status;

	strbuf_set_len(message, message->len + MAX(count, 0));
	if (count > 0 || (count < 0 && errno == EINTR))
		return 0;
	status = reap(worker);
	if (status == 128 + SIGALRM)
		return fail(why, "the analysis was given up after %d seconds", TIME_LIMIT_SECONDS);
	if (status || !message->len)
		return fail(why, "the analysis ended with status %d", status);
	return 1;
}

void worker_stop(struct worker *worker)
{
	if (worker->pid) {
		kill(worker->pid, SIGKILL);
		reap(worker);
	}
	strbuf_deinit(&worker->message);
	*worker = (struct worker){};
}
