// SPDX-License-Identifier: GPL-2.0
/* Puts the runtime into a process, and takes it out again. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/user/tracer/cpu.h"

#define KERNEL_CAN "the kernel runtime can probe it"

static int explain(struct failure *why, const struct task *task, const char *what, long error)
{
	failure_set(why, "cannot put %s into process %d: %s", what, task->pid,
		    strerror((int)-error));
	return remedy(why, KERNEL_CAN);
}

/* Root may probe the process of a user, who then has to be let at the segment. */
static long attach_segment(struct task *task, const struct region *region)
{
	long user = task_status(task->tid, "Uid", 1), result;
	struct shmid_ds segment;

	if (user > 0 && user != geteuid() && !shmctl(region->segment, IPC_STAT, &segment)) {
		segment.shm_perm.uid = user;
		shmctl(region->segment, IPC_SET, &segment);
	}
	result = task_syscall(task, SYS_shmat, region->segment, region->start, 0, 0);
	return (u64)result == region->start ? 0 : MIN(result, -EPERM);
}

static long copy_region(struct task *task, const struct region *region)
{
	long error = map_private(task, region->start, region->size, region->protection);

	if (error)
		return error;
	return memory_write(task->memory, region->start, (void *)region->start, region->size) ?
		       0 :
		       -errno;
}

static bool space_is_taken(const struct task *task)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct mappings mappings = {};

	read_mappings(&arena, task->tid, &mappings);
	vec_each_ref(mapping, &mappings)
		if (mapping->start < space.start + SPACE_SIZE && space.start < mapping->end)
			return true;
	return false;
}

static size_t anchors_size(const struct memory *memory)
{
	struct arena arena __cleanup(arena_deinit) = {};
	size_t size;

	make_anchors(&arena, memory, &size);
	return size;
}

/* A filter may kill the process for a system call that it does not expect. */
static const char *find_obstacle(const struct task *task, struct registers *registers)
{
	if (!registers_are_native(registers))
		return "it is a 32-bit program";
	if (task->memory->fd < 0)
		return "its memory cannot be opened";
	if (!task->memory->vdso)
		return "it has no vDSO";
	if (!shares_namespace(task->tid, "ipc"))
		return "it is in another IPC namespace, as in a container";
	if (task_status(task->tid, "Seccomp_filters", 0) >
		    task_status(getpid(), "Seccomp_filters", 0) ||
	    task_status(task->tid, "Seccomp", 0) == 1)
		return "it has a seccomp filter";
	return space_is_taken(task) ? "the addresses that this run needs are taken in it" : NULL;
}

int enter_process(struct task *task, struct failure *why)
{
	struct registers registers;
	const char *obstacle;
	long error;

	obstacle =
		registers_get(task, &registers) ? find_obstacle(task, &registers) : "it has ended";
	if (obstacle) {
		failure_set(why, "cannot probe process %d from inside: %s", task->pid, obstacle);
		return remedy(why, KERNEL_CAN);
	}
	error = map_private(task, space.start + SPACE_ANCHORS, anchors_size(task->memory),
			    PROT_READ);
	vec_each_ref(region, &space.regions) {
		if (error)
			break;
		task->memory->entered = true;
		error = region->segment < 0 ? copy_region(task, region) :
					      attach_segment(task, region);
	}
	return error ? explain(why, task, "the runtime", error) : 0;
}

static long make_area(struct task *task, u64 *area)
{
	struct memory *memory = task->memory;
	static struct strbuf thunks;
	long error;

	if (memory->free_areas.n) {
		*area = memory->free_areas.v[--memory->free_areas.n];
		return 0;
	}
	if (!space_has(nth_area(memory->n_areas)))
		return -ENOMEM;
	if (!thunks.len)
		write_thunks(&thunks, MAX_CALLS, inside_symbol("sonde_inside_return"));
	*area = nth_area(memory->n_areas++);
	error = map_private(task, *area, AREA_THUNKS_SIZE, PROT_READ | PROT_EXEC) ?:
			map_private(task, *area + AREA_THUNKS_SIZE,
				    area_size(tracer.shared) - AREA_THUNKS_SIZE,
				    PROT_READ | PROT_WRITE);
	return error || memory_write(memory, *area, thunks.data, thunks.len) ? error : -errno;
}

