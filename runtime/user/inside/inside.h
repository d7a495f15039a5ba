/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of the user runtime that runs inside the probed program. It is linked with core into one
 * image that needs no C library, and that lies at the same address in the agent and in each probed
 * process, as do the script and the run's memory. So a pointer means the same in all of them.
 *
 * The tracer keeps signals from a thread that is in here, which does for core what turning
 * interrupts off does in the kernel.
 */
#ifndef SONDE_USER_INSIDE_H
#define SONDE_USER_INSIDE_H

#include "runtime/core/event.h"
#include "runtime/core/host.h"
#include "runtime/user/inside/x86_64.h"

#define PAGE 4096ULL
/* A process cannot see the kernel's ticks, so they are those of Debian's kernels. */
#define NS_PER_JIFFY (SONDE_SECOND / 250)

/* What core takes for a CPU. A thread borrows one for each hit. */
struct seat {
	u32 taken;
	struct sonde_cpu *cpu;
} CACHE_ALIGNED;

struct events {
	struct sonde_event *v; /* in the order of their sites */
	u32 n;
};

/* In shared memory. */
struct inside_run {
	struct sonde_run *run;
	struct atlas *atlas; /* NULL if the script wants no stacks or symbols */
	u32 call_size;	     /* of a struct call with room for any site's values */
	u64 area_stride;     /* a power of two */
	struct events counters, samplers;
	u32 n_seats;
	struct seat seats[];
};

static inline bool takes_samples(const struct inside_run *shared)
{
	for (u32 i = 0; i < shared->samplers.n; i++)
		if (shared->samplers.v[i].name)
			return true;
	return false;
}

/* Places that the runtime watches for its own sake. */
enum hook {
	HOOK_NONE,
	HOOK_LINKER, /* the dynamic linker has loaded or unloaded something */
	HOOK_UNWIND, /* the unwinder is about to read return addresses, and leave frames */
	HOOK_CATCH,
	HOOK_WALK,  /* it is about to read them for a backtrace */
	HOOK_FRAME, /* it is asked about a frame */
};

/* All that happens at one address. */
struct probe {
	u64 address;
	u32 hook;
	u32 n_calls, n_returns;
	const struct sonde_site *sites[]; /* the return sites last */
};

/* An unfinished call, whose return address is now that of its thunk. */
struct call {
	u64 *slot;		       /* of the return address; NULL if this is not in use */
	u64 resume;		       /* what was there; another thunk after a tail call */
	u64 caller;		       /* the address at the end of such a chain */
	const struct sonde_site *site; /* NULL where a backtrace ends */
	struct call *next_free;
	bool suspended; /* the unwinder has been given the true address */
	u64 entry[];
};

/* What the kernel counts for every thread. */
struct usage {
	u64 cpu_ns;
	u64 minor_faults, major_faults;
	u64 sleeps, preemptions;
};

struct counts {
	u32 wanted; /* a bit for each counter that is for this thread */
	u64 at_hit[SONDE_MAX_COUNTERS];
	u64 in_hits[SONDE_MAX_COUNTERS];
};

/* What absence.c last found out. */
struct presence {
	u64 seen;
	u64 lag; /* of the thread's CPU clock */
	u64 sleeps, preemptions;
	u64 waited, told; /* for a CPU: as of the last switch, and as the tracer last said */
};

/* What a thread that is not the current one would say of itself. */
struct identity {
	u32 ppid, uid, euid, gid, egid;
	u64 utime, stime;
	char name[16];
	struct usage usage; /* if the script has counters */
};

struct agent_facts {
	u32 pid, uid, n_cpus;
	bool cycles_tell_time; /* the kernel itself keeps time by cpu_cycles() */
};

struct quick_clock {
	u64 start_ns, start_cycles; /* an exact reading */
	u64 scale;		    /* nanoseconds a cycle, in fixed point */
	u64 latest_ns;
	bool trusted; /* the scale before foretold that reading */
};

/* Private to each process. */
struct anchors {
	const struct layout *layout; /* or NULL */
	u32 count;
	struct {
		u64 address; /* 0 while the file is not mapped */
		const char *name;
	} v[];
};

/* As thread->remote, in a process that finishes the handler of a dead one. */
#define DEAD_PROCESS 0x7fffffff

