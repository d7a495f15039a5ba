// SPDX-License-Identifier: GPL-2.0
/* The course of sampling, from the targets' first events to the report of what was missed. */
#include "runtime/user/tracer/sampling/samplers.h"
#include "runtime/user/tracer/sampling/python.h"

#include "runtime/user/tracer/sampling/wall.h"

#define SERVING_PERIOD_NS 2000000
#define MAX_BACKLOG_SIZE (256 << 20)

/* A record follows. */
struct backlog_entry {
	const struct perf_ring *ring;
};

/* The records that wait, from a sample on, until the console has sent the tables of new images. */
static struct strbuf backlog;
static size_t backlog_start;

static u64 finish_ns = U64_MAX;
static u64 lost_before_start = U64_MAX;

/* The sampler that waits longest for time to pass, or NULL if none waits for time. */
static struct {
	const struct sonde_event *event;
	u64 period_ns, n_samples;
	u64 unsampled_ns; /* at most, in the threads that ended without a sample */
} slowest;

static u64 period_ns_of(const struct sonde_event *event)
{
	if (!event->name || event->follows)
		return 0;
	if (sonde_event_is_clock(event->type, event->config))
		return event->period;
	return event->frequency ? SONDE_SECOND / event->period : 0;
}

static bool samples_kernel_stacks(const struct events *samplers)
{
	for (u32 i = 0; i < samplers->n && space.uses & SONDE_USES_WALKS; i++)
		if (samplers->v[i].name && !samplers->v[i].not_kernel)
			return true;
	return false;
}

/* A ring tells of its losses only with its next record, which may never come. */
static u64 count_lost_samples(void)
{
	u64 lost = 0;

	for (u32 i = 0; i < tracer.shared->samplers.n; i++)
		lost += rings_add_up(&tracer.shared->samplers.v[i]).lost;
	return lost;
}

int samplers_start(struct failure *why)
{
	const struct events *samplers = &tracer.shared->samplers;

	if (!takes_samples(tracer.shared))
		return 0;
	for (u32 i = 0; i < samplers->n; i++) {
		if (period_ns_of(&samplers->v[i]) <= slowest.period_ns)
			continue;
		slowest.event = &samplers->v[i];
		slowest.period_ns = period_ns_of(slowest.event);
	}
	if (samples_kernel_stacks(samplers))
		kernel_names_load();
	if (wall_start(why) || rings_create(why))
		return -1;
	for (u32 i = 0; sonde_run_nth_target(tracer.run, i); i++)
		if (sampled_family_cover((pid_t)sonde_run_nth_target(tracer.run, i), why))
			return -1;
	samplers_serve();
	lost_before_start = count_lost_samples();
	return 0;
}

static bool must_wait(const struct perf_event_header *record)
{
	return (record->type == PERF_RECORD_SAMPLE || record->type == RECORD_SLEEPER) &&
	       tables_are_due();
}

static bool take_or_keep(const struct perf_ring *ring, const struct perf_event_header *record)
{
	if (backlog.len > MAX_BACKLOG_SIZE)
		return false;
	if (wall_event())
		sleepers_follow(record);
	if (!backlog.len && !must_wait(record)) {
		samples_take(ring, record);
		return true;
	}
	strbuf_add(&backlog, &(struct backlog_entry){ ring }, sizeof(struct backlog_entry));
	strbuf_add(&backlog, record, record->size);
	return true;
}

static void work_off_backlog(void)
{
	while (backlog_start < backlog.len) {
		const struct backlog_entry *entry = (void *)(backlog.data + backlog_start);
		const struct perf_event_header *record = (void *)(entry + 1);

		if (must_wait(record))
			return;
		samples_take(entry->ring, record);
		backlog_start += sizeof(*entry) + record->size;
	}
	strbuf_deinit(&backlog);
	backlog = (struct strbuf){};
	backlog_start = 0;
}

void samplers_serve(void)
{
	static const struct sonde_header stop = { sizeof(stop), SONDE_MESSAGE_STOP, 0 };
	const bool is_finishing = finish_ns != U64_MAX;
	const u64 until = MIN(host_now_ns(), finish_ns);

	if (!rings_count())
		return;
	work_off_backlog();
	if (!rings_read(until, take_or_keep))
		return;
	if (wall_event() && !backlog.len)
		wall_reach(until, is_finishing);
	if (wall_event() && !is_finishing && sonde_run_is_live(tracer.run))
		sleepers_visit(wall_event()->period, take_or_keep);
	if (is_finishing && !backlog.len)
		sonde_run_control(tracer.run, &stop, sizeof(stop));
}

void samplers_finish(void)
{
	finish_ns = MIN(finish_ns, host_now_ns());
}

u64 samplers_patience_ns(void)
{
	const u64 until_visit = sleepers_due_at() - host_now_ns();

	return rings_count() ? MIN(until_visit ?: 1, SERVING_PERIOD_NS) : 0;
}

void samplers_count_sample(const struct sonde_event *event)
{
	slowest.n_samples += event == slowest.event;
}

void samplers_count_unsampled(u64 life_ns)
{
	slowest.unsampled_ns += MIN(life_ns, slowest.period_ns);
}

/* Each thread starts a period of its own. Some of its life may have been sleep. */
static void report_brief_threads(u64 running_ns)
{
	u64 sampled_ns = MIN(slowest.n_samples * slowest.period_ns, running_ns);
	u64 missed_ns = MIN(running_ns - sampled_ns, slowest.unsampled_ns);

	if (missed_ns > 10 * slowest.period_ns && missed_ns > running_ns / 20)
		tell(NOTICE_WARNING, NULL,
		     "up to %llu%% of the CPU time was in threads that ended before their first "
		     "sample was due; sample more often, or use the kernel runtime",
		     100 * missed_ns / running_ns);
}

static void report_missed_time(const struct sonde_event *event)
{
	const struct event_totals totals = rings_add_up(event);
	char text[SONDE_EVENT_MESSAGE];

	if (totals.enabled_ns && !(event->traits & SONDE_ENCODING_CONFINED) &&
	    sonde_event_describe_share(event, totals.enabled_ns, totals.running_ns, text))
		tell(NOTICE_WARNING, NULL, "%s", text);
	if (event == slowest.event)
		report_brief_threads(totals.running_ns);
}

void samplers_stop(void)
{
	u64 lost = count_lost_samples();

	sonde_run_lose(tracer.run, SONDE_LOST_SAMPLES, lost - MIN(lost, lost_before_start));
	sonde_run_lose(tracer.run, SONDE_LOST_IMAGES, rings_add_up(NULL).lost);
	for (u32 i = 0; i < tracer.shared->samplers.n; i++)
		report_missed_time(&tracer.shared->samplers.v[i]);
	catchers_stop();
	rings_destroy();
}
