// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/program/process.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "debuginfo/debuginfo.h"
#include "lib/file.h"

#define DELETED " (deleted)"

bool same_file(const char *a, const char *b)
{
	struct stat left, right;

	return !stat(a, &left) && !stat(b, &right) && left.st_dev == right.st_dev &&
	       left.st_ino == right.st_ino;
}

/* The link always leads to the right file, but only while the process lives. */
static struct mapped_file describe(struct arena *arena, int pid, const char *link, const char *name)
{
	size_t len = strlen(name) - (ends_with(name, DELETED) ? strlen(DELETED) : 0);
	struct mapped_file file = { .name = arena_strndup(arena, name, len), .path = link };
	const char *rooted = arena_printf(arena, "/proc/%d/root%s", pid, file.name);

	/* Following map_files needs a privilege that reading root does not. */
	if (access(link, R_OK) && !name[len])
		file.path = rooted;
	if (same_file(file.path, file.name))
		file.path = file.name;
	return file;
}

int process_executable(struct arena *arena, int pid, struct mapped_file *file)
{
	const char *link = arena_printf(arena, "/proc/%d/exe", pid);
	char name[PATH_MAX];
	ssize_t len = readlink(link, name, sizeof(name) - 1);

	if (len < 0)
		return -1;
	name[len] = '\0';
	*file = describe(arena, pid, link, name);
	return 0;
}

void process_files(struct arena *arena, int pid, struct mapped_files *files)
{
	FILE *maps = fopen(arena_printf(arena, "/proc/%d/maps", pid), "re");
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
	struct stat status;

	if (stat(path, &status))
		return "";
	return arena_printf(arena, "%jx:%jx:%jx:%s", (uintmax_t)status.st_dev,
			    (uintmax_t)status.st_ino, (uintmax_t)status.st_size, build_id ?: "");
}

void processes_running(struct arena *arena, const char *program, struct pids *pids)
{
	struct strings names = {};

	folder_list(arena, "/proc", &names);
	vec_each(name, &names)
		if (isdigit((uint8_t)*name) &&
		    same_file(arena_printf(arena, "/proc/%s/exe", name), program))
			vec_push(arena, pids, (int)strtol(name, NULL, 10));
}
