/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of the user runtime that runs inside the probed program. It is linked with core into one
 * image that needs no C library, and that lies at the same address in the agent and in each probed
 * process, as do the script and the run's memory. So a pointer means the same in all of them.
 *
 * A signal that comes during a hit waits for its end, which does for core what turning interrupts
 * off does in the kernel.
 */
#ifndef SONDE_USER_INSIDE_H
#define SONDE_USER_INSIDE_H

#include "runtime/core/base.h"
#include "runtime/core/events/event.h"
#include "runtime/core/host.h"
#include "runtime/core/calls/user_call.h"
#include "runtime/user/inside/request.h"
#include "runtime/user/inside/cpu/registers.h"

#define PAGE 4096ULL
/* A process cannot see the kernel's ticks, so they are those of Debian's kernels. */
#define NS_PER_JIFFY (SONDE_SECOND / 250)

/*
 * A virtual CPU: the frames, shards and ring that core keeps for a CPU. A thread borrows one for
 * each hit. The last third are each kept by a thread that has many hits, which spares that thread
 * an atomic instruction.
 */
struct vcpu {
	u32 taken;  /* for a hit, by the thread with this id; or 0 */
	u32 keeper; /* likewise */
	u64 mapped; /* its process has at least this much of the shared memory */
	struct sonde_cpu *cpu;
	struct unwind_step *steps; /* for stack_key.c, once that needs them */
} CACHE_ALIGNED;

struct events {
	struct sonde_event *v; /* in the order of their sites */
	u32 n;
};

/*
 * The head of the shared memory, of which a probed process maps only what is in use. These count
 * bytes from here.
 */
struct shared_memory {
	u64 wanted;  /* what each must map, before it looks at anything that is new */
	u64 granted; /* what no hit can be without */
	u64 size;
	u64 used CACHE_ALIGNED;
} CACHE_ALIGNED;

/* In shared memory. */
struct inside_run {
	struct sonde_run *run;
	struct image_map *image_map; /* NULL if the script wants no stacks or symbols */
	u32 call_size;		     /* of a struct user_call with room for any site's values */
	struct events counters, samplers;
	struct note_node *notes; /* these three are for notes.c */
	u64 notes_size, serial;
	u32 n_vcpus;
	struct mailbox mailbox;
	struct vcpu vcpus[];
};

static inline u32 count_lent_vcpus(const struct inside_run *shared)
{
	return shared->n_vcpus - shared->n_vcpus / 3;
}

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
	HOOK_DISCARD, /* of a caught exception, which is all that Rust shows of a catch */
	HOOK_WALK,    /* it is about to read them for a backtrace */
	HOOK_CALLER,  /* the dynamic linker is about to go by its own return address */
	HOOK_RULES,   /* the unwinder looks for those of an address, which may be ours */
	HOOK_SYSCALL, /* that may be one of those in request.h */
};

/* All that happens at one address. */
struct probe {
	u64 address;
	u32 hook;
	u32 flags; /* those of its sites and guards that are among SONDE_SITE_FRAMES */
	u32 conditions;
	s32 goroutine_slot;
	u32 n_calls, n_returns;
	bool may_preempt; /* it is in Go, and to go on at its address is to come here again */
	const struct sonde_site *sites[]; /* the return sites last */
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

/* What off_cpu.c last found out. */
struct sched_stats {
	u64 seen;
	u64 lag; /* of the thread's CPU clock */
	u64 sleeps, preemptions;
	u64 waited, told; /* for a CPU: as of the last switch, and as the tracer last said */
};

#define NAME_SIZE 16
#define MAX_SIGNAL 64
#define SIGNAL_BIT(number) (1ULL << ((number)-1))

/* What a thread that is not the current one would say of itself. */
struct identity {
	u32 ppid, pgid, sid, uid, euid, gid, egid;
	u32 cpu;
	u64 utime, stime;
	char name[NAME_SIZE];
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

/* The keys by which a thread finds itself. The first is of no use if threads share it. */
enum thread_key {
	BY_POINTER,
	BY_OWN_TID,
	N_THREAD_KEYS,
};

/* A return address that has been replaced. */
struct leap {
	u64 *slot;
	u64 stub;
	bool is_suspended; /* the unwinder has been given the true address */
};

#define MAX_LEAPS 1024

/* A siginfo_t, as far as the kernel keeps it. */
struct signal_info {
	int number, error, code;
	u32 rest[9];
};

#define MAX_PUT_OFF 4

/* Copies of the program's memory, which last for one hit. */
#define N_LINES 4
#define LINE_SIZE 512

struct thread {
	struct thread_link {
		u64 key;
		struct thread *next;
	} links[N_THREAD_KEYS];
	struct frame *frame; /* NULL but in a hit */
	/* The stack of the program's signal handlers, once one has run there. */
	u64 wary_start, wary_size;
	u64 registers[N_REGISTERS];

