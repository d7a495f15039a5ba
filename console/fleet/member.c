// SPDX-License-Identifier: GPL-2.0
#include "console/fleet/member.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "console/rows/facts.h"
#include "lib/file.h"
#include "lib/subprocess.h"

#define PIPE_SIZE (64 << 10)
#define LARGE_BLOCK (64 << 10)
#define GATE_FD 3
#define ROWS_FD 4

void member_init(struct member *member, u32 index, const char *name)
{
	*member = (struct member){ index, name, .fds = { -1, -1, -1, -1 } };
	member->out.label = member->err.label = name;
}

void member_deinit(struct member *member)
{
	vec_each(recording, &member->recordings)
		recording_close(recording);
	strbuf_deinit(&member->out.line);
	strbuf_deinit(&member->err.line);
	strbuf_deinit(&member->said);
	arena_deinit(&member->arena);
}

/*
 * Only the fleet hears a Ctrl-C, and passes it on: ssh, which inherits this, must stay for the
 * results.
 */
static void become_member(const int theirs[N_MEMBER_FDS], pid_t parent, bool keeps_stdin)
{
	int moved[N_MEMBER_FDS];
	sigset_t none;

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(EXIT_FAILURE);
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/* There may be hundreds, so each gives back what it has needed only for a moment. */
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
	if (!keeps_stdin)
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	for (int i = 0; i < N_MEMBER_FDS; i++)
		moved[i] = fcntl(theirs[i], F_DUPFD_CLOEXEC, ROWS_FD + 1);
	dup2(moved[MEMBER_STDOUT], STDOUT_FILENO);
	dup2(moved[MEMBER_STDERR], STDERR_FILENO);
	dup3(moved[MEMBER_GATE], GATE_FD, O_CLOEXEC);
	dup3(moved[MEMBER_ROWS], ROWS_FD, O_CLOEXEC);
	close_range(ROWS_FD + 1, ~0U, 0);
}

static int open_ends(enum member_fd which, int *ours, int *theirs)
{
	int ends[2];

	if (which == MEMBER_GATE ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) :
				   pipe2(ends, O_CLOEXEC))
		return -1;
	*ours = ends[0];
	*theirs = ends[1];
	return which == MEMBER_ROWS ? 0 : fcntl(*ours, F_SETFL, O_NONBLOCK);
}

int member_start(struct member *member, member_fn *run, void *context, bool is_alone,
		 bool keeps_stdin, struct failure *why)
{
	int theirs[N_MEMBER_FDS] = { -1, -1, -1, -1 };
	pid_t parent = getpid(), pid = 0;

	for (int i = 0; i < N_MEMBER_FDS && !pid; i++)
		pid = open_ends(i, &member->fds[i], &theirs[i]);
	pid = pid ?: fork();
	if (!pid) {
		become_member(theirs, parent, keeps_stdin);
		exit(run(context, member->index,
			 &(struct gate){ GATE_FD, ROWS_FD, .is_alone = is_alone }));
	}
	for (int i = 0; i < N_MEMBER_FDS; i++) {
		close_fd(&theirs[i]);
		if (pid < 0)
			close_fd(&member->fds[i]);
	}
	if (pid < 0)
		return fail_errno(why, "cannot start its console");
	member->pid = pid;
	member->stage = MEMBER_PREPARING;
	member->began_ns = monotonic_ns();
	member->stream = fdopen(member->fds[MEMBER_ROWS], "r");
	setvbuf(member->stream, NULL, _IONBF, 0);
	return 0;
}

void member_tell(const struct member *member, enum gate_word word)
{
	send_all(member->fds[MEMBER_GATE], &(char){ word }, 1);
}

