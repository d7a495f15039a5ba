// SPDX-License-Identifier: GPL-2.0
/*
 * Python's frames are no part of a sample, and last for microseconds. So each CPU where Python is
 * seen gets a catcher: a thread that stays there, and is woken by each sample. The scheduler nearly
 * always runs it before the sampled thread can go on, and it copies that thread's frames for the
 * tracer. Nothing relies on that: the frames of a sample without such a copy need a witness.
 */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "runtime/core/python/places.h"
#include "runtime/core/run/run.h"
#include "runtime/user/inside/image_map.h"
#include "runtime/user/tracer/sampling/python.h"

/* It takes the kernel some of this to wake a catcher. One that does not run at once waits for a
 * tick. */
#define MAX_DELAY_NS 100000
/* From Linux 6.12 on, a thread that wakes preempts one that has a longer slice. */
#define SHORTEST_SLICE_NS 100000
/* Samples may wait for seconds, while the console reads a new file. */
#define QUEUE_LENGTH 8192
#define STACK_SIZE (256 * KIB)
#define SIGNAL_SAMPLE SIGIO

/* The first version of struct sched_attr, which not every C library declares. */
struct scheduling {
	u32 size, policy;
	u64 flags;
	s32 nice;
	u32 priority;
	u64 slice_ns, deadline_ns, period_ns;
};

struct watched_ring {
	struct perf_ring ring; /* a copy, since the tracer may add to its descriptors */
	u64 seen; /* the position after the last record that the catcher has looked at */
};

struct catcher {
	pthread_t thread;
	bool is_running;
	VEC(struct watched_ring) rings;
	u64 head, tail; /* of the queue; the catcher moves the first, and the tracer the second */
	struct caught_frames *queue[QUEUE_LENGTH]; /* each cut to the lines that it uses */
	struct caught_frames latest;
};

/* What the tracer has learned of the threads that run Python, in the order of core's hints. */
static struct {
	pid_t tid;
	const struct python_layout *layout;
} known[PYTHON_N_HINTS];

static struct catcher *catchers[CPU_SETSIZE];
static bool is_stopping;

static long count_switches(void)
{
	struct rusage usage = {};

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static u64 time_since(u64 time)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SONDE_SECOND + now.tv_nsec - time;
}

/* Or else it has run on until it slept, which is why the catcher has the CPU. */
static bool is_runnable(pid_t tid)
{
	char path[sizeof("/proc/4294967295/syscall")], state[sizeof("running") - 1];
	autoclose int fd = -1;

	snprintf(path, sizeof(path), "/proc/%u/syscall", (u32)tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	return read(fd, state, sizeof(state)) == sizeof(state) &&
	       !memcmp(state, "running", sizeof(state));
}

static void catch_frames(struct catcher *catcher, pid_t tid, u64 time)
{
	struct caught_frames *caught = &catcher->latest;
	const u32 index = (u32)tid % PYTHON_N_HINTS;
	const u64 state = load_relaxed(&tracer.run->python_places->threads[index]);
	long switches;
	size_t size;

	if (!state || load_acquire(&known[index].tid) != tid ||
	    catcher->head - load_acquire(&catcher->tail) == QUEUE_LENGTH)
		return;
	switches = count_switches();
	caught->tid = tid;
	caught->time = time;
	caught->layout = load_relaxed(&known[index].layout);
	if (time_since(time) >= MAX_DELAY_NS ||
	    !caught_frames_copy(caught, state, (u32)run_limit(tracer.run, SONDE_MAXBACKTRACE)) ||
	    !is_runnable(tid) || count_switches() != switches)
		return;
	size = offsetof(struct caught_frames, snapshot.lines) +
	       caught->snapshot.n_lines * SNAPSHOT_LINE_SIZE;
	catcher->queue[catcher->head % QUEUE_LENGTH] = memcpy(xrealloc(NULL, size), caught, size);
	store_release(&catcher->head, catcher->head + 1);
}

static void ask_to_go_first(void)
{
	struct scheduling own = {};

	if (syscall(SYS_sched_getattr, 0, &own, sizeof(own), 0) || own.policy != SCHED_OTHER)
		return;
	own.slice_ns = SHORTEST_SLICE_NS;
	syscall(SYS_sched_setattr, 0, &own, 0);
}

static void *run_catcher(void *argument)
{
	struct catcher *catcher = argument;
	sigset_t signals;
	pid_t tid;
	u64 time;

	sigemptyset(&signals);
	sigaddset(&signals, SIGNAL_SAMPLE);
	ask_to_go_first();
	vec_each_ref(watched, &catcher->rings)
		vec_each(fd, &watched->ring.thread_fds)
			if (!fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, gettid() }))
				fcntl(fd, F_SETFL, O_ASYNC);
	while (!load_acquire(&is_stopping)) {
		sigwaitinfo(&signals, NULL);
		vec_each_ref(watched, &catcher->rings)
			if (ring_peek(&watched->ring, &watched->seen, &tid, &time))
				catch_frames(catcher, tid, time);
	}
	return NULL;
}

/* Whoever has kept the tracer off a CPU means all of it. */
static struct catcher *start_catcher(u32 cpu)
{
	struct catcher *catcher = xzalloc(sizeof(*catcher));
	pthread_attr_t attributes;
	cpu_set_t cpus;
	sigset_t all;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) || !CPU_ISSET(cpu, &cpus))
		return catcher;
	for (u32 i = 0; i < rings_count(); i++)
		if (rings_nth(i)->event && rings_nth(i)->cpu == (int)cpu)
			vec_push(&tracer.arena, &catcher->rings, { *rings_nth(i), 0 });
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sigfillset(&all);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(cpus), &cpus);
	pthread_attr_setsigmask_np(&attributes, &all);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	catcher->is_running = !pthread_create(&catcher->thread, &attributes, run_catcher, catcher);
	pthread_attr_destroy(&attributes);
	return catcher;
}

static const struct python_layout *layout_in(const struct sampled_process *process)
{
	vec_each_ref(code, &process->code)
		if (code->placement->mapping.image->python.support == PYTHON_KNOWN)
			return &code->placement->mapping.image->python.layout;
	return NULL;
}

struct snapshot *catchers_claim(const struct sampled_thread *thread, const struct moment *moment)
{
	const struct python_layout *layout = layout_in(thread->process);
	struct catcher *catcher;

	if (!layout || moment->cpu >= CPU_SETSIZE)
		return NULL;
	store_relaxed(&known[thread->tid % PYTHON_N_HINTS].layout, layout);
	store_release(&known[thread->tid % PYTHON_N_HINTS].tid, thread->tid);
	if (!catchers[moment->cpu])
		catchers[moment->cpu] = start_catcher(moment->cpu);
	catcher = catchers[moment->cpu];
	while (catcher->tail != load_acquire(&catcher->head)) {
		struct caught_frames *caught = catcher->queue[catcher->tail % QUEUE_LENGTH];

		if (caught->time > moment->time)
			break;
		if (caught->time == moment->time && caught->tid == thread->tid)
			return caught->layout == layout && caught_frames_are_valid(caught) ?
				       &caught->snapshot :
				       NULL;
		free(caught);
		store_release(&catcher->tail, catcher->tail + 1);
	}
	return NULL;
}

void catchers_stop(void)
{
	store_release(&is_stopping, true);
	for (u32 cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!catchers[cpu] || !catchers[cpu]->is_running)
			continue;
		pthread_kill(catchers[cpu]->thread, SIGNAL_SAMPLE);
		pthread_join(catchers[cpu]->thread, NULL);
	}
}
