// SPDX-License-Identifier: GPL-2.0
#include "lib/jit/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/openat2.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "lib/file.h"

#define SECOND 1000000000LL
#define CLOCK_SLACK_NS (SECOND / 20) /* files and processes are dated by the kernel's tick */
#define MAX_PROC_FILE (64 << 20)
#define STAT_START_TIME 22
#define READING (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

void writer_init(struct writer *writer, pid_t pid, uint64_t greatest_age_ns)
{
	*writer = (struct writer){
		.pid = pid,
		.own_pid = pid,
		.uid = geteuid(),
		.born_ns = read_clock(CLOCK_REALTIME) - (int64_t)greatest_age_ns,
		.tmp = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC),
	};
}

void writer_deinit(struct writer *writer)
{
	close_fd(&writer->tmp);
	free(writer->dump_path);
}

int writer_read(const struct writer *writer, const char *name, struct strbuf *text)
{
	autofree char *path = xasprintf("/proc/%d/%s", writer->pid, name);

	return file_read(path, text, MAX_PROC_FILE);
}

unsigned int writer_count(const struct writer *writer, const char *name, const char *text)
{
	unsigned int count = 0;
	STRBUF(contents);

	writer_read(writer, name, &contents);
	for (const char *at = contents.data;
	     at && (at = memmem(at, contents.data + contents.len - at, text, strlen(text))); at++)
		count++;
	return count;
}

static int open_in_root(const struct writer *writer, const char *path, int flags)
{
	const struct open_how how = { flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	autofree char *root_path = xasprintf("/proc/%d/root", writer->pid);
	autoclose int root = open(root_path, O_PATH | O_CLOEXEC);

	return root < 0 ? -1 : (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

static long last_in_line(const struct strbuf *status, const char *key, long otherwise)
{
	const char *line = strstr(strbuf_str(status), key);
	const char *tab = line ? memrchr(line, '\t', strcspn(line + 1, "\n")) : NULL;

	return tab ? strtol(tab, NULL, 10) : otherwise;
}

static int64_t birth_of(const struct strbuf *stat)
{
	const char *at = strrchr(strbuf_str(stat), ')');

	for (int field = 2; at && field < STAT_START_TIME; field++)
		at = strchr(at + 1, ' ');
	return read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME) +
	       (at ? strtoll(at, NULL, 10) : 0) * (SECOND / sysconf(_SC_CLK_TCK));
}

/* A process announces its jitdump by mapping it. OpenJ9 has a library of HotSpot's name. */
static void look_at_mappings(struct writer *writer, char *maps)
{
	autofree char *dump = xasprintf("/jit-%d.dump", writer->own_pid);

	writer->is_jvm = strstr(maps, "/libjvm.so") && !strstr(maps, "/libj9vm");
	writer->is_node = strstr(maps, "/node\n") || strstr(maps, "/libnode.so");
	for (const char *line; !writer->dump_path && (line = strsep(&maps, "\n"));)
		if (ends_with(line, dump))
			writer->dump_path = xstrdup(strchr(line, '/'));
}

void writer_identify(struct writer *writer)
{
	autoclose int tmp = -1;
	STRBUF(status);
	STRBUF(stat);
	STRBUF(maps);

	if (writer_read(writer, "status", &status) || writer_read(writer, "stat", &stat))
		return;
	writer->own_pid = (pid_t)last_in_line(&status, "\nNStgid:", writer->pid);
	writer->uid = last_in_line(&status, "\nUid:", writer->uid);
	writer->born_ns = birth_of(&stat);
	tmp = open_in_root(writer, "/tmp", O_PATH | O_DIRECTORY);
	/* Our /tmp has nothing of a process in another pid namespace. */
	if (tmp >= 0 || writer->own_pid != writer->pid) {
		close_fd(&writer->tmp);
		writer->tmp = take_fd(&tmp);
	}
	if (!writer_read(writer, "maps", &maps) && maps.len)
		look_at_mappings(writer, maps.data);
}

static void close_file(FILE **file)
{
	if (*file)
		fclose(*file);
}

/* Many systems give each user a group of their own, and then a umask of 002. */
static bool is_private_group(gid_t gid, uid_t uid)
{
	FILE *users __cleanup(close_file) = fopen("/etc/passwd", "re");
	FILE *groups __cleanup(close_file) = fopen("/etc/group", "re");
	autofree char *name = NULL;
	bool is_listed = false;

	for (const struct passwd *user; users && (user = fgetpwent(users));) {
		if (user->pw_gid == gid && user->pw_uid != uid)
			return false;
		if (user->pw_gid == gid && !name)
			name = xstrdup(user->pw_name);
	}
	for (const struct group *group; name && groups && (group = fgetgrent(groups));) {
		if (group->gr_gid != gid)
			continue;
		for (char **member = group->gr_mem; *member; member++)
			if (!streq(*member, name))
				return false;
		is_listed |= streq(group->gr_name, name);
	}
	return is_listed;
}

static bool others_can_write(int fd, const struct stat *status)
{
	if (status->st_mode & S_IWOTH)
		return true;
	return status->st_mode & S_IWGRP &&
	       (fgetxattr(fd, "system.posix_acl_access", NULL, 0) > 0 ||
		!is_private_group(status->st_gid, status->st_uid));
}

static bool is_older_than(const struct timespec *time, int64_t ns)
{
	return (COMPARE(time->tv_sec, ns / SECOND) ?: COMPARE(time->tv_nsec, ns % SECOND)) < 0;
}

static int check(const struct writer *writer, int fd, struct failure *why)
{
	struct stat status;

	if (fd < 0 && errno == ELOOP)
		return fail(why, "it is a symbolic link");
	if (fd < 0 || fstat(fd, &status))
		return errno == ENOENT ? -1 : fail(why, "%s", strerror(errno));
	if (!S_ISREG(status.st_mode))
		return fail(why, "it is not a regular file");
	if (status.st_uid && status.st_uid != writer->uid)
		return fail(why, "it belongs to user %u, and the process to user %u", status.st_uid,
			    writer->uid);
	if (status.st_nlink > 1)
		return fail(why, "it is a hard link, which another user could have made");
	if (others_can_write(fd, &status))
		return fail(why, "other users can write to it; give the process a umask of 022");
	return is_older_than(&status.st_mtim, writer->born_ns - CLOCK_SLACK_NS) ? -1 : 0;
}

/* Takes the result of an open(), and its errno. */
static int keep_if_trusted(const struct writer *writer, int fd, const char *path,
			   struct failure *why)
{
	autofree char *place = NULL;

	why->cause[0] = '\0';
	if (!check(writer, fd, why))
		return fd;
	close_fd(&fd);
	place = xasprintf("%s of process %d is not read", path, writer->pid);
	return why->cause[0] ? failed_at(why, place) : -1;
}

static char *map_path(const struct writer *writer)
{
	return xasprintf("/tmp/perf-%d.map", writer->own_pid);
}

int writer_open_map(const struct writer *writer, struct failure *why)
{
	autofree char *path = map_path(writer);

	errno = ENOENT;
	return keep_if_trusted(writer,
			       writer->tmp < 0 ? -1 : openat(writer->tmp, basename(path), READING),
			       path, why);
}

int writer_open_dump(const struct writer *writer, struct failure *why)
{
	const char *path = writer->dump_path;

	errno = ENOENT;
	return keep_if_trusted(writer, path ? open_in_root(writer, path, READING) : -1, path ?: "",
			       why);
}

void writer_remove_map(const struct writer *writer)
{
	autofree char *path = map_path(writer);

	unlinkat(writer->tmp, basename(path), 0);
}
