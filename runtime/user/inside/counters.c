// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's counters stand still during its hits, which take page faults and time of their own.
 * The kernel counts the software events for each thread anyway, so only the CPU's need perf.
 */
#include <asm/unistd.h>
#include <linux/perf_event.h>
#include <linux/resource.h>
#include <linux/time.h>

#include "runtime/user/inside/inside.h"

void usage_read(struct usage *usage)
{
	struct rusage own = {};

	if (!this_thread()->remote && !may(MAY_ASK_USAGE)) {
		ask_tracer(this_thread(), REQUEST_USAGE, (u64)usage, 0, 0);
		return;
	}
	sonde_inside_syscall(__NR_getrusage, RUSAGE_THREAD, (long)&own, 0, 0, 0);
	usage->minor_faults = own.ru_minflt;
	usage->major_faults = own.ru_majflt;
	usage->sleeps = own.ru_nvcsw;
	usage->preemptions = own.ru_nivcsw;
}

u64 usage_cpu_ns(void)
{
	struct __kernel_timespec time = {};
	struct usage usage = {};

	if (!this_thread()->remote && !may(MAY_ASK_USAGE)) {
		usage_read(&usage);
		return usage.cpu_ns;
	}
	sonde_inside_syscall(__NR_clock_gettime, CLOCK_THREAD_CPUTIME_ID, (long)&time, 0, 0, 0);
	return time.tv_sec * SONDE_SECOND + time.tv_nsec;
}

static u64 usage_count(const struct usage *usage, u64 config)
{
	switch (config) {
	case SONDE_PAGE_FAULTS:
		return usage->minor_faults + usage->major_faults;
	case SONDE_MINOR_FAULTS:
		return usage->minor_faults;
	case SONDE_MAJOR_FAULTS:
		return usage->major_faults;
	case SONDE_CONTEXT_SWITCHES:
		return usage->sleeps + usage->preemptions;
	default:
		return usage->cpu_ns;
	}
}

static const volatile struct perf_event_mmap_page *page_of(const struct thread *thread, u32 index,
							   u32 pmu)
{
	return (void *)counter_page((u64)thread, index, pmu);
}

/* The kernel raises a page's lock whenever it moves the event. */
static u32 sum_locks(const struct thread *thread, u32 index, u32 n_pmus)
{
	u32 sum = 0;

	for (u32 pmu = 0; pmu < n_pmus; pmu++)
		sum += page_of(thread, index, pmu)->lock;
	return sum;
}

/* Returns whether the event is on this CPU. If not, its page has all that it counted. */
static bool add_page(const volatile struct perf_event_mmap_page *page, u64 *count)
{
	u32 index = page->cap_user_rdpmc ? page->index : 0;
	u32 unused_bits = -page->pmc_width & 63;

	*count += page->offset;
	if (index)
		*count += (s64)(cpu_counter(index - 1) << unused_bits) >> unused_bits;
	return index;
}

/* A thread has an event for each kind of core, of which one counts at a time. */
static u64 read_pages(struct thread *thread, u32 index)
{
	const struct sonde_event *event = &thread->shared->counters.v[index];
	bool counting;
	u32 locks;
	u64 count;

	do {
		locks = sum_locks(thread, index, event->n_pmus);
		counting = false;
		count = 0;
		for (u32 pmu = 0; pmu < event->n_pmus; pmu++)
			counting |= add_page(page_of(thread, index, pmu), &count);
	} while (sum_locks(thread, index, event->n_pmus) != locks);
	if (!counting && !(event->traits & SONDE_ENCODING_CONFINED))
		sonde_run_lose(thread->shared->run, SONDE_LOST_COUNTS, 1);
	return count;
}

/*
 * A hit reads them in one order as it starts and in the other as it ends, around all of its
 * work.
 */
static void read_cpu(struct thread *thread, u64 *counts)
{
	for (u32 i = 0; i < thread->shared->counters.n; i++)
		if (thread->counts.wanted >> i & 1 && thread->shared->counters.v[i].of_cpu)
			counts[i] = read_pages(thread, i);
}

static void read_software(struct thread *thread, u64 *counts)
{
	const struct events *counters = &thread->shared->counters;
	bool has_time = false, has_rest = false;
	struct usage usage = {};

	for (u32 i = 0; i < counters->n; i++) {
		const struct sonde_event *event = &counters->v[i];
		bool is_clock = sonde_event_is_clock(event->type, event->config);

		if (event->of_cpu)
			continue;
		if (is_clock && !has_time)
			usage.cpu_ns = usage_cpu_ns();
		else if (!is_clock && !has_rest)
			usage_read(&usage);
		has_time |= is_clock;
		has_rest |= !is_clock;
		counts[i] = usage_count(&usage, event->config);
	}
}

void counters_pause(struct thread *thread)
{
	read_cpu(thread, thread->counts.at_hit);
	read_software(thread, thread->counts.at_hit);
}

void counters_resume(struct thread *thread)
{
	struct counts *counts = &thread->counts;
	u64 now[SONDE_MAX_COUNTERS] = {};

	read_software(thread, now);
	read_cpu(thread, now);
	for (u32 i = 0; i < thread->shared->counters.n; i++)
		counts->in_hits[i] += now[i] - counts->at_hit[i];
}

const struct sonde_event *host_counter(u64 index)
{
	const struct inside_run *shared = this_thread()->shared;

	return shared && index < shared->counters.n ? &shared->counters.v[index] : NULL;
}

/* The tracer knows a thread's software counts from /proc. Of the CPU's, it has the last hit's. */
bool host_read_counter(struct sonde_ctx *c, u32 index, u64 *count)
{
	const struct thread *thread = this_thread();
	const struct sonde_event *event = host_counter(index);

	(void)c;
	if (!(thread->counts.wanted >> index & 1))
		return thread->pid;
	if (thread->identity && !event->of_cpu)
		*count = usage_count(&thread->identity->usage, event->config);
	else
		*count = thread->counts.at_hit[index];
	*count -= MIN(*count, thread->counts.in_hits[index]);
	return true;
}