struct thread {
	struct thread *self;
	const u32 *tracer; /* a robust futex that the tracer holds */
	u64 clock;	   /* the address of the vDSO's clock_gettime() */
	u32 remote;	   /* the process whose memory is read, if it is not this one */
	u8 busy;	   /* in a hit */
	u8 held;   /* the tracer has blocked signals, and held_mask is to be set after the hit */
	u8 seated; /* it may have a seat */
	u64 held_mask;
	struct frame *frame;
	u64 clock_frame;
	u64 resume;
	u64 registers[N_REGISTERS];

	struct inside_run *shared;
	const struct anchors *anchors;
	struct agent_facts agent;
	struct host_range strings[2];	 /* by enum host_strings */
	const struct identity *identity; /* NULL for the thread that runs the handler */
	const struct moment *moment;	 /* NULL but in a sample */
	u32 pid, tid;			 /* 0 in the agent's threads */
	u32 seat;			 /* the one that it had last */
	u32 spins;
	void (*while_waiting)(void); /* for a lock; only in the tracer */
	struct call *free_calls;
	u64 *walk_slot; /* of the return address of an unfinished backtrace */
	u64 walk_caller;
	struct quick_clock quick_clocks[2];
	struct presence presence;
	struct counts counts;

	/* These outlast the thread, as the calls of a coroutine may. */
	u32 n_calls CACHE_ALIGNED; /* that have ever been used */
	u32 n_suspended;
	u32 sweep_delay;
	u64 thrown_from; /* the lowest stack pointer since calls were suspended */
	char calls[] CACHE_ALIGNED;
};

/* A thread's area holds its thunks, its stack and its struct, in that order. */
#define MAX_CALLS 1023
#define AREA_THUNKS_SIZE ((MAX_CALLS + 1ULL) * THUNK_SIZE) /* the first place holds a pointer */
#define AREA_STACK_SIZE (128 * 1024ULL)
#define AREA_THREAD (AREA_THUNKS_SIZE + AREA_STACK_SIZE)

static inline u64 area_size(const struct inside_run *shared)
{
	return ROUND_UP(AREA_THREAD + sizeof(struct thread) + (u64)MAX_CALLS * shared->call_size,
			PAGE);
}

static inline u64 area_of(const struct inside_run *shared, u64 address)
{
	return address & -shared->area_stride;
}

static inline u64 thunk_of(u64 area, u32 call)
{
	return area + (call + 1ULL) * THUNK_SIZE;
}

/* After an area come the pages through which the CPU's counters are read. */
#define COUNTER_PAGES_SIZE ((u64)SONDE_MAX_COUNTERS * SONDE_MAX_PMUS * PAGE)

static inline u64 counter_page(const struct inside_run *shared, u64 thread, u32 index, u32 pmu)
{
	return thread - AREA_THREAD + shared->area_stride -
	       (index * SONDE_MAX_PMUS + pmu + 1) * PAGE;
}

static inline bool site_is_for(const struct sonde_site *site, u32 pid)
{
	return !site->param[SONDE_PARAM_PID] || site->param[SONDE_PARAM_PID] == pid;
}

/* The assembly calls these: two in hit.c, and one in memory.c. */
void inside_entered(struct thread *thread, struct frame *frame);
void inside_returned(struct thread *thread, struct frame *frame);
bool inside_copy_remote(void *to, const void *from, u64 size, bool writing);

/* clock.c. CLOCK_REALTIME or CLOCK_MONOTONIC, to within about 100 ns. */
u64 quick_clock_read(int id);

/* counters.c. usage_read() leaves out the time. */
void counters_pause(struct thread *thread);
void counters_resume(struct thread *thread);
void usage_read(struct usage *usage);
u64 usage_cpu_ns(void);

/* Whether a software event is one of those in a struct usage. */
static inline bool thread_counts(const struct sonde_event *event)
{
	return event->config <= SONDE_MAJOR_FAULTS && event->config != SONDE_CPU_MIGRATIONS;
}

/* absence.c: how long a thread has run, and has waited to. Never to be called in the target. */
bool schedule_read(u32 tid, u64 *cpu_ns, u64 *waited_ns);

/* calls.c. A call is taken, given its @entry values, and then either started or released. */
struct call *call_take(struct thread *thread);
void call_start(struct thread *thread, struct call *call, u64 *slot, const struct sonde_site *site);
void call_release(struct thread *thread, struct call *call);
/* The call whose thunk holds an address. */
struct call *call_of(const struct thread *thread, u64 address);
void calls_suspend(struct thread *thread, u64 sp);
/* Those at or below sp have been unwound. */
void calls_resume(struct thread *thread, u64 sp);

#endif
