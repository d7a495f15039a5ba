// SPDX-License-Identifier: GPL-2.0
/* Each sampler has a ring for each CPU, and so have the records that are no samples. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "lib/file.h"
#include "runtime/user/common/events.h"
#include "runtime/user/tracer/sampling/samplers.h"

#define LARGEST_RING (8ULL << 20)
#define SMALLEST_RING (64ULL << 10)
#define ALL_RINGS (160ULL << 20)
#define SAMPLES_TO_OTHERS 4 /* the ratio of the sizes of their rings */

static VEC(struct perf_ring) rings;

/* An event that counts nothing. */
static const struct perf_event_attr dummy = {
	.size = sizeof(dummy),
	.type = PERF_TYPE_SOFTWARE,
	.config = PERF_COUNT_SW_DUMMY,
	.exclude_kernel = true,
	.exclude_hv = true,
	.use_clockid = true,
	.clockid = CLOCK_MONOTONIC,
};

static bool is_offline(int cpu)
{
	autofree char *path = xasprintf("/sys/devices/system/cpu/cpu%d/online", cpu);
	STRBUF(state);

	return !file_read(path, &state, PAGE) && *strbuf_str(&state) == '0';
}

/* A ring belongs to an event of our own, since any thread of the target may end at any time. */
static int add_rings(const struct sonde_event *event)
{
	for (int cpu = 0; cpu < (int)this_thread()->agent.n_cpus; cpu++) {
		struct perf_ring ring = { .event = event,
					  .number = rings.n,
					  .cpu = cpu,
					  .fd = events_open(&dummy, 0, cpu) };

		if (ring.fd >= 0)
			vec_push(&tracer.arena, &rings, ring);
		else if (ring.fd != -ENODEV)
			return ring.fd;
	}
	return 0;
}

static void unmap_rings(void)
{
	vec_each_ref(ring, &rings) {
		if (ring->control)
			munmap(ring->control, PAGE + ring->size);
		ring->control = NULL;
	}
}

static bool map_rings(u64 size)
{
	u64 total = 0;

	vec_each_ref(ring, &rings) {
		ring->size = ring->event ? size : size / SAMPLES_TO_OTHERS;
		total += ring->size;
	}
	if (total > ALL_RINGS && size > SMALLEST_RING)
		return false;
	vec_each_ref(ring, &rings) {
		void *start = mmap(NULL, PAGE + ring->size, PROT_READ | PROT_WRITE, MAP_SHARED,
				   ring->fd, 0);

		if (start == MAP_FAILED) {
			unmap_rings();
			return false;
		}
		ring->control = start;
	}
	return true;
}

int rings_create(struct failure *why)
{
	const struct events *samplers = &tracer.shared->samplers;
	int error = add_rings(NULL);

	for (u32 i = 0; i < samplers->n && !error; i++)
		if (samplers->v[i].name && !samplers->v[i].follows)
			error = add_rings(&samplers->v[i]);
	if (error)
		return fail(why, "cannot make buffers for the samples: %s", strerror(-error));
	for (u64 size = LARGEST_RING; size >= SMALLEST_RING; size /= 2)
		if (map_rings(size))
			return 0;
	failure_set_errno(why, "cannot lock memory for the samples");
	return remedy(why, "raise ulimit -l, or the sysctl kernel.perf_event_mlock_kb");
}

u32 rings_count(void)
{
	return rings.n;
}

static int open_for_ring(const struct perf_ring *ring, struct perf_event_attr attr, pid_t tid)
{
	attr.inherit = attr.use_clockid = true;
	attr.clockid = dummy.clockid;
	attr.read_format =
		PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_LOST;
	samples_request(ring->event, &attr);
	return events_open(&attr, tid, ring->cpu);
}

/* The PMU of one kind of core answers ENOENT for a CPU of another, and all do for one offline. */
static int open_in_thread(struct perf_ring *ring, pid_t tid)
{
	const struct sonde_event *event = ring->event;
	int fd = event ? -ENOENT : open_for_ring(ring, dummy, tid);

	for (u32 pmu = 0; event && pmu < event->n_pmus && fd == -ENOENT; pmu++)
		fd = open_for_ring(ring, (struct perf_event_attr){ SONDE_EVENT_ATTR(event, pmu) },
				   tid);
	if (fd == -ENOENT && event &&
	    (event->traits & SONDE_ENCODING_CONFINED || is_offline(ring->cpu)))
		return 0;
	/* The thread has ended, or the CPU is offline. */
	if (fd < 0)
		return fd == -ESRCH || fd == -ENODEV ? 0 : fd;
	vec_push(&tracer.arena, &ring->thread_fds, fd);
	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) ? -errno : 0;
}

