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
	return NULL;
}

int enter_process(struct task *task, struct failure *why)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct registers registers;
	const char *obstacle;
	size_t anchors_size;
	long error;

	obstacle =
		registers_get(task, &registers) ? find_obstacle(task, &registers) : "it has ended";
	if (obstacle) {
		failure_set(why, "cannot probe process %d from inside: %s", task->pid, obstacle);
		return remedy(why, KERNEL_CAN);
	}
	make_anchors(&arena, task->memory, &anchors_size);
	error = map_private(task, space.start + SPACE_ANCHORS, anchors_size, PROT_READ);
	vec_each_ref(region, &space.regions) {
		if (error)
			break;
		task->memory->entered = true;
		error = region->segment < 0 ? copy_region(task, region) :
					      attach_segment(task, region);
	}
	return error ? explain(why, task, "the runtime", error) : 0;
}

u64 area_size(void)
{
	u64 calls = (u64)MAX_CALLS * tracer.shared->call_size;

	return ROUND_UP(AREA_THREAD + sizeof(struct thread) + calls, PAGE);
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
	if (memory->n_areas == MAX_AREAS)
		return -ENOMEM;
	if (!thunks.len)
		write_thunks(&thunks, MAX_CALLS, inside_symbol("sonde_inside_return"));
	*area = space.start + SPACE_AREAS + memory->n_areas++ * AREA_STRIDE;
	error = map_private(task, *area, AREA_THUNKS_SIZE, PROT_READ | PROT_EXEC) ?:
			map_private(task, *area + AREA_THUNKS_SIZE, area_size() - AREA_THUNKS_SIZE,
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
	u64 size = area_size() - AREA_THREAD;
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
		restore_return_addresses(memory, space.start + SPACE_AREAS + i * AREA_STRIDE);
	vec_each(object, &memory->objects)
		if (object->trampolines)
			task_syscall(task, SYS_munmap, object->trampolines,
				     object->trampolines_size, 0, 0);
	memory->entered = task_syscall(task, SYS_munmap, space.start, SPACE_SIZE, 0, 0);
}
