// SPDX-License-Identifier: GPL-2.0
/* Each sampler has a ring for each CPU, which the events of all threads write to. */
#include "runtime/user/tracer/samplers.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/file.h"
#include "runtime/user/events.h"

#define DRAIN_PERIOD_NS 2000000
#define LARGEST_RING (8ULL << 20)
#define SMALLEST_RING (64ULL << 10)
#define ALL_RINGS (128ULL << 20)

struct sample_ring {
	const struct sonde_event *event;
	int cpu;
	VEC(int) fds; /* the first is the one that is mapped */
	struct perf_event_mmap_page *control;
	u64 head, tail; /* of the round of reading that is under way */
};

static VEC(struct sample_ring) rings;
static u64 ring_size;
static u64 ended_ns,
	unsampled_ns; /* the CPU time of threads that have ended, and of the brief ones */

static bool is_offline(int cpu)
{
	autofree char *path = xasprintf("/sys/devices/system/cpu/cpu%d/online", cpu);
	STRBUF(state);

	return !file_read(path, &state, PAGE) && *strbuf_str(&state) == '0';
}

static int open_on_pmu(const struct sample_ring *ring, u32 pmu, const struct task *task)
{
	struct perf_event_attr attr = {
		SONDE_EVENT_ATTR(ring->event, pmu),
		.inherit = true,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	};

	samples_request(ring->event, &attr);
	return events_open(&attr, task->tid, ring->cpu);
}

/* The PMU of one kind of core answers ENOENT for a CPU of another, and all do for one offline. */
static int open_in_task(struct sample_ring *ring, const struct task *task)
{
	int fd = -ENOENT;

	for (u32 pmu = 0; pmu < ring->event->n_pmus && fd == -ENOENT; pmu++)
		fd = open_on_pmu(ring, pmu, task);
	if (fd == -ENOENT &&
	    (ring->event->traits & SONDE_ENCODING_CONFINED || is_offline(ring->cpu)))
		return 0;
	if (fd >= 0)
		vec_push(&tracer.arena, &ring->fds, fd);
	/* The thread has ended, or the CPU is offline. */
	return fd >= 0 || fd == -ESRCH || fd == -ENODEV ? 0 : fd;
}

static int open_sampler(const struct sonde_event *event, struct failure *why)
{
	for (u32 cpu = 0; cpu < this_thread()->agent.n_cpus; cpu++) {
		struct sample_ring ring = { .event = event, .cpu = (int)cpu };

		each_task(task) {
			errno = -open_in_task(&ring, task);
			if (!errno)
				continue;
			failure_set_errno(why, "cannot sample %s in thread %d", event->name,
					  task->tid);
			return remedy(why, "%sthe kernel runtime can",
				      errno == EMFILE ? "raise ulimit -Hn; " : "");
		}
		if (ring.fds.n)
			vec_push(&tracer.arena, &rings, ring);
	}
	return 0;
}

static void unmap_rings(void)
{
	vec_each_ref(ring, &rings) {
		if (ring->control)
			munmap(ring->control, PAGE + ring_size);
		ring->control = NULL;
	}
}

static bool map_rings(void)
{
	vec_each_ref(ring, &rings) {
		void *start = mmap(NULL, PAGE + ring_size, PROT_READ | PROT_WRITE, MAP_SHARED,
				   ring->fds.v[0], 0);

		if (start == MAP_FAILED) {
			unmap_rings();
			return false;
		}
		ring->control = start;
	}
	return true;
}

int samplers_start(struct failure *why)
{
	const struct events *samplers = &tracer.shared->samplers;

	for (u32 i = 0; i < samplers->n && !tracer.shared->samples_by_stops; i++)
		if (samplers->v[i].name && !samplers->v[i].follows &&
		    open_sampler(&samplers->v[i], why))
			return -1;
	for (ring_size = LARGEST_RING; ring_size >= SMALLEST_RING; ring_size /= 2)
		if ((ring_size * rings.n <= ALL_RINGS || ring_size == SMALLEST_RING) && map_rings())
			break;
	if (ring_size < SMALLEST_RING) {
		failure_set_errno(why, "cannot lock memory for the samples");
		rings.n = 0;
		return remedy(why, "raise ulimit -l, or the sysctl kernel.perf_event_mlock_kb");
	}
	vec_each_ref(ring, &rings)
		for (u32 i = 1; i < ring->fds.n; i++)
			if (ioctl(ring->fds.v[i], PERF_EVENT_IOC_SET_OUTPUT, ring->fds.v[0]))
				return fail_errno(why, "cannot sample %s", ring->event->name);
	return 0;
}

