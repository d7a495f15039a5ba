// SPDX-License-Identifier: GPL-2.0
/* The address spaces of traced processes. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lib/file.h"
#include "runtime/user/tracer/tracer.h"

#define MAX_LIST_SIZE (256 << 20)
#define PUT_AWAY (-2) /* as a descriptor: to be opened again when it is needed */

struct landmarks landmarks;

static u64 n_open;

static const char *proc_path(struct arena *arena, pid_t tid, const char *name)
{
	return arena_printf(arena, "/proc/%d/%s", tid, name);
}

static u64 find_vdso(const char *auxv)
{
	STRBUF(vector);

	if (file_read(auxv, &vector, MAX_LIST_SIZE))
		return 0;
	for (size_t i = 0; i < vector.len / sizeof(Elf64_auxv_t); i++)
		if (((Elf64_auxv_t *)vector.data)[i].a_type == AT_SYSINFO_EHDR)
			return ((Elf64_auxv_t *)vector.data)[i].a_un.a_val;
	return 0;
}

static void close_memory(struct memory *memory, int mark)
{
	if (memory->fd < 0)
		return;
	close(memory->fd);
	memory->fd = mark;
	n_open--;
}

/* A descriptor outlasts the right to open it, so each is kept unless there are too many. */
static void open_memory(struct memory *memory, pid_t tid)
{
	autofree char *path = xasprintf("/proc/%d/mem", tid);
	struct rlimit files = {};

	getrlimit(RLIMIT_NOFILE, &files);
	if (n_open >= files.rlim_cur / 2)
		each_task(task)
			close_memory(task->memory, PUT_AWAY);
	memory->fd = open(path, O_RDWR | O_CLOEXEC);
	n_open += memory->fd >= 0;
}

static int fd_of(const struct memory *memory)
{
	for (struct task *task = tracer.tasks; task && memory->fd == PUT_AWAY; task = task->next)
		if (task->memory == memory)
			open_memory(task->memory, task->tid);
	return memory->fd;
}

bool memory_is_open(const struct memory *memory)
{
	return fd_of(memory) >= 0;
}

struct memory *memory_open(pid_t pid, pid_t tid)
{
	struct memory *memory = xzalloc(sizeof(*memory));

	open_memory(memory, tid);
	memory->pid = pid;
	memory->vdso = find_vdso(proc_path(&memory->arena, tid, "auxv"));
	memory->program = program_of(tid);
	find_process_strings(tid, memory->strings);
	return memory;
}

/* A part may have been added while the fork was under way, and so be missing. */
static u64 size_in_child(const struct memory *memory, u64 start, u64 size)
{
	char byte;

	while (size && !memory_read(memory, start + size - 1, &byte, 1))
		size -= PAGE;
	return size;
}

/* Of the threads, only the one that forked goes on in the child. */
struct memory *memory_fork(const struct task *parent, pid_t child)
{
	struct memory *memory = xzalloc(sizeof(*memory));
	const struct memory *old = parent->memory;

	*memory = (struct memory){ .pid = child,
				   .vdso = old->vdso,
				   .program = old->program,
				   .strings = { old->strings[0], old->strings[1] },
				   .entered = old->entered,
				   .refused = old->refused,
				   .unpatched = old->unpatched,
				   .stuck = old->stuck,
				   .layout = old->layout,
				   .n_areas = old->n_areas };
	open_memory(memory, child);
	if (memory->fd < 0)
		return memory;
	memory->shared_size = size_in_child(memory, space.start + SPACE_SHARED, old->shared_size);
	memory->calls_size = size_in_child(memory, space.start + SPACE_CALLS, old->calls_size);
	vec_each(object, &old->objects) {
		object->users++;
		vec_push(&memory->arena, &memory->objects, object);
	}
	for (u32 i = 0; i < old->n_areas; i++)
		if (nth_area(i) + AREA_STACK_SIZE != parent->thread &&
		    size_in_child(memory, nth_area(i) + AREA_STACK_SIZE, PAGE))
			vec_push(&memory->arena, &memory->free_areas, nth_area(i));
	return memory;
}

void memory_put(struct memory *memory)
{
	if (--memory->users)
		return;
	vec_each(object, &memory->objects)
		object_put(object);
	close_memory(memory, -1);
	arena_deinit(&memory->arena);
	free(memory);
}

bool memory_read(const struct memory *memory, u64 address, void *to, size_t size)
{
	return pread(fd_of(memory), to, size, (off_t)address) == (ssize_t)size;
}

/* Aligned words never reach into another page. The task has to be stopped. */
static bool poke(const struct task *task, u64 address, const u8 *from, size_t size)
{
	while (size) {
		size_t skipped = address % sizeof(long), count = MIN(size, sizeof(long) - skipped);
		void *place = (void *)(address - skipped);
		long word;

		errno = 0;
		word = task_ptrace(task, PTRACE_PEEKDATA, place, 0);
		memcpy((u8 *)&word + skipped, from, count);
		if (errno || task_ptrace(task, PTRACE_POKEDATA, place, word))
			return false;
		address += count;
		from += count;
		size -= count;
	}
	return true;
}

/*
 * Even code can be written, and its protection is left alone. A kernel may allow that through
 * /proc/TID/mem never, or only while that very thread lives and is traced. ptrace is slower, but
 * does it through any thread that is stopped.
 */
bool memory_write(const struct memory *memory, u64 address, const void *from, size_t size)
{
	ssize_t written = pwrite(fd_of(memory), from, size, (off_t)address);
	size_t done = written < 0 ? 0 : written;

	if (done == size)
		return true;
	each_task(task)
		if (task->memory == memory && task->traced &&
		    poke(task, address + done, (const u8 *)from + done, size - done))
			return true;
	return false;
}

/* START-END rwxp OFFSET MAJOR:MINOR INODE PATH */
static struct mapping parse_mapping(struct arena *arena, char *at)
{
	struct mapping mapping = {};
	unsigned int major;

	mapping.start = strtoull(at, &at, 16);
	mapping.end = strtoull(at + 1, &at, 16);
	mapping.executable = at[3] == 'x' && at[4] == 'p';
	mapping.offset = strtoull(at + 5, &at, 16);
	major = strtoul(at, &at, 16);
	mapping.id.device = makedev(major, strtoul(at + 1, &at, 16));
	mapping.id.inode = strtoull(at, &at, 10);
	mapping.path = arena_strdup(arena, at + strspn(at, " "));
	return mapping;
}

int read_mappings(struct arena *arena, pid_t tid, struct mappings *mappings)
{
	STRBUF(text);

	mappings->n = 0;
	if (file_read(proc_path(arena, tid, "maps"), &text, MAX_LIST_SIZE))
		return -1;
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n")) && *line;)
		vec_push(arena, mappings, parse_mapping(arena, line));
	return 0;
}
