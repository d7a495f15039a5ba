// SPDX-License-Identifier: GPL-2.0
/* Keeps the account of each thread's time, and runs the handler as stacks are found for that. */
#include "runtime/user/tracer/sampling/wall.h"

#include "runtime/user/tracer/sampling/by_thread.h"

/* Time that has waited this long for a stack is told of without one. */
#define SETTLING_PERIOD_NS (SONDE_SECOND / 2)
/* How far the samples of a running thread may lag before the difference is told of. */
#define SLACK_PERIODS 4

/* Sleeps are alike if their lengths are within a factor of 4. All above 4 s are. */
#define N_LENGTHS 17

enum activity {
	RUNNING,
	BLOCKED,
	PREEMPTED,
	N_ACTIVITIES,
	NOT_KNOWN = N_ACTIVITIES, /* until its next record */
};

/* Time that the handler has yet to be told of. */
struct debt {
	u64 ns, waits;
};

struct account {
	struct thread_entry entry;
	enum activity activity;
	u32 cpu;
	u64 began;	/* that activity */
	u64 reached;	/* all time before this is in the debts */
	s64 running_ns; /* below 0 if samples have come for time that was told of without them */
	struct debt preempted, sleep;
	/* Sleeps that ended unseen. They go to the stack of the next like them that is seen. */
	struct debt unseen[N_LENGTHS];
	u64 seen_sleep; /* the number of the present one, once the handler has had its stack; or 0
			 */
};

static struct {
	const struct sonde_event *event;
	struct sonde_event of[N_ACTIVITIES]; /* the same, under the names that handlers see */
	struct by_thread accounts;
	u64 start; /* of the time that counts */
	u64 settled;
	u64 n_seen_sleeps;
	bool has_ended;
} wall;

const struct sonde_event *wall_event(void)
{
	return wall.event;
}

int wall_start(struct failure *why)
{
	static const char *const names[N_ACTIVITIES] = { "running", "blocked", "preempted" };
	const struct events *samplers = &tracer.shared->samplers;

	for (u32 i = 0; i < samplers->n; i++) {
		if (!samplers->v[i].name || samplers->v[i].site->source != SONDE_SOURCE_WALL)
			continue;
		if (wall.event)
			return fail(why, "a script can have only one probe on timer.wall");
		wall.event = &samplers->v[i];
	}
	for (u32 i = 0; wall.event && i < N_ACTIVITIES; i++) {
		wall.of[i] = *wall.event;
		wall.of[i].name = names[i];
	}
	wall.start = wall.settled = host_now_ns();
	return 0;
}

static struct account *account_of(pid_t pid, pid_t tid, u64 time)
{
	struct account *account = by_thread_get(&wall.accounts, pid, tid, sizeof(*account));

	if (!account->began) {
		account->activity = NOT_KNOWN;
		account->began = account->reached = time;
	}
	return account;
}

void wall_add_thread(pid_t pid, pid_t tid)
{
	if (!wall.event)
		return;
	account_of(pid, tid, host_now_ns());
	sleepers_add(pid, tid);
}

/* A hit without registers has no stack. */
static void pay(const struct account *account, enum activity activity, struct debt *debt,
		struct sonde_hit hit, struct moment moment)
{
	struct sampled_thread *thread;
	struct sonde_sample sample = { .event = &wall.of[activity],
				       .period = debt->ns,
				       .waits = debt->waits,
				       .sleep = activity == BLOCKED ? account->seen_sleep : 0,
				       .stack_size = MAX(moment.stack_size, 1) };

	*debt = (struct debt){};
	if ((!sample.period && !(sample.sleep && hit.regs)) || wall.has_ended)
		return;
	thread = sampled_thread(account->entry.pid, account->entry.tid);
	if (thread->process->is_held)
		return;
	hit.site = wall.event->site;
	hit.entry = &sample;
	moment.time = account->reached;
	moment.cpu = account->cpu;
	moment.process = thread->process->name;
	samples_fire(thread, hit, &moment);
}