	struct shared_memory *memory;
	struct inside_run *shared;
	struct vcpu *vcpu;	      /* the one that it had last */
	const struct user_call *call; /* that the hit is about */
	u32 pid, tid;		      /* as the agent sees them; 0 in its own threads */
	u32 own_pid;		      /* in the process's namespace */
	u32 remote;		      /* the process whose memory is read, if it is not this one */
	u32 spins;
	u8 has_vcpu;
	bool keeps_vcpu;
	bool missed_preemption;
	u8 n_hits;
	u8 valid_lines;
	u64 raised;  /* the signals that handlers have asked for in this hit */
	u64 pointer; /* to its thread-local storage */
	int (*clock)(int id, void *time);
	const struct anchors *anchors;
	struct agent_facts agent;
	struct host_range strings[2];	 /* by enum host_strings */
	const struct identity *identity; /* NULL for the thread that runs the handler */
	const struct moment *moment;	 /* NULL but in a sample */
	void (*while_waiting)(void);	 /* for a lock; only in the tracer */
	struct quick_clock quick_clocks[2];
	struct own_stack {
		u64 start, end; /* of what is known to be readable */
		u64 floor;	/* below which it cannot go on */
	} own_stack;
	struct sched_stats sched;
	struct counts counts;
	struct signal_info
		put_off[MAX_PUT_OFF]; /* each the next of its kind; or with the number 0 */
	u32 n_leaps, n_suspended;
	u64 thrown_from; /* the lowest stack pointer since leaps were suspended */

	/* The next thread to have this area goes on with the rest as it is. */
	struct user_call *free_calls;
	u32 n_free_calls;
	u32 next_rules;
	u64 rules[4][8]; /* for the unwinder, whose work a signal may interrupt with more */
	u64 line_addresses[N_LINES];
	u8 lines[N_LINES][LINE_SIZE];
	struct leap leaps[MAX_LEAPS];
};

/* What a hit may do, beyond the two in the CPU's port. The process's seccomp filters decide most.
 */
enum permission {
	MAY_YIELD = 1 << 2,
	MAY_WAIT = 1 << 3,  /* on a futex, and wake one */
	MAY_DEFER = 1 << 4, /* a signal */
	MAY_COPY = 1 << 5,
	MAY_ASK_USAGE = 1 << 6,
	MAY_ASK_NAME = 1 << 7, /* and the CPU */
	MAY_ASK_IDS = 1 << 8,
};

#define CALL_BUCKET_BITS 10
#define OWN_LISTS 3

/*
 * The first few frames to come to a bucket each get a list for good, which needs no lock: only one
 * thread at a time can be on a stack. The rest share the last list.
 */
struct call_bucket {
	u64 owners[OWN_LISTS];
	struct user_call *lists[OWN_LISTS + 1];
	u32 lock;
} CACHE_ALIGNED;

/* A handler in struct process has these in its top bits. */
#define HANDLER_TAKES_INFO (1ULL << 63)
#define HANDLER_IS_RESET (1ULL << 62)
#define HANDLER_NESTS (1ULL << 61)
#define HANDLER_ADDRESS (HANDLER_NESTS - 1)

/* What the places in a file's trampolines stand for. It lies after them. */
struct moved_code {
	u64 start, end; /* of the file's own code */
	u64 trampolines;
	u32 is_go;
	u32 n_origins;
	struct origin {
		u64 address;   /* of the instruction that is to run next */
		u32 offset;    /* into the trampolines, from which on this holds */
		u16 depth;     /* how far the stack pointer is below what it would be there */
		bool is_start; /* of a detour, so the program could go on at that address */
	} origins[];
};

#define MAX_MOVED_FILES 256

/* Private to each process. The tracer writes the first fields. */
struct process {
	struct thread *outside; /* in the agent and the tracer: what all of their threads share */
	u32 may;
	struct thread *threads[N_THREAD_KEYS][1 << THREAD_BUCKET_BITS];
	struct inside_run *shared;
	u64 mapped; /* of the shared memory */
	u64 calls_start, calls_end;
	u32 n_moved;
	const struct moved_code *moved[MAX_MOVED_FILES]; /* some may be NULL */
	u64 scratch[32]; /* for the system calls that the tracer makes here */

