// SPDX-License-Identifier: GPL-2.0
/*
 * The members go through three steps together: each connects and builds the script, then all arm
 * it, and then all let their commands and clocks go. One that lags far behind the rest is cut off.
 */
#include "console/fleet/fleet.h"

#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "console/fleet/junction.h"
#include "lib/log.h"

#define SECOND 1000000000ULL
/* So many prepare at once, which bounds their memory. One that takes long no longer counts. */
#define PREPARING_AT_ONCE 32
#define USUAL_PREPARATION_NS (10 * SECOND)
/* timeout(1) and sudo can deliver one request twice. */
#define ECHO_NS (SECOND / 5)
#define TICK_MS 250
#define SIGNALS UINT64_MAX /* in place of a member's descriptor */

enum step {
	STEP_PREPARE,
	STEP_ARM,
	STEP_RUN,
	STEP_END,
};

struct fleet {
	const struct fleet_options *options;
	struct members members;
	struct junction junction;
	int epoll, signals;
	enum step step;
	u64 began_ns, run_ns, interrupted_ns;
	u64 progress_ns; /* when a member last took the present step, or had news at the end; or 0
			  */
	u32 n_done;	 /* with that step */
	u64 shown_ns;
	bool shows_progress;
};

static void start_member(struct fleet *fleet, struct member *member)
{
	const struct fleet_options *options = fleet->options;
	bool is_alone = fleet->members.n == 1;
	struct failure why;

	if (member_start(member, options->run_member, options->context, is_alone,
			 is_alone || (options->reads_keys && !member->index), &why)) {
		member_cut_off(member, "%s", why.cause);
		return;
	}
	for (u64 i = 0; i < N_MEMBER_FDS; i++)
		epoll_ctl(fleet->epoll, EPOLL_CTL_ADD, member->fds[i],
			  &(struct epoll_event){ EPOLLIN | (i == MEMBER_ROWS ? EPOLLET : 0),
						 { .u64 = member->index * N_MEMBER_FDS + i } });
}

static void start_more(struct fleet *fleet)
{
	u64 now = monotonic_ns();
	u32 n_preparing = 0;

	vec_each_ref(member, &fleet->members) {
		if (member->stage == MEMBER_WAITING && n_preparing < PREPARING_AT_ONCE)
			start_member(fleet, member);
		n_preparing += member->stage == MEMBER_PREPARING &&
			       member->began_ns + USUAL_PREPARATION_NS > now;
	}
}

/* Until a member has started, its stderr has only what its console says. */
static void read_text(struct fleet *fleet, struct member *member, enum member_fd which)
{
	bool is_said = which == MEMBER_STDERR && !member->has_started;
	STRBUF(text);

	if (member->fds[which] < 0)
		return;
	member_read_text(member, which, is_said ? &member->said : &text);
	if (!is_said)
		junction_show_output(&fleet->junction, member, which, &text);
}

static void read_member(struct fleet *fleet, struct member *member, enum member_fd which)
{
	if (which == MEMBER_GATE)
		member_read_gate(member);
	member->may_have_rows |= which == MEMBER_ROWS;
	if (which == MEMBER_STDOUT || member->stage == MEMBER_EXITED)
		read_text(fleet, member, MEMBER_STDOUT);
	if (which == MEMBER_STDERR || member->stage == MEMBER_EXITED)
		read_text(fleet, member, MEMBER_STDERR);
	if (fleet->step == STEP_END)
		fleet->progress_ns = monotonic_ns();
}

static void take_step(struct fleet *fleet, enum step step)
{
	if (fleet->shows_progress)
		fputs("\r\033[K", stderr);
	fleet->shows_progress = false;
	fleet->step = step;
	fleet->n_done = 0;
	fleet->progress_ns = step == STEP_END ? monotonic_ns() : 0;
}

static void stop_all(struct fleet *fleet)
{
	vec_each_ref(member, &fleet->members)
		if (fleet->step == STEP_PREPARE)
			member_cut_off(member, "stopped before the run began");
		else
			member_tell(member, GATE_STOP);
	if (fleet->step < STEP_RUN)
		junction_start(&fleet->junction);
	take_step(fleet, STEP_END);
}

static void read_signal(struct fleet *fleet)
{
	struct signalfd_siginfo info;

	if (read(fleet->signals, &info, sizeof(info)) < 0)
		return;
	if (!fleet->interrupted_ns) {
		fleet->interrupted_ns = monotonic_ns();
		stop_all(fleet);
	} else if (monotonic_ns() - fleet->interrupted_ns > ECHO_NS) {
		vec_each_ref(member, &fleet->members)
			member_cut_off(member, "interrupted again: the rest of its output is lost");
	}
}

static void wait_for_news(struct fleet *fleet, int timeout_ms)
{
	struct epoll_event events[256];
	int n = epoll_wait(fleet->epoll, events, ARRAY_SIZE(events), timeout_ms);

	for (int i = 0; i < n; i++)
		if (events[i].data.u64 == SIGNALS)
			read_signal(fleet);
		else
			read_member(fleet, &fleet->members.v[events[i].data.u64 / N_MEMBER_FDS],
				    events[i].data.u64 % N_MEMBER_FDS);
}