static void pay_without_stack(const struct account *account, enum activity activity,
			      struct debt *debt)
{
	pay(account, activity, debt, (struct sonde_hit){}, (struct moment){});
}

static void advance(struct account *account, u64 time)
{
	u64 ns = time - MIN(time, MAX(account->reached, wall.start));

	if (account->activity == RUNNING)
		account->running_ns += (s64)ns;
	else
		(account->activity == BLOCKED ? &account->sleep : &account->preempted)->ns += ns;
	account->reached = MAX(account->reached, time);
}

static void end_sleep(struct account *account)
{
	u32 length = bit_length(account->reached - account->began) / 2;
	struct debt *alike = &account->unseen[MIN(length, N_LENGTHS - 1)];

	alike->ns += account->sleep.ns;
	alike->waits += account->sleep.ns ? account->sleep.waits : 0;
	account->sleep = (struct debt){};
	if (account->seen_sleep)
		pay_without_stack(account, BLOCKED, alike);
	account->seen_sleep = 0;
}

/* A record shows what a thread has been doing, if nothing else has. */
static void learn(struct account *account, enum activity activity)
{
	if (account->activity != NOT_KNOWN)
		return;
	account->activity = activity;
	account->sleep.waits = activity == BLOCKED;
}

/* A thread may have two events, and then has each record twice. */
static void turn_to(struct account *account, enum activity activity, u64 time)
{
	if (account->activity == activity)
		return;
	advance(account, time);
	if (account->activity == BLOCKED)
		end_sleep(account);
	account->activity = activity;
	account->began = account->reached;
	account->sleep.waits = activity == BLOCKED;
	account->preempted.waits += activity == PREEMPTED;
}

/* Unless that is final, a brief sleep may yet be seen, and a sample may yet come. */
static void settle(struct account *account, u64 time, bool is_final)
{
	const s64 slack = is_final ? 0 : (s64)(SLACK_PERIODS * wall.event->period);

	advance(account, time);
	if (is_final && account->activity == BLOCKED)
		end_sleep(account);
	else if (account->seen_sleep || account->sleep.ns > SETTLING_PERIOD_NS)
		pay_without_stack(account, BLOCKED, &account->sleep);
	for (u32 i = 0; i < N_LENGTHS && !account->seen_sleep; i++)
		if (is_final || account->unseen[i].ns > SETTLING_PERIOD_NS)
			pay_without_stack(account, BLOCKED, &account->unseen[i]);
	if (is_final || account->preempted.ns > SETTLING_PERIOD_NS)
		pay_without_stack(account, PREEMPTED, &account->preempted);
	if (account->running_ns > slack) {
		pay_without_stack(account, RUNNING, &(struct debt){ .ns = account->running_ns });
		account->running_ns = 0;
	}
}

/* It was preempted within one period of CPU time from here. */
void wall_take_sample(struct sampled_thread *thread, struct sonde_hit hit,
		      const struct moment *moment)
{
	struct account *account = account_of(thread->process->pid, thread->tid, moment->time);
	struct moment in_program = *moment;

	learn(account, RUNNING);
	turn_to(account, RUNNING, moment->time);
	advance(account, moment->time);
	account->cpu = moment->cpu;
	if (moment->time < wall.start)
		return;
	account->running_ns -= (s64)wall.event->period;
	pay(account, RUNNING, &(struct debt){ .ns = wall.event->period }, hit, *moment);
	in_program.n_kernel_frames = 0;
	pay(account, PREEMPTED, &account->preempted, hit, in_program);
}

static void take_switch(const struct perf_event_header *record)
{
	const struct record_origin origin = samples_origin(record);
	struct account *account = account_of(origin.pid, origin.tid, origin.time);
	const bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	const bool is_preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	account->cpu = origin.cpu;
	learn(account, leaves ? RUNNING : BLOCKED);
	turn_to(account, !leaves ? RUNNING : is_preempted ? PREEMPTED : BLOCKED, origin.time);
}

