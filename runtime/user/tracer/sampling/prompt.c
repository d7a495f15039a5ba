// SPDX-License-Identifier: GPL-2.0
/*
 * Python's frames are no part of a sample, and last for microseconds. So while there are samples of
 * Python, the tracer asks for a signal with each, and waits for that on the CPU where the last one
 * was. The scheduler then nearly always runs the tracer in the thread's place before the thread can
 * go on. Nothing relies on that: the frames of any other sample need a witness.
 */
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/user/tracer/sampling/prompt.h"
#include "runtime/user/inside/image_map.h"

/* It takes the kernel some of this to wake the tracer. If it does not at once, it waits for a tick.
 */
#define MAX_DELAY_NS 100000
/* Without a sample for this long, the tracer follows Python to another CPU, or else lets it be. */
#define STAY_NS (SONDE_SECOND / 400)
#define GIVE_UP_NS SONDE_SECOND
/* From Linux 6.12 on, a thread that wakes preempts one that has asked for a longer slice. */
#define SHORTEST_SLICE_NS 100000
#define COMPARED_SIZE 1024

/* The first version of struct sched_attr, which not every C library declares. */
struct scheduling {
	u32 size, policy;
	u64 flags;
	s32 nice;
	u32 priority;
	u64 slice_ns, deadline_ns, period_ns;
};

static struct {
	bool is_on;
	cpu_set_t allowed; /* what the tracer had before */
	u32 cpu;
	u64 seen_there, seen; /* the times of the last samples of Python */
	long switches;	      /* the tracer's, as it took up the sample at hand */
} prompt;

static bool runs_python(const struct sampled_process *process)
{
	vec_each_ref(code, &process->code)
		if (code->placement->mapping.image->python.support == PYTHON_KNOWN)
			return true;
	return false;
}

/* The tracer waits for SIGCHLD anyway, and looks at the rings whenever it wakes. */
static void signal_samples(int fd)
{
	fcntl(fd, F_SETOWN, getpid());
	fcntl(fd, F_SETSIG, SIGCHLD);
	fcntl(fd, F_SETFL, prompt.is_on ? O_ASYNC : 0);
}

static void set_slice(u64 ns)
{
	struct scheduling own = {};

	if (syscall(SYS_sched_getattr, 0, &own, sizeof(own), 0) || own.policy != SCHED_OTHER)
		return;
	own.slice_ns = ns;
	syscall(SYS_sched_setattr, 0, &own, 0);
}

static void turn(bool on)
{
	prompt.is_on = on;
	if (!on)
		sched_setaffinity(0, sizeof(prompt.allowed), &prompt.allowed);
	else if (sched_getaffinity(0, sizeof(prompt.allowed), &prompt.allowed))
		CPU_ZERO(&prompt.allowed);
	set_slice(on ? SHORTEST_SLICE_NS : 0);
	rings_each_sampler(signal_samples);
}

static void follow(u32 cpu, u64 time)
{
	cpu_set_t one = {};

	if (prompt.is_on && cpu == prompt.cpu)
		prompt.seen_there = time;
	prompt.seen = time;
	if (!prompt.is_on)
		turn(true);
	if (time < prompt.seen_there + STAY_NS || !CPU_ISSET(cpu, &prompt.allowed))
		return;
	CPU_SET(cpu, &one);
	sched_setaffinity(0, sizeof(one), &one);
	prompt.cpu = cpu;
	prompt.seen_there = time;
}

static long count_switches(void)
{
	struct rusage usage = {};

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* The thread cannot have run here, if the tracer has all along; but it may have moved. */
static bool is_still(const struct moment *moment)
{
	const struct thread *thread = this_thread();
	u8 present[COMPARED_SIZE];
	const size_t size = MIN(moment->stack_size, sizeof(present));
	const struct iovec here = { present, size },
			   there = { (void *)thread->registers[REGISTER_SP], size };

	return process_vm_readv((pid_t)thread->remote, &here, 1, &there, 1, 0) == (ssize_t)size &&
	       !memcmp(present, moment->stack, size) && count_switches() == prompt.switches;
}

void prompt_take_sample(const struct sampled_process *process, struct moment *moment)
{
	if (!runs_python(process)) {
		if (prompt.is_on && moment->time > prompt.seen + GIVE_UP_NS)
			turn(false);
		return;
	}
	prompt.switches = count_switches();
	if (sched_getcpu() == (int)moment->cpu && host_now_ns() - moment->time < MAX_DELAY_NS)
		moment->is_still = is_still;
	follow(moment->cpu, moment->time);
}
