// SPDX-License-Identifier: GPL-2.0
/*
 * The memory that a run takes in a process. It is mapped only as it is needed, and is never locked,
 * so that it fits within the limits that the program has set itself.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/user/tracer/tracer.h"

#define FIRST_CALLS_SIZE (64 * KIB)

static long extend(struct task *task, u64 start, u64 old_size, u64 size)
{
	return size > old_size ? MIN(task_syscall(task, SYS_mremap, start, old_size, size, 0), 0) :
				 0;
}

/* A mapping keeps its flags as it grows. */
static long map(struct task *task, u64 start, u64 size, int protection, int flags, long fd)
{
	const u64 first = task->memory->locks_future ? PAGE : size;
	long result =
		task_syscall_with(task, SYS_mmap,
				  (u64[6]){ start, first, protection,
					    flags | MAP_NORESERVE | MAP_FIXED_NOREPLACE, fd });

	if (result < 0 || !task->memory->locks_future)
		return MIN(result, 0);
	task_syscall(task, SYS_munlock, start, first, 0, 0);
	result = extend(task, start, first, size);
	if (result)
		task_syscall(task, SYS_munmap, start, first, 0, 0);
	return result;
}

long map_private(struct task *task, u64 start, u64 size, int protection)
{
	return map(task, start, ROUND_UP(size, PAGE), protection, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

/* This takes no more rights than the tracer had to have anyway. */
static long open_through_proc(struct task *task)
{
	char path[64], seen[sizeof(path) + 32];
	struct stat wanted, found;

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", getpid(), space.shared_fd);
	snprintf(seen, sizeof(seen), "/proc/%d/root%s", task->tid, path);
	if (task->filters || stat(seen, &found) || fstat(space.shared_fd, &wanted) ||
	    found.st_dev != wanted.st_dev || found.st_ino != wanted.st_ino ||
	    !memory_write(task->memory, PROCESS_FIELD(scratch), path, sizeof(path)))
		return -ENOENT;
	return task_syscall(task, SYS_openat, AT_FDCWD, PROCESS_FIELD(scratch), O_RDWR | O_CLOEXEC,
			    0);
}

static u64 wanted_size(void)
{
	return load_acquire(&this_thread()->memory->wanted);
}

long map_shared(struct task *task)
{
	const u64 size = wanted_size();
	long fd = open_through_proc(task), error;

	if (fd < 0)
		fd = descriptor_give(task, space.shared_fd);
	if (fd < 0)
		return fd;
	error = map(task, space.start + SPACE_SHARED, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
	task_syscall(task, SYS_close, fd, 0, 0, 0);
	task->memory->shared_size = error ? 0 : size;
	return error;
}

long grow_shared(struct task *task)
{
	struct memory *memory = task->memory;
	const u64 size = wanted_size();
	long error = extend(task, space.start + SPACE_SHARED, memory->shared_size, size);

	if (error)
		return error;
	memory->shared_size = size;
	process_set(memory, mapped, size);
	return 0;
}

long grow_calls(struct task *task)
{
	struct memory *memory = task->memory;
	const u64 start = space.start + SPACE_CALLS, old = memory->calls_size;
	const u64 size = ROUND_UP(MAX(2 * old, FIRST_CALLS_SIZE) + tracer.shared->call_size, PAGE);
	long error = -ENOMEM;

	if (size <= SPACE_SHARED - SPACE_CALLS)
		error = old ? extend(task, start, old, size) :
			      map_private(task, start, size, PROT_READ | PROT_WRITE);
	if (error)
		return error;
	memory->calls_size = size;
	process_set(memory, calls_end, start + size);
	return 0;
}

/* Only a lock that fills no pages fails for nothing but the limit. */
static long lock_range(struct task *task, u64 start, u64 end, int flags)
{
	long error = task_syscall(task, SYS_mlock2, start, end - start, MLOCK_ONFAULT, 0);

	if (!error && !(flags & MCL_ONFAULT))
		task_syscall(task, SYS_mlock2, start, end - start, 0, 0);
	return error;
}

/* The kernel would count all of our addresses against the limit, and fill them. */
long lock_memory(struct task *task, int flags)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const bool had_none = !task_status(task->tid, "VmLck", 0);
	struct mappings mappings = {};
	long error = 0;

	task->memory->locks_future |= flags & MCL_FUTURE;
	if (!(flags & MCL_CURRENT) || flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT))
		return REQUEST_DECLINED;
	if (flags & MCL_FUTURE)
		error = task_syscall(task, SYS_mlockall, flags & ~MCL_CURRENT, 0, 0, 0);
	read_mappings(&arena, task->tid, &mappings);
	vec_each(mapping, &mappings)
		if (!error && !space_has(mapping.start) && (s64)mapping.start > 0)
			error = lock_range(task, mapping.start, mapping.end, flags);
	if (error && had_none)
		task_syscall(task, SYS_munlockall, 0, 0, 0, 0);
	return error ? REQUEST_DECLINED : 0;
}
