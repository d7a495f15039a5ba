// SPDX-License-Identifier: GPL-2.0
#include "lib/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/proc.h"

#define PREFIX "sonde-scratch-"
#define DAY (24L * 60 * 60)
#define REMOVAL_TRIES 10
#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

/* A signal handler walks this list, so nothing is ever taken off it. */
static struct doomed {
	struct doomed *next;
	const char *path;
	_Atomic pid_t owner; /* a forked child leaves its parent's folders alone; 0 once spared */
} * _Atomic doomed;

static _Atomic pid_t writers;

bool path_is_plain(const char *path)
{
	return !path[strspn(path, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				  "0123456789/._+-")];
}

int folder_lock(const char *path, int operation)
{
	autoclose int fd = open(path, OPEN_FOLDER);
	struct stat held, named;

	if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, operation)) || fstat(fd, &held) ||
	    stat(path, &named))
		return -1;
	if (held.st_ino != named.st_ino) {
		errno = ENOENT;
		return -1;
	}
	return take_fd(&fd);
}

/* Unlike tree_remove(), this allocates nothing, and so is safe in a signal handler. */
static bool remove_at(int parent, const char *name)
{
	_Alignas(struct dirent64) char entries[1024];
	ssize_t size;
	int fd;

	if (!unlinkat(parent, name, 0) || errno == ENOENT)
		return true;
	fd = openat(parent, name, OPEN_FOLDER);
	if (fd < 0)
		return false;
	while ((size = getdents64(fd, entries, sizeof(entries))) > 0) {
		for (char *at = entries; at < entries + size;) {
			const struct dirent64 *entry = (void *)at;

			if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
				remove_at(fd, entry->d_name);
			at += entry->d_reclen;
		}
	}
	close(fd);
	return !unlinkat(parent, name, AT_REMOVEDIR);
}

/* A tool that we started may still be adding files, hence the retries. */
static void remove_doomed(void)
{
	for (const struct doomed *folder = doomed; folder; folder = folder->next)
		for (int i = 0; folder->owner == getpid() && i < REMOVAL_TRIES; i++)
			if (remove_at(AT_FDCWD, folder->path))
				break;
}

static void on_fatal_signal(int number)
{
	if (writers)
		kill(-writers, SIGKILL);
	remove_doomed();
	signal(number, SIG_DFL);
	raise(number);
}

/* Whoever handles or ignores one of these signals will leave through exit(). */
static void watch_for_the_end(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM };
	struct sigaction action = { .sa_handler = on_fatal_signal }, old;

	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (!sigaction(fatal[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(fatal[i], &action, NULL);
	atexit(remove_doomed);
}

void scratch_doom(const char *path)
{
	struct doomed *folder = xzalloc(sizeof(*folder));

	if (!doomed)
		watch_for_the_end();
	folder->next = doomed;
	folder->path = xstrdup(path);
	folder->owner = getpid();
	doomed = folder;
}

void scratch_spare(const char *path)
{
	for (struct doomed *folder = doomed; folder; folder = folder->next)
		if (streq(folder->path, path))
			folder->owner = 0;
}

void scratch_set_writers(pid_t group)
{
	writers = group;
}

/* A guest sees its host's folders but not their locks, so names tell which kernel made them. */
static const char *own_prefix(struct arena *arena)
{
	return arena_printf(arena, PREFIX "%.8s-", boot_id(arena));
}

static void remove_if_abandoned(const char *path, bool from_this_boot)
{
	autoclose int lock = folder_lock(path, LOCK_EX | LOCK_NB);
	struct stat status;

	if (lock < 0 || fstat(lock, &status) || status.st_uid != geteuid())
		return;
	if (from_this_boot || status.st_mtime < time(NULL) - DAY)
		remove_at(AT_FDCWD, path);
}

static void sweep(struct arena *arena, const char *parent, const char *prefix)
{
	DIR *folder = opendir(parent);
	const struct dirent *entry;

	if (!folder)
		return;
	while ((entry = readdir(folder)))
		if (starts_with(entry->d_name, PREFIX))
			remove_if_abandoned(arena_printf(arena, "%s/%s", parent, entry->d_name),
					    starts_with(entry->d_name, prefix));
	closedir(folder);
}

static const char *create_in(struct arena *arena, const char *parent)
{
	const char *prefix = own_prefix(arena);

	sweep(arena, parent, prefix);
	for (;;) {
		char *path = arena_printf(arena, "%s/%sXXXXXX", parent, prefix);

		if (!mkdtemp(path))
			return NULL;
		scratch_doom(path);
		/* The lock stays until we end. Another run's sweep may have come before it. */
		if (folder_lock(path, LOCK_SH) >= 0 || errno != ENOENT)
			return path;
	}
}

const char *scratch_create(struct arena *arena, struct failure *why)
{
	autofree char *wanted = realpath(getenv("TMPDIR") ?: "/tmp", NULL);
	const char *places[] = { wanted && path_is_plain(wanted) ? wanted : NULL, "/tmp",
				 "/var/tmp", wanted };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		const char *path = places[i] ? create_in(arena, places[i]) : NULL;

		if (path)
			return path;
	}
	failure_set_errno(why, "cannot make a temporary folder");
	failure_set_remedy(why, "set TMPDIR to a folder that you can write");
	return NULL;
}