void member_cut_off(struct member *member, const char *format, ...)
{
	va_list args;

	if (member->stage >= MEMBER_EXITED || member->has_failed)
		return;
	va_start(args, format);
	strbuf_adds(&member->said, "sonde: error: ");
	strbuf_vaddf(&member->said, format, args);
	strbuf_addc(&member->said, '\n');
	va_end(args);
	member->has_failed = true;
	if (member->pid)
		kill(member->pid, SIGKILL);
	else
		member->stage = MEMBER_EXITED;
}

static void reap(struct member *member)
{
	int status = subprocess_wait(member->pid);

	if (status > 128 && !member->has_failed)
		strbuf_addf(&member->said,
			    "sonde: error: its console was killed by signal %d (%s)\n",
			    status - 128, strsignal(status - 128));
	member->has_failed |= status != 0;
	member->stage = MEMBER_EXITED;
	member->may_have_rows = true;
	close_fd(&member->fds[MEMBER_GATE]);
}

void member_read_gate(struct member *member)
{
	ssize_t got;
	char word;

	if (member->fds[MEMBER_GATE] < 0)
		return;
	while ((got = read(member->fds[MEMBER_GATE], &word, 1)) > 0) {
		member->stage = word == GATE_READY ? MEMBER_READY : MEMBER_ARMED;
		member->has_started |= word == GATE_ARMED;
	}
	if (!got || errno != EAGAIN)
		reap(member);
}

void member_read_text(struct member *member, enum member_fd which, struct strbuf *text)
{
	ssize_t got = read(member->fds[which], strbuf_reserve(text, PIPE_SIZE), PIPE_SIZE);

	strbuf_set_len(text, text->len + MAX(got, 0));
	if (!got || member->stage >= MEMBER_EXITED)
		close_fd(&member->fds[which]);
}

static void end_stream(struct member *member)
{
	fclose(member->stream);
	member->stream = NULL;
	member->fds[MEMBER_ROWS] = -1;
}

/* Returns whether there is a recording to go on with. */
static bool open_recording(struct member *member)
{
	struct pollfd rows = { member->fds[MEMBER_ROWS], .events = POLLIN };
	struct failure ignored;

	if (member->recording && !member->recording->is_over)
		return true;
	if (poll(&rows, 1, 0) <= 0)
		return false;
	member->recording = arena_new(&member->arena, struct recording);
	vec_push(&member->arena, &member->recordings, member->recording);
	if (!recording_open(member->recording, member->name, member->stream, &ignored))
		return true;
	end_stream(member);
	return false;
}

/* Returns false for a row that is to be passed on. */
static bool keep_row(struct member *member, const struct row *row)
{
	if (row->type->kind == ROW_SETTINGS) {
		member->settings = row_copy(&member->arena, row);
	} else if (row_is_fact(row, &run_fact)) {
		member->run = row_copy(&member->arena, row);
	} else if (row_is_fact(row, &end_fact)) {
		member->has_started |= row_number(row, "has_started") != 0;
		member->is_whole = row_number(row, "is_whole");
	} else {
		/* No machine gets to say which files are made here. */
		return row_is_fact(row, &switch_file_fact);
	}
	return true;
}

bool member_read_row(struct member *member)
{
	struct failure why;
	struct row row;

	while (!member->next.type && member->may_have_rows) {
		int result = member->stream && open_recording(member) ?
				     recording_next(member->recording, &row, &why) :
				     0;

		if (result > 0 && !keep_row(member, &row))
			member->next = row;
		if (result < 0) {
			member_cut_off(member, "%s", why.cause);
			member->is_whole = false;
			end_stream(member);
		}
		if (result <= 0)
			member->may_have_rows =
				member->stream &&
				poll(&(struct pollfd){ member->fds[MEMBER_ROWS], .events = POLLIN },
				     1, 0) > 0;
	}
	return member->next.type;
}

bool member_is_congested(const struct member *member)
{
	int waiting = 0;

	ioctl(member->fds[MEMBER_ROWS], FIONREAD, &waiting);
	return waiting > PIPE_SIZE / 2;
}
