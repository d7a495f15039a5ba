/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tracer patches the target and its descendants. It is attached to all of their threads only
 * while it arms and disarms, and in between to one thread at a time, for a request. It also runs
 * the handlers of samples, and for a script that has nothing else it attaches to no one.
 */
#ifndef SONDE_USER_TRACER_H
#define SONDE_USER_TRACER_H

#include "runtime/user/inside/image_map.h"
#include "runtime/user/common/proc.h"
#include "runtime/user/common/space.h"
#include "runtime/user/tracer/notice.h"
#include "runtime/user/tracer/patching/patch.h"

#define DELETED " (deleted)"
#define TRACER_NAME "sonde-tracer"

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

struct stub {
	u64 address, caller;
};

/* An address space. */
struct memory {
	struct arena arena;
	unsigned int users;
	int fd;
	pid_t pid; /* of the process that it was made for */
	u64 vdso;
	struct file_id program;
	struct host_range strings[2];
	bool entered;	      /* the run's space is mapped in it */
	bool refused;	      /* that could not be done at the attach */
	bool unpatched;	      /* and its gate is closed */
	bool stuck;	      /* something may yet lead to our code, so all of that must stay */
	bool locks_future;    /* what is mapped in it gets locked */
	bool is_warned_of;    /* it cannot be followed everywhere */
	bool is_cramped;      /* it has asked in vain for more memory */
	bool is_out_of_reach; /* at the end, since someone else traces it */
	u32 may;
	u64 shared_size, calls_size;
	u64 seen_alive; /* when that was last checked */
	VEC(struct object *) objects;
	const struct layout *layout; /* in the image map, or NULL */
	u32 n_areas;
	VEC(u64) free_areas;
	VEC(struct stub) kept_stubs; /* that must outlast the run */
};

/* What the scheduler said of a task just before it was asked to stop. */
struct last_sleep {
	bool is_noted;
	u32 cpu;
	u64 last_ran_ms, count;
};

struct task {
	struct task *next;
	pid_t tid, pid;
	struct memory *memory;
	u64 thread;		 /* the address of its struct thread, or 0 */
	u64 keys[N_THREAD_KEYS]; /* that it is listed by there, or NO_KEY */
	u64 pointer;		 /* to its thread-local storage */
	const struct filter *filters;
	const struct filter *next_filter; /* that it is about to install */
	u32 calls_to_trace;		  /* the system calls that it is yet to be seen through */
	bool traced;
	bool parked;	      /* stopped, and left so */
	bool is_wanted;	      /* it alone is to be parked */
	bool is_slow;	      /* the others have waited in vain for it to stop */
	bool job_stopped;     /* by SIGSTOP or the like */
	bool was_used;	      /* for a system call of ours, since it last ran */
	bool holds_parent;    /* the child of a vfork() */
	bool has_left_memory; /* such a child, once its parent runs again */
	bool has_own_ids;     /* it is in a namespace of those */
	bool has_filters_read;
	bool children_seized;
	bool begun;	   /* its process has had its begin event */
	bool ends_process; /* it has called exit_group() */
	u32 n_nudges;
	int interruption; /* the status that told of its death while we were busy, or 0 */
	pid_t vfork_child;
	struct last_sleep last_sleep;
	u64 call_start; /* of one with a timeout that is about to start again, or 0 */
	struct resumption *resumption;
	struct identity identity;
	u64 waited_ns; /* as it was last told */
};

#define NO_KEY U64_MAX

/* The signal that a stop at a system call seems to be for. */
#define SYSCALL_STOP (SIGTRAP | 0x80)

/* Below a task's red zone, this much is for what the arguments of a system call point to. */
#define ARGUMENT_ROOM 72

/* The kernel's codes for a system call that is to start again, on one condition or another. */
#define ERESTARTSYS 512
#define ERESTARTNOHAND 514
#define ERESTART_RESTARTBLOCK 516

static inline bool is_restart(long result)
{
	return result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK;
}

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
	u32 *liveness;
	const struct sonde_site *sites, *sites_end;
	VEC(const struct sonde_site *) lives; /* those of processes' and threads' events */
	const struct shared_image
		*awaits_sites; /* the last that was asked for, until they have come */
	u64 awaits_tables_since;
	struct task *tasks;
	enum parking parking;
	bool holds_all; /* no task is let go of, even while it runs */
	bool leaving;
	bool failed;
	struct {
		pid_t tid;
		int status;
	} put_aside; /* what waitpid() said of one task while another was awaited */
};

struct registers;

extern struct tracer tracer;

#define each_task(name) for (struct task *name = tracer.tasks; name; name = name->next)

static inline bool should_park(const struct task *task)
{
	return task->traced && (task->is_wanted || tracer.parking == PARKING_ALL ||
				(tracer.parking == PARKING_SLOW && task->is_slow));
}

/* main.c */
void tell(enum notice_kind kind, const struct sonde_site *site, const char *format, ...)
	__printf(3, 4);
