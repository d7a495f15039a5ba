/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tracer patches the target and its descendants, and stays attached to them with ptrace. No hit
 * involves it unless the site took a trap, or the handler made a bad read. It also runs the
 * handlers of samples, and for a script that has nothing else it attaches to no one.
 */
#ifndef SONDE_USER_TRACER_H
#define SONDE_USER_TRACER_H

#include "runtime/user/inside/atlas.h"
#include "runtime/user/proc.h"
#include "runtime/user/space.h"
#include "runtime/user/tracer/news.h"
#include "runtime/user/tracer/patch.h"

#define DELETED " (deleted)"

/* A line of /proc/PID/maps, or a perf record of one. */
struct mapping {
	u64 start, end, offset;
	struct file_id id;
	bool executable;
	const char *path;
	u64 time; /* when it was made, if a record told of it; else 0 */
};

static inline bool is_of_file(const struct mapping *mapping)
{
	return mapping->path[0] == '/' && mapping->id.inode;
}

struct mappings {
	VEC_FIELDS(struct mapping);
};

/* A patch as one process has it. */
struct armed {
	const struct patch *patch;
	u64 address, trampoline;
	u8 length;	    /* of what was written */
	u8 moved[MAX_JUMP]; /* where in the trampoline each covered instruction went; or 0 */
	u64 next_pass;	    /* where a jump from within the function should lead instead */
};

/* A moved jump to the head of a loop takes its destination from a word in the trampolines. */
struct loop_jump {
	u64 word, head;
};

struct loop_jumps {
	VEC_FIELDS(struct loop_jump);
};

/* A file's code in one process. It does not change once it is armed, so forks share it. */
struct object {
	unsigned int users;
	struct arena arena;
	const struct file *file;
	u64 bias;
	u64 trampolines, trampolines_size;
	VEC(struct armed) armed; /* in order of address */
	struct loop_jumps loop_jumps;
	VEC(u64) semaphores;
};

/* An address space. */
struct memory {
	struct arena arena;
	unsigned int users;
	int fd;
	u64 vdso;
	struct file_id program;
	struct host_range strings[2];
	bool unpatched; /* but for the hooks */
	bool stuck;	/* a patch could not be taken out, so all that it leads to must stay */
	bool entered;	/* the run's space is mapped in it */
	bool refused;	/* that could not be done at the attach */
	VEC(struct object *) objects;
	const struct layout *layout; /* in the atlas, or NULL */
	u32 n_areas;
	VEC(u64) free_areas;
};

struct task {
	struct task *next;
	pid_t tid, pid;
	struct memory *memory;
	u64 thread;	   /* the address of its struct thread, or 0 */
	bool parked;	   /* stopped, and left so */
	bool is_slow;	   /* the others have waited in vain for it to stop */
	bool must_wait;	   /* it stays parked until the probes are off */
	bool job_stopped;  /* by SIGSTOP or the like */
	bool holds_parent; /* the child of a vfork() */
	bool children_seized;
	bool begun;	  /* its process has had its begin event */
	bool stepping;	  /* out of our code, with signals blocked */
	u64 mask;	  /* its own, meanwhile */
	int interruption; /* the status that told of its death while we were busy, or 0 */
	pid_t finisher;	  /* of the hit that it died in, or 0 */
	struct identity identity;
	u64 waited_ns; /* as it was last told */
};

/* Which tasks are being stopped. */
enum parking {
	PARKING_NONE,
	PARKING_SLOW,
	PARKING_ALL,
};

struct tracer {
	struct arena arena;
	struct inside_run *shared;
	struct sonde_run *run;
	u32 *presence;
	const struct sonde_site *sites, *sites_end;
	const struct atlas_image
		*awaits_sites; /* the last that was asked for, until they have come */
	u64 awaits_tables_since;
	struct task *tasks;
	enum parking parking;
	bool leaving;
	bool failed;
	VEC(pid_t) finishers; /* processes that are finishing hits */
};

extern struct tracer tracer;

#define each_task(name) for (struct task *name = tracer.tasks; name; name = name->next)

static inline bool should_park(const struct task *task)
{
	return tracer.parking == PARKING_ALL || (tracer.parking == PARKING_SLOW && task->is_slow);
}

/* main.c */
void tell(enum news_kind kind, const struct sonde_site *site, const char *format, ...)
	__printf(3, 4);
/* Lets the run end without the tracer, which has yet to wait for this task. */
void linger_for(const struct task *task);

static inline const char *text_of(sonde_text text)
{
	return sonde_run_text(tracer.run, text);
}

/* task.c. All but the first four need the task to be stopped. */
/* For reading a file of each task, which must come less often where there are many. */
u64 tasks_polling_period(u64 shortest_ns);
struct task *task_find(pid_t tid);
struct task *task_create(pid_t tid, pid_t pid, struct memory *memory);
void task_destroy(struct task *task);
long task_ptrace(const struct task *task, int request, void *address, u64 data);
/* Sets the signal mask, and returns the old one. */
u64 task_swap_mask(const struct task *task, u64 mask);
/* Has it stop again after one instruction, or at the end of the system call that it is in. */
bool task_step(struct task *task);
/* Makes a system call in its name. Returns as the kernel does. */
long task_syscall(struct task *task, long number, u64 a, u64 b, u64 c, u64 d);
long task_syscall_with(struct task *task, long number, const u64 args[6]);