int enter_thread(struct task *task, struct failure *why)
{
	static u32 next_seat;
	struct registers registers;
	struct thread thread = {
		.tracer = tracer.presence,
		.clock = task->memory->vdso + vdso_clock_offset(),
		.shared = tracer.shared,
		.anchors = (void *)(space.start + SPACE_ANCHORS),
		.agent = this_thread()->agent,
		.pid = task->pid,
		.tid = task->tid,
		.seat = next_seat++ % tracer.shared->n_seats,
	};
	u64 area;
	long error;

	if (!registers_get(task, &registers))
		return 0;
	if (*registers_thread(&registers) && !space_has(*registers_thread(&registers))) {
		failure_set(why, "process %d uses the GS register, or was left patched", task->pid);
		return remedy(why, KERNEL_CAN);
	}
	error = make_area(task, &area);
	if (error)
		return error == -ESRCH ? 0 : explain(why, task, "a thread's state", error);
	task->thread = *registers_thread(&registers) = area + AREA_THREAD;
	thread.self = (struct thread *)task->thread;
	memcpy(thread.strings, task->memory->strings, sizeof(thread.strings));
	memory_write(task->memory, task->thread, &thread, offsetof(struct thread, n_calls));
	registers_set(task, &registers);
	return counters_start(task, why);
}

/* A thread that has ended may have left calls behind in a coroutine, so every area counts. */
static void restore_return_addresses(const struct memory *memory, u64 area)
{
	u32 call_size = tracer.shared->call_size;
	u64 size = area_size(tracer.shared) - AREA_THREAD;
	autofree struct thread *thread = aligned_alloc(CACHE_LINE, size);

	if (!thread || !memory_read(memory, area + AREA_THREAD, thread, size))
		return;
	for (u32 i = 0; i < MIN(thread->n_calls, MAX_CALLS); i++) {
		const struct call *call = (void *)(thread->calls + (u64)i * call_size);
		u64 now;

		if (call->slot && memory_read(memory, (u64)call->slot, &now, sizeof(now)) &&
		    now == thunk_of(area, i))
			memory_write(memory, (u64)call->slot, &call->caller, sizeof(call->caller));
	}
}

static long unmap(struct task *task, u64 start, u64 end)
{
	return start < end ? task_syscall(task, SYS_munmap, start, end - start, 0, 0) : 0;
}

/* The program is free to map things of its own between the parts. */
static long unmap_space(struct task *task)
{
	const u64 anchors = space.start + SPACE_ANCHORS;

	return unmap(task, nth_area(0), nth_area(task->memory->n_areas))	  ?:
		       unmap(task, space.start + SPACE_SHARED, space.shared_end)  ?:
		       unmap(task, anchors, anchors + anchors_size(task->memory)) ?:
		       unmap(task, space.start, space.image_end);
}

void leave_process(struct task *task)
{
	struct memory *memory = task->memory;
	struct registers registers;

	if (memory->entered)
		unpatch(memory, true);
	if (memory->fd < 0 || memory->stuck)
		return;
	if (task->thread && registers_get(task, &registers)) {
		*registers_thread(&registers) = 0;
		registers_set(task, &registers);
	}
	if (!memory->entered)
		return;
	for (u32 i = 0; i < memory->n_areas; i++)
		restore_return_addresses(memory, nth_area(i));
	vec_each(object, &memory->objects)
		unmap(task, object->trampolines, object->trampolines + object->trampolines_size);
	memory->entered = unmap_space(task);
}