/* Each process that loads a file would have the same to say of its sites. */
bool is_first_notice(const struct sonde_site *site, bool is_armed);
/* Lets the run end without the tracer, which has yet to wait for the task. reason may be NULL. */
void linger_for(const struct task *task, const char *reason);

static inline const char *text_of(sonde_text text)
{
	return sonde_run_text(tracer.run, text);
}

/* task.c */
/* For reading a file of each task, which must come less often where there are many. */
u64 tasks_polling_period(u64 shortest_ns);
struct task *task_find(pid_t tid);
struct task *task_create(pid_t tid, pid_t pid, struct memory *memory);
void task_destroy(struct task *task);
/* Returns false, with errno set, if it may not be traced. */
bool task_seize(struct task *task);
/* Returns what waitpid() says of it next, or 0 if it is dying. */
int task_await(struct task *task);

/* The rest need the task to be stopped. */
long task_ptrace(const struct task *task, int request, void *address, u64 data);
/* Has it stop again at the start or the end of a system call. */
bool task_step(struct task *task);
/* Makes a system call in its name. Returns as the kernel does. */
long task_syscall(struct task *task, long number, u64 a, u64 b, u64 c, u64 d);
long task_syscall_with(struct task *task, long number, const u64 args[6]);

/* memory.c */
struct memory *memory_open(pid_t pid, pid_t tid);
struct memory *memory_fork(const struct task *parent, pid_t child);
void memory_put(struct memory *memory);
bool memory_is_open(const struct memory *memory);
bool memory_read(const struct memory *memory, u64 address, void *to, size_t size);
bool memory_write(const struct memory *memory, u64 address, const void *from, size_t size);
int read_mappings(struct arena *arena, pid_t tid, struct mappings *mappings);

/* Where the runtime's variables and its stubs are, in every process. */
struct landmarks {
	u64 process, gate, callers, caller_stubs, handler_stubs, injected;
};

extern struct landmarks landmarks;

#define FIELD_GET(memory, type, base, field, to) \
	memory_read(memory, (base) + offsetof(struct type, field), to, sizeof(*(to)))
#define FIELD_SET(memory, type, base, field, value)                 \
	memory_write(memory, (base) + offsetof(struct type, field), \
		     &(typeof(((struct type *)0)->field)){ value }, \
		     sizeof(((struct type *)0)->field))

#define THREAD_FIELD(task, field) ((task)->thread + offsetof(struct thread, field))
#define thread_get(task, field, to) FIELD_GET((task)->memory, thread, (task)->thread, field, to)
#define thread_set(task, field, value) \
	FIELD_SET((task)->memory, thread, (task)->thread, field, value)
#define PROCESS_FIELD(field) (landmarks.process + offsetof(struct process, field))
#define process_get(memory, field, to) FIELD_GET(memory, process, landmarks.process, field, to)
#define process_set(memory, field, value) \
	FIELD_SET(memory, process, landmarks.process, field, value)
#define gate_set(memory, field, value) FIELD_SET(memory, gate, landmarks.gate, field, value)

/* room.c. These return 0 or a negative errno, and need the task to be stopped. */
long map_private(struct task *task, u64 start, u64 size, int protection);
long map_shared(struct task *task);
long grow_shared(struct task *task);
long grow_calls(struct task *task);
/* Returns the answer to REQUEST_LOCK_MEMORY. */
long lock_memory(struct task *task, int flags);

static inline u64 nth_area(u32 n)
{
	return space.start + SPACE_AREAS + n * AREA_STRIDE;
}

/* enter.c: maps the run's space into a process, or takes over the copy that a fork has made. */
int enter_process(struct task *task, struct failure *why);
void enter_fork(struct task *task);
size_t anchors_size(void);

/* leave.c. All of the process's tasks must be parked: outside hits, and then outside our code. */
void close_process(struct task *task);
void leave_process(struct task *task);
/* Whether a signal's handler is to return to our code. */
bool will_return_to_us(const struct task *task);

/* threads.c. The first two are for a stopped task. A fork's child goes on with a copied struct. */
int thread_start(struct task *task, u64 copied, struct failure *why);
void thread_list_by_pointer(struct task *task);
/* For a thread whose pointer has come to be that of an unknown one too. */
void thread_unlist_by_pointer(struct task *task);
void thread_end(struct task *task);

/* handlers.c: puts stubs in the place of a process's signal handlers, and back. */
void wrap_handlers(struct task *task);
bool unwrap_handlers(struct task *task);

/* filters.c. A task's seccomp filters are read at its first stop, if they may be. */
void filters_read(struct task *task);
bool filters_are_known(const struct task *task);
bool filters_allow(const struct filter *filters, long number, const u64 args[6]);
/* At the start and the end of a call that may install one. */
void filters_expect(struct task *task, long number, const u64 args[6]);
void filters_confirm(struct task *task, long number, const u64 args[6], long result);
/* For a task that may have installed any. */
void filters_distrust(struct task *task);
/* Takes from a process what one of its tasks may not do. */
void permissions_narrow(const struct task *task);

