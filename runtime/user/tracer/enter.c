// SPDX-License-Identifier: GPL-2.0
/* Puts the runtime into a process. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/file.h"
#include "runtime/user/tracer/cpu.h"

#define KERNEL_CAN "the kernel runtime can probe it"

/* Pages of zeroes are left out, and so take no memory. */
static long copy_region(struct task *task, const struct region *region)
{
	static const u8 zeroes[PAGE];
	const u64 end = region->start + region->size;
	long error = map_private(task, region->start, region->size, region->protection);

	for (u64 start = region->start, stop; !error && start < end; start = stop + PAGE) {
		for (stop = start; stop < end && memcmp((void *)stop, zeroes, PAGE) != 0;)
			stop += PAGE;
		if (stop > start && !memory_write(task->memory, start, (void *)start, stop - start))
			error = -errno;
	}
	return error;
}

size_t anchors_size(void)
{
	struct arena arena __cleanup(arena_deinit) = {};
	size_t size;

	make_anchors(&arena, &(struct memory){}, &size);
	return size;
}

static bool has_shadow_stack(pid_t tid)
{
	autofree char *path = xasprintf("/proc/%d/status", tid);
	STRBUF(text);

	return !file_read(path, &text, MIB) && strstr(strbuf_str(&text), "_features:\tshstk");
}

static const char *find_obstacle(const struct task *task, struct registers *registers)
{
	if (!registers_are_native(registers))
		return "it is a 32-bit program";
	if (!memory_is_open(task->memory))
		return "its memory cannot be opened";
	if (!task->memory->vdso)
		return "it has no vDSO";
	if (task_status(task->tid, "Seccomp", 0) == 1)
		return "it is in seccomp's strict mode, where it cannot even read a clock";
	return has_shadow_stack(task->tid) ? "it has a shadow stack" : NULL;
}

static void open_gate(struct task *task)
{
	const struct gate gate = { tracer.liveness, task->memory->pid, false };

	task->memory->may = ~0U;
	memory_write(task->memory, landmarks.gate, &gate, offsetof(struct gate, is_held));
}

static long map_all(struct task *task)
{
	struct memory *memory = task->memory;
	long error;

	memory->locks_future = task_status(task->tid, "VmLck", 0) > 0;
	error = map_private(task, space.start + SPACE_ANCHORS, anchors_size(),
			    PROT_READ | PROT_WRITE);
	memory->entered = !error;
	vec_each_ref(region, &space.regions)
		error = error ?: copy_region(task, region);
	if (error)
		return error;
	process_set(memory, outside, NULL);
	process_set(memory, shared, tracer.shared);
	process_set(memory, calls_start, space.start + SPACE_CALLS);
	return task_syscall(task, SYS_madvise, landmarks.gate, PAGE, MADV_WIPEONFORK, 0) ?:
		       map_shared(task)							 ?:
		       grow_calls(task);
}

int enter_process(struct task *task, struct failure *why)
{
	struct registers registers;
	const char *obstacle;
	long error;

	obstacle =
		registers_get(task, &registers) ? find_obstacle(task, &registers) : "it has ended";
	error = obstacle ? 0 : map_all(task);
	if (error == -EPERM && task->filters)
		obstacle =
			"its seccomp filter forbids what that takes, and only root can get past it";
	else if (error == -EEXIST)
		obstacle = "the addresses that this run needs are taken in it";
	if (obstacle || error) {
		failure_set(why, "cannot probe process %d from inside: %s", task->pid,
			    obstacle ?: strerror((int)-error));
		return remedy(why, KERNEL_CAN);
	}
	open_gate(task);
	return 0;
}

/* The threads that held them have not come along. */
static void unlock_calls(const struct memory *memory)
{
	static typeof(sonde_inside_process.buckets) buckets;

	process_set(memory, calls_lock, 0);
	if (!process_get(memory, buckets, &buckets))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(buckets); i++)
		if (buckets[i].lock)
			memory_write(memory,
				     PROCESS_FIELD(buckets) +
					     ((char *)&buckets[i].lock - (char *)buckets),
				     &(u32){ 0 }, sizeof(u32));
}

/* Yama lets a process be traced by its ancestors, and by those of a process that it names. */
static void allow_tracing(struct task *task)
{
	static int is_needed = -1;

	if (is_needed < 0)
		is_needed = kernel_setting("yama/ptrace_scope") == 1;
	if (is_needed && shares_namespace(task->tid, "pid"))
		task_syscall(task, SYS_prctl, PR_SET_PTRACER, this_thread()->agent.pid, 0, 0);
}

void enter_fork(struct task *task)
{
	static const typeof(sonde_inside_process.threads) none;
	struct memory *memory = task->memory;

	allow_tracing(task);
	if (memory->pid != task->pid)
		return;
	memory_write(memory, PROCESS_FIELD(threads), none, sizeof(none));
	process_set(memory, mapped, memory->shared_size);
	process_set(memory, calls_end, space.start + SPACE_CALLS + memory->calls_size);
	if (memory->n_areas > 1)
		unlock_calls(memory);
	if (!memory->unpatched)
		open_gate(task);
}