	u32 calls_lock CACHE_ALIGNED;
	u32 refusals;
	u64 calls_used;
	struct user_call *free_calls;
	u64 handlers[MAX_HANDLERS];
	struct call_bucket buckets[1 << CALL_BUCKET_BITS];
};

/* A fork wipes this page, so a child has no hits until the tracer has taken it on. */
struct gate {
	const u32 *tracer; /* a robust futex that the tracer holds */
	u32 pid;
	u32 is_held; /* hits wait, as the process is about to lose its threads */
} __attribute__((aligned(PAGE)));

extern struct process sonde_inside_process;
extern struct gate sonde_inside_gate;
extern u64 sonde_inside_callers[MAX_CALLERS];
extern const char sonde_inside_caller_stubs[], sonde_inside_handler_stubs[];

static inline bool may(u32 permission)
{
	return load_relaxed(&sonde_inside_process.may) & permission;
}

/* A thread's area holds its stack, its struct, and the pages through which counters are read. */
#define AREA_STRIDE (512 * 1024ULL)
#define AREA_STACK_SIZE (128 * 1024ULL)
#define AREA_SIZE ROUND_UP(AREA_STACK_SIZE + sizeof(struct thread), PAGE)

static inline u64 counter_page(u64 thread, u32 index, u32 pmu)
{
	return thread - AREA_STACK_SIZE + AREA_SIZE + (index * SONDE_MAX_PMUS + pmu) * PAGE;
}

/* Not for a signal's handler, or the way into a hit. */
static inline struct thread *this_thread(void)
{
	return sonde_inside_process.outside ?:
		       (struct thread *)((cpu_stack_pointer() & -AREA_STRIDE) + AREA_STACK_SIZE);
}

static inline bool site_is_for(const struct sonde_site *site, u32 pid)
{
	return !site->param[SONDE_PARAM_PID] || site->param[SONDE_PARAM_PID] == pid;
}

/* The assembly calls these. */
void inside_entered(struct thread *thread, struct frame *frame);
void inside_landed(struct thread *thread, struct frame *frame);
void inside_exiting(struct thread *thread);
struct thread *inside_admit(struct frame *frame);
u64 inside_signalled(int number, struct signal_info *info, struct signal_context *context,
		     u32 index);

/* vcpus.c. Returns false if the process cannot map all that is in use of the shared memory. */
bool keep_pace(struct thread *thread);
bool tracer_is_gone(void);

/* requests.c: has the tracer do something, and returns its answer, or -ESRCH. */
long ask_tracer(struct thread *thread, enum request_kind kind, u64 a, u64 b, u64 c);

/* signals.c */
struct thread *find_own_thread(void);
/* Makes the program's rt_sigaction() for it. */
long signals_set_action(const u64 *registers);
/* These return the signals that were not blocked before. */
u64 signals_block(u64 signals);
u64 signals_block_all(void);
long signal_send(const struct thread *thread, int number);
/* The entry for struct process, or 0 if the action has no handler. */
u64 handler_of(const struct signal_action *action);

/* origins.c: where a signal is to find a thread, and what the unwinder is told of our code. */
u64 place_for_signal(u64 pc, bool is_fault);
void supply_rules(struct thread *thread);
/* Whether an address is in a trampoline or in this image; and what one in a trampoline stands for.
 */
bool is_code_of_ours(u64 pc);
u64 place_in_program(u64 pc);

/* preemption.c. The first returns true if the hit is to end at once, and will come again. */
bool preemption_repeat(struct thread *thread, struct frame *frame);
void preemption_notice(struct thread *thread, int number, struct signal_context *context);

/* calls.c: at a function's first instruction, at any way out of it, and after a leap. */
void calls_enter(struct thread *thread, const struct probe *probe);
void calls_leave(struct thread *thread, const struct probe *probe);
void calls_land(struct thread *thread);

/* leaps.c. Returns what a stub stands for, or else the address itself. */
u64 true_caller(u64 address);
/* Returns false without room. */
bool leap_start(struct thread *thread, u64 *slot);
void leap_end(struct thread *thread, const u64 *slot);
void leaps_suspend(struct thread *thread, u64 sp);
/* Those at or below sp have been unwound. */
void leaps_resume(struct thread *thread, u64 sp);
/* Those from lowest to highest. */
void leaps_give_up(struct thread *thread, u64 lowest, u64 highest);

/* clock.c. The first is for CLOCK_REALTIME or CLOCK_MONOTONIC, to within about 100 ns. */
u64 quick_clock_read(int id);
u64 clock_read(int id);

/* counters.c. usage_read() may leave out the time. */
void counters_pause(struct thread *thread);
void counters_resume(struct thread *thread);
void usage_read(struct usage *usage);
u64 usage_cpu_ns(void);

/* Whether a software event is one of those in a struct usage. */
static inline bool thread_counts(const struct sonde_event *event)
{
	return event->config <= SONDE_MAJOR_FAULTS && event->config != SONDE_CPU_MIGRATIONS;
}

/* off_cpu.c: how long a thread has run, and has waited to. Never to be called in the target. */
bool schedule_read(u32 tid, u64 *cpu_ns, u64 *waited_ns);
/* primitives.c. Likewise. */
void process_name_read(u32 pid, char name[NAME_SIZE]);

#endif
