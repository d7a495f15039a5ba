// SPDX-License-Identifier: GPL-2.0
/* A name may mean another file by now, or here. So each that could be the right one is checked. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "lib/file.h"
#include "runtime/bpf/sources/stacks/stacks.h"

/* Opening anything else could have effects, or take for ever. */
static int open_regular(const char *path, u64 size)
{
	autoclose int handle = open(path, O_PATH | O_CLOEXEC);
	autofree char *link = xasprintf("/proc/self/fd/%d", handle);
	struct stat status;

	if (handle < 0 || fstat(handle, &status) || !S_ISREG(status.st_mode) ||
	    (u64)status.st_size != size)
		return -1;
	return open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static bool has_key(int fd, u64 key, u64 *mapped_key)
{
	void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
	u64 words[CALL_WORDS] = { (u64)page };
	struct failure ignored;
	bool is_known;

	if (page == MAP_FAILED)
		return false;
	is_known = !bpf_call("find_file_keys", fd, words, &ignored);
	munmap(page, 1);
	*mapped_key = words[1];
	return is_known && ((words[0] | 1) == key || (words[1] | 1) == key);
}

static int open_first(const struct file_request *request, struct strings paths, u64 *mapped_key)
{
	vec_each(path, &paths) {
		autoclose int fd = open_regular(path, request->size);

		if (fd >= 0 && has_key(fd, request->file->key, mapped_key))
			return take_fd(&fd);
	}
	return -1;
}

int file_open(const struct file_request *request, u64 *mapped_key)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const char *process = arena_printf(&arena, "/proc/%d", request->pid);
	struct strings paths = {}, open_files = {};
	int fd;

	vec_push(&arena, &paths, arena_printf(&arena, "%s/root%s", process, request->name));
	vec_push(&arena, &paths, request->name);
	vec_push(&arena, &paths, arena_printf(&arena, "%s/exe", process));
	vec_push(&arena, &paths,
		 arena_printf(&arena, "%s/map_files/%llx-%llx", process, request->start,
			      request->end));
	fd = open_first(request, paths, mapped_key);
	if (fd >= 0)
		return fd;
	folder_list(&arena, arena_printf(&arena, "%s/fd", process), &open_files);
	vec_each_ref(name, &open_files)
		*name = arena_printf(&arena, "%s/fd/%s", process, *name);
	return open_first(request, open_files, mapped_key);
}