/* Records are aligned, so no word of one wraps around. */
static const void *ring_at(const struct sample_ring *ring, u64 offset)
{
	return (char *)ring->control + PAGE + (ring->tail + offset) % ring_size;
}

static struct sample_ring *ring_with_oldest_record(void)
{
	struct sample_ring *oldest = NULL;
	u64 least = U64_MAX;

	vec_each_ref(ring, &rings) {
		const u64 *time;

		if (ring->tail == ring->head)
			continue;
		time = ring_at(ring, samples_time_offset(ring_at(ring, 0)));
		if (!oldest || *time < least) {
			oldest = ring;
			least = *time;
		}
	}
	return oldest;
}

static void take_record(struct sample_ring *ring)
{
	static u64 whole[UINT16_MAX / sizeof(u64) + 1];
	const struct perf_event_header *record = ring_at(ring, 0);
	u64 size = record->size, before_end = ring_size - ring->tail % ring_size;

	if (size > before_end) {
		memcpy(whole, record, before_end);
		memcpy((char *)whole + before_end, ring_at(ring, before_end), size - before_end);
		record = (void *)whole;
	}
	samples_take(ring->event, record);
	ring->tail += size;
	store_release(&ring->control->data_tail, ring->tail);
}

void samplers_drain(void)
{
	struct sample_ring *ring;

	vec_each_ref(each, &rings)
		each->head = each->control ? load_acquire(&each->control->data_head) : 0;
	while ((ring = ring_with_oldest_record()))
		take_record(ring);
}

u64 samplers_patience_ns(void)
{
	if (tracer.shared->samples_by_stops)
		return ticks_period_ns();
	return rings.n ? DRAIN_PERIOD_NS : 0;
}

void samplers_serve(void)
{
	if (tracer.shared->samples_by_stops)
		ticks_interrupt();
	samplers_drain();
}

/* The event of each CPU counts as enabled whenever its thread runs on any. */
static void report_share(const struct sonde_event *event)
{
	struct {
		u64 count, enabled, running;
	} reading;
	u64 enabled = 0, running = 0, n_cpus = 0;
	char text[SONDE_EVENT_MESSAGE];

	vec_each_ref(ring, &rings) {
		if (ring->event != event)
			continue;
		n_cpus++;
		vec_each(fd, &ring->fds) {
			if (read(fd, &reading, sizeof(reading)) != sizeof(reading))
				continue;
			enabled += reading.enabled;
			running += reading.running;
		}
	}
	if (n_cpus && !(event->traits & SONDE_ENCODING_CONFINED) &&
	    sonde_event_describe_share(event, enabled / n_cpus, running, text))
		tell(NEWS_WARNING, NULL, "%s", text);
}

/* The longest that any sampler waits for time to pass, or 0 if none does. */
static u64 longest_period_ns(void)
{
	const struct events *samplers = &tracer.shared->samplers;
	u64 longest = 0;

	for (const struct sonde_event *event = samplers->v; event < samplers->v + samplers->n;
	     event++)
		if (event->name && sonde_event_is_clock(event->type, event->config))
			longest = MAX(longest, event->period);
		else if (event->name && event->frequency)
			longest = MAX(longest, SONDE_SECOND / event->period);
	return longest;
}

/* Each thread starts a period of its own. */
void samplers_task_ended(const struct task *task)
{
	u64 period = longest_period_ns(), used, unused;

	if (!period || !schedule_read(task->tid, &used, &unused))
		return;
	ended_ns += used;
	unsampled_ns += used < period ? used : 0;
}

static void report_brief_threads(void)
{
	u64 all = ended_ns, used, unused;

	each_task(task)
		all += unsampled_ns && schedule_read(task->tid, &used, &unused) ? used : 0;
	if (unsampled_ns > 10 * longest_period_ns() && unsampled_ns > all / 20)
		tell(NEWS_WARNING, NULL,
		     "%llu%% of the CPU time was in threads that ended before their first sample was "
		     "due; sample more often, or use the kernel runtime",
		     100 * unsampled_ns / all);
}

void samplers_stop(void)
{
	for (u32 i = 0; i < tracer.shared->samplers.n; i++)
		report_share(&tracer.shared->samplers.v[i]);
	report_brief_threads();
	unmap_rings();
	vec_each_ref(ring, &rings)
		vec_each(fd, &ring->fds)
			close(fd);
	rings.n = 0;
}