/* arm.c: brings the patches into line with what the task's process has mapped. */
void arm_process(struct task *task);
/* Replaces one entry of the list in struct process. */
void relist_moved_code(const struct memory *memory, u64 old, u64 new);
void object_put(struct object *object);
bool is_our_address(const struct memory *memory, u64 address);
struct anchors *make_anchors(struct arena *arena, const struct memory *memory, size_t *size);

/* edits.c: patches a file that has just been found in a process, and takes all patches out. */
void arm_object(struct task *task, struct object *object);
void unpatch(struct memory *memory);

/* code_in_use.c */
void find_code_in_use(const struct memory *memory, const struct object *object,
		      struct route *route);

/* layouts.c: brings the layout of the task's memory up to date, if the run has an image map. */
void update_layout(const struct task *task, const struct mappings *mappings);
/* Leaves out an image that starts below lowest, as for further parts of one image's code. */
struct placement *place_mapping(pid_t pid, pid_t tid, const struct mapping *code, u64 lowest);
/* Whether it is worth waiting for the console to send the tables of new images. */
bool tables_are_due(void);

/* Otherwise the image map is there only to tell the console of new files. */
static inline bool follows_mappings(void)
{
	return tracer.shared->image_map->wants || space.uses & SONDE_USES_MAPPINGS;
}

/* images.c. Returns NULL unless it is code from a file or the vDSO, and there is room for it. */
struct sonde_image *image_of_mapping(pid_t tid, const struct mapping *code);

/* stops.c: deals with what waitpid() says of a task, and lets it go on unless it is parked. */
void handle_status(pid_t tid, int status);
/* For those that have died while they were used. */
void end_interrupted_tasks(void);
/* Deals with a stop of one task, if it has made any. */
void keep_going(struct task *task);
/* Attaches to one task and parks it. Returns false if that is not allowed, or it has ended. */
bool borrow(struct task *task);
/* Lets go of it too, if nothing else is to be done with it. */
void unpark(struct task *task);
/* Lets a borrowed one run for a moment. */
void nudge(struct task *task);
bool is_in_hit(const struct task *task);

/* sleeps.c */
void sleep_note(struct task *task);
/* How often it has slept or stopped; 0 if the kernel does not tell. */
u64 sleep_count(const struct task *task);
/* For a task that has stopped since the note. It is never too early, and now if it is unknown. */
u64 sleep_start(const struct task *task);

/* timeouts.c. The second makes the ptrace request that lets a stopped task run. */
void timeouts_note(struct task *task, struct registers *registers);
long task_go_on(struct task *task, int request, int signal);

/* resume.c: has a system call go on that only our stop has cut short. */
void hide_interruption(struct task *task);
/* At the end of that call, or at a signal. Returns false if the task was in no such call. */
bool finish_resumption(struct task *task, int signal);
/* Serves the tasks that are in such calls, and no others, until those are over. */
void await_resumptions(void);
/* Returns the address, or 0. */
u64 put_below_stack(const struct task *task, struct registers *registers, const void *data,
		    size_t size);

/* traced_calls.c: for a task at the start or the end of a system call. */
void traced_call_stopped(struct task *task);
void traced_call_failed(struct task *task, long number);
const char *why_untraced(const struct task *task);
/* For a task that was stopped when its hook had not yet been there to pass. */
void trace_call_if_due(struct task *task);

/* requests.c. The second is for while the tracer waits for a hit, and so may be anywhere. */
void requests_listen(void);
bool requests_serve(void);
void requests_serve_hits(void);
/* How soon to look again, for the sake of a process that cannot ring; or 0. */
u64 requests_patience_ns(void);

/* watchdog.c: finds out about the threads and processes that were killed or stopped. */
u64 watchdog_period_ns(void);
void watchdog_check(bool at_once);
void watchdog_check_vcpus(void);
/* For a thread that is known to be dead. */
void free_vcpu_of(pid_t tid);

/* life.c: births, execs and deaths. */
void task_spawned(struct task *parent, pid_t tid, bool vfork);
/* For a task that stopped before its parent said so. */
void task_arrived_early(pid_t tid);
void task_executed(struct task *task);
void task_ended(struct task *task);
void task_begun(struct task *task);
/* Keeps what the handlers of its end may ask about a task. */
void task_remember(struct task *task);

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
struct usage find_usage(pid_t tid);
/* Returns false, and changes nothing, if the thread is gone. */
bool identify(pid_t tid, struct identity *identity);

/* waits.c. The period is 0 if the script does not follow calls. */
u64 waits_period_ns(void);
void waits_tell(void);

/* counters.c: for a new thread, which has its area and is stopped. */
int counters_start(struct task *task, struct failure *why);

/* descriptors.c: returns the stopped task's own copy of a descriptor, or a negative errno. */
long descriptor_give(struct task *task, int fd);
/* The other way round. */
int descriptor_copy(const struct task *task, int theirs);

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

#endif
