// SPDX-License-Identifier: GPL-2.0
/* The address spaces of traced processes. */
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "lib/file.h"
#include "runtime/user/tracer/tracer.h"

#define MAX_LIST_SIZE (256 << 20)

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

struct memory *memory_open(pid_t tid)
{
	struct memory *memory = xzalloc(sizeof(*memory));

	memory->fd = open(proc_path(&memory->arena, tid, "mem"), O_RDWR | O_CLOEXEC);
	memory->vdso = find_vdso(proc_path(&memory->arena, tid, "auxv"));
	memory->program = program_of(tid);
	find_process_strings(tid, memory->strings);
	return memory;
}

/* Of the threads, only the one that forked goes on in the child. */
struct memory *memory_fork(const struct task *parent, pid_t child)
{
	struct memory *memory = memory_open(child);
	const struct memory *old = parent->memory;

	memory->vdso = old->vdso;
	memory->program = old->program;
	memory->entered = old->entered;
	memory->unpatched = old->unpatched;
	memory->layout = old->layout;
	memory->n_areas = old->n_areas;
	vec_each(object, &old->objects) {
		object->users++;
		vec_push(&memory->arena, &memory->objects, object);
	}
	for (u32 i = 0; i < old->n_areas; i++) {
		u64 area = nth_area(i);
		char byte;

		/* It may have been made while the fork was under way. */
		if (area != area_of(tracer.shared, parent->thread) &&
		    memory_read(memory, area, &byte, 1))
			vec_push(&memory->arena, &memory->free_areas, area);
	}
	return memory;
}

void memory_put(struct memory *memory)
{
	if (--memory->users)
		return;
	vec_each(object, &memory->objects)
		object_put(object);
	close_fd(&memory->fd);
	arena_deinit(&memory->arena);
	free(memory);
}

bool memory_read(const struct memory *memory, u64 address, void *to, size_t size)
{
	return pread(memory->fd, to, size, (off_t)address) == (ssize_t)size;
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
	ssize_t written = pwrite(memory->fd, from, size, (off_t)address);
	size_t done = written < 0 ? 0 : written;

	if (done == size)
		return true;
	each_task(task)
		if (task->memory == memory &&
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

long map_private(struct task *task, u64 start, u64 size, int protection)
{
	long result =
		task_syscall(task, SYS_mmap, start, size, protection,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE);

	return (u64)result == start ? 0 : MIN(result, -EPERM);
}
