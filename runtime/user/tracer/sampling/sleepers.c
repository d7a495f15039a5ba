// SPDX-License-Identifier: GPL-2.0
/*
 * Copies the stacks of sleeping threads, once for each sleep. A short sleep is copied only if it
 * holds one of some moments that are drawn at random. Visits in a rhythm would lock on to that of
 * the program, and see some of its sleeps far more often than others.
 */
#include <errno.h>
#include <sys/uio.h>

#include "lib/file.h"
#include "runtime/user/tracer/sampling/by_thread.h"
#include "runtime/user/tracer/sampling/wall.h"

/* After a round of visits, the next waits this many times as long as that took. */
#define REST_TO_WORK 4
/* The moments are on average at least so far apart. Any sleep that is longer is copied. */
#define LEAST_GAP_NS 2000000

/* A thread that has not run since it went to sleep, and whose stack has yet to be copied. */
struct sleeper {
	struct thread_entry entry;
	u64 since;	/* 0 if it is not known */
	bool is_copied; /* just now; it is no longer in the table if it has run meanwhile */
};

static struct by_thread sleepers;
static u64 next_moment, rests_until;

static struct sleeper *add(pid_t pid, pid_t tid)
{
	return by_thread_get(&sleepers, pid, tid, sizeof(struct sleeper));
}

void sleepers_add(pid_t pid, pid_t tid)
{
	add(pid, tid);
}

void sleepers_follow(const struct perf_event_header *record)
{
	struct record_origin origin;

	if (record->type != PERF_RECORD_SWITCH && record->type != PERF_RECORD_SAMPLE)
		return;
	origin = samples_origin(record);
	by_thread_remove(&sleepers, origin.tid);
	if (record->type == PERF_RECORD_SWITCH && record->misc & PERF_RECORD_MISC_SWITCH_OUT &&
	    !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT))
		add(origin.pid, origin.tid)->since = origin.time;
}

/* The line ends in these two, or is "running". Returns 0 or an errno. */
static int read_registers(struct sleeper_record *record)
{
	autofree char *path = xasprintf("/proc/%u/task/%u/syscall", record->pid, record->tid);
	const char *last;
	STRBUF(line);

	if (file_read(path, &line, PAGE))
		return errno;
	last = strrchr(strbuf_str(&line), ' ');
	if (!last)
		return EAGAIN;
	record->pc = strtoull(last, NULL, 16);
	record->sp = strtoull(memrchr(line.data, ' ', last - line.data) ?: "", NULL, 16);
	return record->pc ? 0 : ESRCH;
}

/* In pages, so that the copy ends where the mapping does. */
static void read_stack(struct sleeper_record *record)
{
	struct iovec local = { record->stack, STACK_COPY_SIZE }, pages[STACK_COPY_SIZE / PAGE];
	u64 address = record->sp;
	ssize_t size;

	for (size_t i = 0; i < ARRAY_SIZE(pages); address += pages[i++].iov_len)
		pages[i] = (struct iovec){ (void *)address, PAGE - address % PAGE };
	size = process_vm_readv((pid_t)record->tid, &local, 1, pages, ARRAY_SIZE(pages), 0);
	record->stack_size = MAX(size, 0);
	record->header.size = sizeof(*record) + ROUND_UP(record->stack_size, sizeof(u64));
}

static u64 cpu_time_of(u32 tid)
{
	u64 cpu_ns, waited_ns;

	return schedule_read(tid, &cpu_ns, &waited_ns) ? cpu_ns : 0;
}

/* One that has run and is asleep again has used more CPU time. */
bool sleeper_is_still(const struct moment *moment)
{
	const struct sleeper_record *then =
		(const void *)(moment->stack - offsetof(struct sleeper_record, stack));
	struct sleeper_record now = *then;

	return then->cpu_ns && !read_registers(&now) && cpu_time_of(then->tid) == then->cpu_ns;
}

static void warn_of_refusal(pid_t pid)
{
	static bool has_warned;

	if (!has_warned)
		tell(NOTICE_WARNING, NULL,
		     "the waits of process %d are [unsampled], as its stacks may not be read; run as "
		     "root, or set the sysctl kernel.yama.ptrace_scope to 0",
		     pid);
	has_warned = true;
}

/* A thread leaves a record before it runs, so one that has left none has kept its stack. */
static void visit(struct sleeper *sleeper, record_taker *take)
{
	static u64 room[(sizeof(struct sleeper_record) + STACK_COPY_SIZE) / sizeof(u64)];
	struct sleeper_record *record = (void *)room;
	const pid_t pid = sleeper->entry.pid, tid = sleeper->entry.tid;
	int error;

	*record = (struct sleeper_record){ { .type = RECORD_SLEEPER }, .pid = pid, .tid = tid };
	error = read_registers(record);
	/* A process that is ending has no owner either. */
	if ((error == EPERM || error == EACCES) && !task_has_ended(tid))
		warn_of_refusal(pid);
	if (error) {
		if (error != EAGAIN)
			by_thread_remove(&sleepers, tid);
		return;
	}
	read_stack(record);
	record->cpu_ns = cpu_time_of(record->tid);
	sleeper->is_copied = true;
	if (!rings_read(host_now_ns(), take))
		return;
	sleeper = by_thread_find(&sleepers, tid);
	if (sleeper && sleeper->is_copied && take(NULL, &record->header))
		by_thread_remove(&sleepers, tid);
}

/* Exponentially distributed, so that one moment tells nothing of the next. */
static u64 draw_gap(u64 mean)
{
	const u64 step = mean / 16;
	u64 gap = (u64)random() % step;

	while (random() % 16)
		gap += step;
	return gap;
}

void sleepers_visit(u64 period_ns, record_taker *take)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const u64 start = host_now_ns(), used = clock_read(CLOCK_THREAD_CPUTIME_ID);
	const u64 mean = MAX(period_ns, LEAST_GAP_NS);
	u64 moment = start - mean;
	struct ids tids;

	if (start < rests_until)
		return;
	for (next_moment = MAX(next_moment, moment); next_moment <= start;
	     next_moment += draw_gap(mean))
		moment = next_moment;
	tids = by_thread_list(&sleepers, &arena);
	vec_each(tid, &tids) {
		struct sleeper *sleeper = by_thread_find(&sleepers, tid);

		if (sleeper && sleeper->since <= moment)
			visit(sleeper, take);
	}
	rests_until = start + (REST_TO_WORK + 1) * (clock_read(CLOCK_THREAD_CPUTIME_ID) - used);
}

u64 sleepers_due_at(void)
{
	return MAX(next_moment, rests_until);
}
