// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/program/process.h"

#include <inttypes.h>
#include <stdio.h>

#include "debuginfo/debuginfo.h"
#include "lib/probed.h"
#include "lib/subprocess.h"

#define DELETED " (deleted)"

/* The link always leads to the right file, but only while the process lives. */
static struct mapped_file describe(struct arena *arena, int pid, const char *link, const char *name)
{
	size_t len = strlen(name) - (ends_with(name, DELETED) ? strlen(DELETED) : 0);
	struct mapped_file file = { .name = arena_strndup(arena, name, len), .path = link };
	const char *rooted = arena_printf(arena, "/proc/%d/root%s", pid, file.name);

	/* Following map_files needs a privilege that reading root does not. */
	if (!probed_is_readable(link) && !name[len])
		file.path = rooted;
	if (probed_same_file(file.path, file.name))
		file.path = file.name;
	return file;
}

int process_executable(struct arena *arena, int pid, struct mapped_file *file)
{
	const char *link = arena_printf(arena, "/proc/%d/exe", pid);
	const char *name = probed_string(arena, ASK_LINK, link);

	if (!name)
		return -1;
	*file = describe(arena, pid, link, name);
	return 0;
}

void process_files(struct arena *arena, int pid, struct mapped_files *files)
{
	FILE *maps = probed_fopen(arena_printf(arena, "/proc/%d/maps", pid));
	autofree char *line = NULL;
	size_t room = 0;

	if (!maps)
		return;
	while (getline(&line, &room, maps) > 0) {
		char *name = strchr(line, '/'), *rest;
		uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
		const char *link;

		if (!name || !starts_with(rest, " r-x"))
			continue;
		name[strcspn(name, "\n")] = '\0';
		link = arena_printf(arena, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, start,
				    end);
		vec_push(arena, files, describe(arena, pid, link, name));
		vec_last(files).start = start;
		vec_last(files).end = end;
		vec_last(files).offset = strtoull(rest + strlen(" r-xp"), NULL, 16);
	}
	fclose(maps);
}

const char *file_identity(struct arena *arena, const char *path, const char *build_id)
{
	struct file_status status;

	if (probed_status(path, &status))
		return "";
	return arena_printf(arena, "%" PRIx64 ":%" PRIx64 ":%" PRIx64 ":%s", status.device,
			    status.inode, status.size, build_id ?: "");
}

void processes_running(struct arena *arena, const char *program, struct pids *pids)
{
	struct strings names = {};

	probed_list(arena, ASK_RUNNERS, program, &names);
	vec_each(name, &names)
		vec_push(arena, pids, (int)strtol(name, NULL, 10));
}

static const char *path_in_root(struct arena *arena, int pid, const char *path)
{
	return probed_string(arena, ASK_PATH_IN_ROOT, arena_printf(arena, "%d %s", pid, path));
}

static const char *program_in_root(struct arena *arena, int pid, const char *name)
{
	char *folders = arena_strdup(arena, "/usr/local/sbin:/usr/sbin:/sbin:" USUAL_PATH);
	const char *real = NULL;

	for (const char *folder; !real && (folder = strsep(&folders, ":"));)
		real = path_in_root(arena, pid, arena_printf(arena, "%s/%s", folder, name));
	return real;
}

bool process_has_own_root(struct arena *arena, int pid)
{
	const char *root = arena_printf(arena, "/proc/%d/root", pid);

	return pid && probed_exists(root) && !probed_same_file(root, "/");
}

int process_find_file(struct arena *arena, int pid, const char *name, struct mapped_file *file)
{
	const char *path = strchr(name, '/') ? name : NULL;

	if (process_has_own_root(arena, pid) && (!path || *path == '/')) {
		file->name = (path ? path_in_root : program_in_root)(arena, pid, name);
		file->path = arena_printf(arena, "/proc/%d/root%s", pid, file->name ?: "");
	} else {
		path = path ?: probed_string(arena, ASK_PROGRAM, name) ?: name;
		file->name = file->path = probed_string(arena, ASK_REAL_PATH, path);
	}
	return file->name ? 0 : -1;
}
