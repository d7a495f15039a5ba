// SPDX-License-Identifier: GPL-2.0
/* The answering side of inside/request.h. */
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/user/tracer/tracer.h"

#define MUTE_PATIENCE_NS 200000
#define MAX_COPY (64 * KIB)

/* The tracer waits for signals, so a thread turns the bell into one. */
static __noreturn void *listen_for_bell(void *bell)
{
	for (;;) {
		u32 rings = load_acquire((u32 *)bell);

		kill(getpid(), SIGCHLD);
		syscall(SYS_futex, bell, FUTEX_WAIT, rings, NULL);
	}
}

void requests_listen(void)
{
	pthread_t listener;
	int error = pthread_create(&listener, NULL, listen_for_bell, &tracer.shared->mailbox.bell);

	if (error)
		tell(NOTICE_ERROR, NULL, "cannot start the tracer: %s", strerror(error));
}

u64 requests_patience_ns(void)
{
	each_task(task)
		if (task->thread && !(task->memory->may & MAY_WAIT))
			return MUTE_PATIENCE_NS;
	return 0;
}

static long reply(const struct task *task, u64 address, const void *answer, size_t size)
{
	return memory_write(task->memory, address, answer, size) ? 0 : -EFAULT;
}

/* Not through /proc, which would ignore the protection of pages. */
static long copy(const struct task *task, u64 from, u64 to, u64 size)
{
	static char buffer[MAX_COPY];
	const struct iovec here = { buffer, MIN(size, sizeof(buffer)) };

	if (process_vm_readv(task->tid, &here, 1, &(struct iovec){ (void *)from, size }, 1, 0) !=
		    (ssize_t)size ||
	    process_vm_writev(task->tid, &here, 1, &(struct iovec){ (void *)to, size }, 1, 0) !=
		    (ssize_t)size)
		return -EFAULT;
	return 0;
}

static long stand_in(struct task *task, enum request_kind kind, const u64 *arguments)
{
	char name[NAME_SIZE];
	struct usage usage;

	switch (kind) {
	case REQUEST_IDENTIFY:
		identify(task->tid, &task->identity);
		return reply(task, arguments[0], &task->identity, sizeof(task->identity));
	case REQUEST_USAGE:
		usage = find_usage(task->tid);
		return reply(task, arguments[0], &usage, sizeof(usage));
	case REQUEST_PARENT_NAME:
		process_name_read((u32)task_status(task->tid, "PPid", 0), name);
		return reply(task, arguments[0], name, sizeof(name));
	case REQUEST_READ:
		return copy(task, arguments[1], arguments[0], arguments[2]);
	case REQUEST_WRITE:
		return copy(task, arguments[0], arguments[1], arguments[2]);
	default:
		for (int number = 1; number <= MAX_SIGNAL; number++)
			if (arguments[0] & SIGNAL_BIT(number))
				syscall(SYS_tgkill, task->pid, task->tid, number);
		return 0;
	}
}

static long run_for_stopped(struct task *task, enum request_kind kind, const u64 *arguments)
{
	switch (kind) {
	case REQUEST_MAP_SHARED:
		return grow_shared(task);
	case REQUEST_MAP_CALLS:
		/* Another thread may have asked first. */
		return arguments[0] == space.start + SPACE_CALLS + task->memory->calls_size ?
			       grow_calls(task) :
			       0;
	case REQUEST_LINKER:
		arm_process(task);
		return 0;
	case REQUEST_LOCK_MEMORY:
		return lock_memory(task, (int)arguments[0]);
	default:
		task->calls_to_trace++;
		return 0;
	}
}

static void answer(struct request *request, long result)
{
	request->result = result;
	store_release(&request->state, REQUEST_DONE);
	syscall(SYS_futex, &request->state, FUTEX_WAKE, 1, NULL);
}

static void tell_of_failure(struct task *task, enum request_kind kind, const u64 *arguments)
{
	if (kind == REQUEST_TRACE_CALL || kind == REQUEST_LINKER) {
		traced_call_failed(task, kind == REQUEST_TRACE_CALL ? (long)arguments[0] : -1);
	} else if (kind != REQUEST_LOCK_MEMORY && !task->memory->is_cramped) {
		task->memory->is_cramped = true;
		tell(NOTICE_WARNING, NULL, "the run's memory cannot grow in process %d: %s",
		     task->pid, why_untraced(task));
	}
}

static long decline(struct task *task, enum request_kind kind, const u64 *arguments)
{
	if (task && !task->interruption && !tracer.leaving && !task_has_ended(task->tid))
		tell_of_failure(task, kind, arguments);
	return kind == REQUEST_LOCK_MEMORY ? REQUEST_DECLINED : -EPERM;
}

/*
 * The program could change the request meanwhile. At the end all threads are followed anyway.
 * The child of a vfork() that was under way at the attach asks in the name of its parent.
 */
static void serve(struct request *request)
{
	const struct request asked = *request;
	struct task *task = task_find((pid_t)asked.tid);

	store_relaxed(&request->state, REQUEST_TAKEN);
	if (task && asked.kind < REQUEST_MAP_SHARED) {
		answer(request, stand_in(task, asked.kind, asked.arguments));
	} else if (!task || tracer.holds_all || task_waits_for_child(task->tid) || !borrow(task)) {
		answer(request, decline(task, asked.kind, asked.arguments));
	} else {
		answer(request, run_for_stopped(task, asked.kind, asked.arguments));
		unpark(task);
	}
}

static bool serve_up_to(enum request_kind last)
{
	bool any = false;

	for (u32 i = 0; i < N_REQUESTS; i++) {
		struct request *request = &tracer.shared->mailbox.requests[i];

		if (load_acquire(&request->state) != REQUEST_ASKED || request->kind > last)
			continue;
		serve(request);
		any = true;
	}
	return any;
}

bool requests_serve(void)
{
	bool any = serve_up_to(REQUEST_TRACE_CALL);

	end_interrupted_tasks();
	return any;
}

/* Only these can keep a thread on its virtual CPU. */
void requests_serve_hits(void)
{
	static bool is_serving;

	if (is_serving)
		return;
	is_serving = true;
	serve_up_to(REQUEST_MAP_SHARED);
	watchdog_check_vcpus();
	is_serving = false;
}