/* The handler gets the stack at once, while all that it points to is still there. */
static void take_sleeper(const struct sleeper_record *sleeper)
{
	struct account *account = by_thread_find(&wall.accounts, (pid_t)sleeper->tid);
	u64 registers[N_REGISTERS] = { [UNWIND_SP] = sleeper->sp, [UNWIND_PC] = sleeper->pc };

	if (!account || account->seen_sleep)
		return;
	learn(account, BLOCKED);
	if (account->activity != BLOCKED)
		return;
	registers[UNWIND_FP] = recover_frame_pointer(
		sampled_thread(account->entry.pid, account->entry.tid), sleeper);
	account->seen_sleep = ++wall.n_seen_sleeps;
	pay(account, BLOCKED, &(struct debt){}, (struct sonde_hit){ .regs = registers },
	    (struct moment){ .in_kernel = true,
			     .is_32_bit = (sleeper->sp | sleeper->pc) <= UINT32_MAX,
			     .stack = sleeper->stack,
			     .stack_size = sleeper->stack_size,
			     .is_still = sleeper_is_still });
}

static void take_birth(const struct life_record *record)
{
	struct account *account = by_thread_find(&wall.accounts, (pid_t)record->tid);

	if (account)
		by_thread_remove(&wall.accounts, account->entry.tid);
	account_of((pid_t)record->pid, (pid_t)record->tid, record->time)->activity = PREEMPTED;
}

/* Of its life, or of its program. */
static void take_end(const struct perf_event_header *record)
{
	const struct record_origin origin = samples_origin(record);
	struct account *account = by_thread_find(&wall.accounts, origin.tid);

	if (!account)
		return;
	learn(account, RUNNING);
	settle(account, origin.time, true);
	if (record->type == PERF_RECORD_EXIT)
		by_thread_remove(&wall.accounts, account->entry.tid);
}

/* Any thread may have done anything. The loss is counted with that of the samples. */
static void take_loss(u64 time)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const struct ids tids = by_thread_list(&wall.accounts, &arena);

	vec_each(tid, &tids) {
		struct account *account = by_thread_find(&wall.accounts, tid);

		settle(account, account->reached, true);
		account->activity = NOT_KNOWN;
		account->began = account->reached = time;
		sleepers_add(account->entry.pid, tid);
	}
}

void wall_take(const struct perf_ring *ring, const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_SWITCH)
		take_switch(record);
	else if (record->type == RECORD_SLEEPER)
		take_sleeper((const void *)record);
	else if (record->type == PERF_RECORD_FORK)
		take_birth((const void *)record);
	else if (record->type == PERF_RECORD_EXIT ||
		 (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC))
		take_end(record);
	else if (record->type == PERF_RECORD_LOST && ring->event == wall.event)
		take_loss(samples_origin(record).time);
}

/* Its end may not have been recorded, or it has taken its process's id by an exec. */
static bool has_vanished(const struct account *account, u64 time)
{
	const u64 silence = account->activity == RUNNING ? SLACK_PERIODS * wall.event->period :
							   SETTLING_PERIOD_NS / 2;

	return !account->seen_sleep && account->reached + silence < time &&
	       task_has_ended(account->entry.tid);
}

void wall_reach(u64 time, bool is_end)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct ids tids;

	if (!sonde_run_is_live(tracer.run))
		wall.start = wall.settled = time;
	if (wall.has_ended || (!is_end && time < wall.settled + SETTLING_PERIOD_NS))
		return;
	tids = by_thread_list(&wall.accounts, &arena);
	vec_each(tid, &tids) {
		struct account *account = by_thread_find(&wall.accounts, tid);

		if (!has_vanished(account, time))
			settle(account, time, is_end);
		else if (account->reached + 2 * SETTLING_PERIOD_NS < time)
			by_thread_remove(&wall.accounts, account->entry.tid);
	}
	wall.settled = time;
	wall.has_ended = is_end;
}