int rings_cover(pid_t tid, struct failure *why)
{
	vec_each_ref(ring, &rings) {
		int error = -open_in_thread(ring, tid);

		if (!error)
			continue;
		failure_set(why, "cannot sample thread %d: %s", tid, strerror(error));
		if (error == EACCES || error == EPERM)
			return remedy(why, "it has another user's rights; run as root");
		return remedy(why, "%sthe kernel runtime can",
			      error == EMFILE ? "raise ulimit -Hn; " : "");
	}
	return 0;
}

/* Records are aligned, so no word of one wraps around. */
static const void *ring_at(const struct perf_ring *ring, u64 offset)
{
	return (char *)ring->control + PAGE + (ring->tail + offset) % ring->size;
}

static struct perf_ring *ring_with_oldest_record(u64 until)
{
	struct perf_ring *oldest = NULL;

	vec_each_ref(ring, &rings) {
		const u64 *time;

		if (ring->tail == ring->head)
			continue;
		time = ring_at(ring, samples_time_offset(ring_at(ring, 0)));
		if (*time < until) {
			oldest = ring;
			until = *time;
		}
	}
	return oldest;
}

static const struct perf_event_header *first_record(const struct perf_ring *ring)
{
	static u64 whole[UINT16_MAX / sizeof(u64) + 1];
	const struct perf_event_header *record = ring_at(ring, 0);
	u64 size = record->size, before_end = ring->size - ring->tail % ring->size;

	if (size <= before_end)
		return record;
	memcpy(whole, record, before_end);
	memcpy((char *)whole + before_end, ring_at(ring, before_end), size - before_end);
	return (void *)whole;
}

/* What led to a record was written before its time, and so is in some ring by now. */
bool rings_read(u64 until, record_taker *take)
{
	struct perf_ring *ring;

	vec_each_ref(each, &rings)
		each->head = each->control ? load_acquire(&each->control->data_head) : 0;
	while ((ring = ring_with_oldest_record(until))) {
		const struct perf_event_header *record = first_record(ring);

		if (!take(ring, record))
			return false;
		ring->tail += record->size;
		store_release(&ring->control->data_tail, ring->tail);
	}
	return true;
}

const struct perf_ring *rings_nth(u32 number)
{
	return &rings.v[number];
}

static const void *ring_word(const struct perf_ring *ring, u64 position)
{
	return (char *)ring->control + PAGE + position % ring->size;
}

/* What the tracer has read meanwhile may be overwritten, but only once the ring has gone round. */
bool ring_peek(const struct perf_ring *ring, u64 *position, pid_t *tid, u64 *time)
{
	const u64 tail = load_relaxed(&ring->control->data_tail);
	const u64 head = load_acquire(&ring->control->data_head);
	struct perf_event_header record;
	bool is_found = false;

	for (u64 at = MAX(*position, tail); at < head; at += MAX(record.size, sizeof(record))) {
		record = *(const struct perf_event_header *)ring_word(ring, at);
		if (record.type != PERF_RECORD_SAMPLE)
			continue;
		/* The thread's id comes just before the time. */
		*tid = *(const pid_t *)ring_word(ring,
						 at + samples_time_offset(&record) - sizeof(*tid));
		*time = *(const u64 *)ring_word(ring, at + samples_time_offset(&record));
		is_found = true;
	}
	*position = head;
	return is_found;
}

/* The event of each CPU counts as enabled whenever its thread runs on any. */
struct event_totals rings_add_up(const struct sonde_event *event)
{
	struct event_totals sum = {}, one;
	u64 n_cpus = 0;

	vec_each_ref(ring, &rings) {
		if (ring->event != event || !ring->thread_fds.n)
			continue;
		n_cpus++;
		vec_each(fd, &ring->thread_fds) {
			if (read(fd, &one, sizeof(one)) != sizeof(one))
				continue;
			sum.count += one.count;
			sum.enabled_ns += one.enabled_ns;
			sum.running_ns += one.running_ns;
			sum.lost += one.lost;
		}
	}
	sum.enabled_ns /= MAX(n_cpus, 1);
	return sum;
}

void rings_destroy(void)
{
	unmap_rings();
	vec_each_ref(ring, &rings) {
		vec_each(fd, &ring->thread_fds)
			close(fd);
		close(ring->fd);
	}
	rings.n = 0;
}