static void show_progress(struct fleet *fleet, const char *state)
{
	bool is_screen = isatty(STDERR_FILENO) && !log_verbosity;
	u64 now = monotonic_ns();

	/* Until the first has got through, ssh may be asking something on the terminal. */
	if (now - MAX(fleet->shown_ns, fleet->began_ns) < (is_screen ? SECOND / 4 : 5 * SECOND) ||
	    !fleet->n_done || fleet->members.n == 1)
		return;
	fprintf(stderr, "%ssonde: %u of %u machines are %s%s", is_screen ? "\r\033[K" : "",
		fleet->n_done, fleet->members.n, state, is_screen ? "" : "\n");
	fleet->shows_progress = is_screen;
	fleet->shown_ns = now;
}

/* Returns whether all have got to a stage, or past it. */
static bool await(struct fleet *fleet, enum member_stage stage, const char *state)
{
	int patience = fleet->options->patience;
	u32 n_done = 0, n_behind = 0;

	vec_each_ref(member, &fleet->members) {
		n_done += member->stage == stage;
		n_behind += member->stage < stage;
	}
	if (n_done > fleet->n_done)
		fleet->progress_ns = monotonic_ns();
	fleet->n_done = n_done;
	if (fleet->progress_ns && monotonic_ns() - fleet->progress_ns > patience * SECOND)
		vec_each_ref(member, &fleet->members)
			if (member->stage < stage && member->pid)
				member_cut_off(member, "it was not %s %d seconds after the others",
					       state, patience);
	if (stage < MEMBER_EXITED && n_behind)
		show_progress(fleet, state);
	return !n_behind;
}

static void tell_all(struct fleet *fleet, enum gate_word word)
{
	vec_each_ref(member, &fleet->members)
		member_tell(member, word);
}

static void advance(struct fleet *fleet)
{
	struct junction *junction = &fleet->junction;
	u64 timeout_ns = fleet->options->run->timeout_ns;

	if (fleet->step == STEP_PREPARE && await(fleet, MEMBER_READY, "ready")) {
		take_step(fleet, STEP_ARM);
		junction_open(junction);
		tell_all(fleet, junction->has_failed ? GATE_STOP : GATE_ARM);
	}
	if (fleet->step == STEP_ARM && await(fleet, MEMBER_ARMED, "armed")) {
		take_step(fleet, STEP_RUN);
		junction_start(junction);
		fleet->run_ns = monotonic_ns();
		tell_all(fleet, GATE_GO);
	}
	if (fleet->step == STEP_RUN &&
	    (junction->has_failed || (junction->reporter.out.error && !junction->recorder)))
		stop_all(fleet);
	if (fleet->step == STEP_RUN && timeout_ns && monotonic_ns() - fleet->run_ns > timeout_ns)
		take_step(fleet, STEP_END);
	if (fleet->step == STEP_END)
		await(fleet, MEMBER_EXITED, "done");
}

static bool is_over(const struct fleet *fleet)
{
	vec_each_ref(member, &fleet->members)
		if (member->stage != MEMBER_GONE)
			return false;
	return true;
}

/* The time that a slow reader of our output takes is no lag of the members. */
static int pump(struct fleet *fleet)
{
	u64 start = monotonic_ns();
	int timeout_ms = junction_pump(&fleet->junction);

	if (fleet->progress_ns)
		fleet->progress_ns += monotonic_ns() - start;
	return timeout_ms;
}

static void run(struct fleet *fleet)
{
	for (;;) {
		int timeout_ms = -1;

		if (fleet->step == STEP_PREPARE)
			start_more(fleet);
		advance(fleet);
		if (fleet->step != STEP_PREPARE)
			timeout_ms = pump(fleet);
		else if (log_verbosity || fleet->members.n == 1)
			junction_show_said(&fleet->junction);
		if (is_over(fleet))
			return;
		wait_for_news(fleet, timeout_ms < 0 ? TICK_MS : MIN(timeout_ms, TICK_MS));
	}
}

static int watch_signals(struct fleet *fleet)
{
	sigset_t set;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	fleet->epoll = epoll_create1(EPOLL_CLOEXEC);
	fleet->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return epoll_ctl(fleet->epoll, EPOLL_CTL_ADD, fleet->signals,
			 &(struct epoll_event){ EPOLLIN, { .u64 = SIGNALS } });
}

int fleet_run(const struct fleet_options *options)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct fleet fleet = { options, .began_ns = monotonic_ns() };
	struct failure why;
	bool has_failed;

	fleet.members.v = arena_array(&arena, struct member, options->names.n);
	vec_each(name, &options->names)
		member_init(&fleet.members.v[fleet.members.n++], name_index, name);
	junction_init(&fleet.junction, options->run, fleet.members);
	if (watch_signals(&fleet)) {
		failure_set_errno(&why, "cannot watch the machines");
		failure_report(&why);
		return EXIT_FAILURE;
	}
	run(&fleet);
	has_failed = junction_close(&fleet.junction);
	vec_each_ref(member, &fleet.members) {
		has_failed |= member->has_failed;
		member_deinit(member);
	}
	close(fleet.epoll);
	close(fleet.signals);
	return has_failed;
}