/* Every signal but those that faults and steps raise, which it would be fatal to block. */
#define SIGNAL_BIT(number) (1ULL << ((number)-1))
#define ASYNCHRONOUS_SIGNALS                                                                    \
	~(SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | \
	  SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGSYS))

/* memory.c */
struct memory *memory_open(pid_t tid);
struct memory *memory_fork(const struct task *parent, pid_t child);
void memory_put(struct memory *memory);
bool memory_read(const struct memory *memory, u64 address, void *to, size_t size);
bool memory_write(const struct memory *memory, u64 address, const void *from, size_t size);
int read_mappings(struct arena *arena, pid_t tid, struct mappings *mappings);
/* Returns 0 or a negative errno. */
long map_private(struct task *task, u64 start, u64 size, int protection);

static inline u64 nth_area(u32 n)
{
	return space.start + SPACE_AREAS + n * tracer.shared->area_stride;
}

#define THREAD_FIELD(task, field) ((task)->thread + offsetof(struct thread, field))
#define thread_get(task, field, to) \
	memory_read((task)->memory, THREAD_FIELD(task, field), to, sizeof(*(to)))
#define thread_set(task, field, value)                                \
	memory_write((task)->memory, THREAD_FIELD(task, field),       \
		     &(typeof(((struct thread *)0)->field)){ value }, \
		     sizeof(((struct thread *)0)->field))

/* enter.c: maps the run's space into a process, and gives each thread its area. */
int enter_process(struct task *task, struct failure *why);
int enter_thread(struct task *task, struct failure *why);
/* All of the process's tasks must be parked outside our code. */
void leave_process(struct task *task);

/* arm.c: brings the patches into line with what the task's process has mapped. */
void arm_process(struct task *task);
/* Exceptions need the hooks for as long as return addresses are replaced. */
void unpatch(struct memory *memory, bool hooks);
void object_put(struct object *object);
const struct armed *find_armed(const struct memory *memory, u64 address);
bool is_trampoline(const struct memory *memory, u64 address);
struct anchors *make_anchors(struct arena *arena, const struct memory *memory, size_t *size);

/* code_in_use.c: returns a bit for each byte of the object's code, as is_landing() takes them. */
u8 *find_code_in_use(struct arena *arena, const struct memory *memory, const struct object *object);

/* survey.c: brings the layout of the task's memory up to date, if the run has an atlas. */
void survey(const struct task *task, const struct mappings *mappings);
/* Leaves out an image that starts below lowest, as for further parts of one image's code. */
struct placement *place_mapping(pid_t pid, pid_t tid, const struct mapping *code, u64 lowest);
/* Whether it is worth waiting for the console to send the tables of new images. */
bool tables_are_due(void);

/* Otherwise the atlas is there only to tell the console of new files. */
static inline bool follows_mappings(void)
{
	return tracer.shared->atlas->wants || space.uses & SONDE_USES_MAPPINGS;
}

/* images.c. Returns NULL unless it is code from a file or the vDSO, and there is room for it. */
struct sonde_image *image_of_mapping(pid_t tid, const struct mapping *code);

/* stops.c: deals with what waitpid() says of a task, and lets it go on unless it is parked. */
void handle_status(pid_t tid, int status);
/* For a handler in the tracer: the lock that it wants may be held by a task that has stopped. */
void serve_lock_holders(void);
void unpark(struct task *task);
bool is_in_our_code(const struct task *task);

/* life.c: births, execs and deaths. */
void task_spawned(struct task *parent, pid_t tid, bool vfork);
/* For a task that stopped before its parent said so. */
void task_arrived_early(pid_t tid);
void task_executed(struct task *task);
void task_ended(struct task *task, bool stopped);
void task_begun(struct task *task);

/* The thread in whose name a handler runs in the tracer. */
struct subject {
	pid_t pid, tid;
	const struct identity *identity;
	const struct anchors *anchors;
	const struct moment *moment; /* NULL but in a sample */
};

/* fire.c. The hit's registers are in the order of struct thread's. */
void fire_as(const struct subject *subject, struct sonde_hit hit);
bool site_covers(const struct sonde_site *site, pid_t pid, struct file_id program);
/* Returns false, and changes nothing, if the thread is gone. */
bool identify(pid_t tid, struct identity *identity);

/* waits.c. The period is 0 if the script does not follow calls. */
u64 waits_period_ns(void);
void waits_tell(void);

/* counters.c: for a new thread, which has its area and is stopped. */
int counters_start(struct task *task, struct failure *why);

/*
 * descriptors.c: returns the stopped task's own copy of a descriptor, or a negative errno. The
 * scratch is some memory of the task's.
 */
long descriptor_give(struct task *task, int fd, u64 scratch);

/* park.c. The first two are for use in a round, and return false if some task is slow to stop. */
bool park_all(void);
bool await_parking(void);
void unpark_all(void);
/* Repeats a round until it succeeds. Returns NULL then, or a task that is missing at the deadline.
 */
const struct task *park_in_rounds(bool (*round)(void), u64 deadline);

/* rseq.c: for a stopped task, before anything else moves it. */
void abort_restartable_sequence(const struct task *task);

/* attach.c. The command of -c is a copy of the agent until it is released. */
bool is_held_command(pid_t pid);
int attach(struct failure *why);
void detach(void);

/* finish.c: has a new process run what is left of the hit that a task is dying in. */
void finish_hit(struct task *task);
void await_finisher(const struct task *task);
bool is_in_handler(const struct task *task);
void await_finishers(void);

#endif
