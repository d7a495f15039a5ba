// SPDX-License-Identifier: GPL-2.0
#include "lib/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_SIZE ((size_t)64 * 1024)
#define RETRY_MS 10

int read_all(int fd, struct strbuf *contents, size_t limit)
{
	size_t start = contents->len;

	while (contents->len - start <= limit) {
		ssize_t got = read(fd, strbuf_reserve(contents, READ_SIZE), READ_SIZE);

		if (!got)
			return 0;
		if (got > 0)
			strbuf_set_len(contents, contents->len + got);
		else if (errno != EINTR)
			return -1;
	}
	errno = EFBIG;
	return -1;
}

int file_read(const char *path, struct strbuf *contents, size_t limit)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -1 : read_all(fd, contents, limit);
}

bool waited_for_memory(void)
{
	if (errno != ENOBUFS && errno != ENOMEM)
		return false;
	poll(NULL, 0, RETRY_MS);
	return true;
}

int send_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = send(fd, (const char *)data + done, size - done, MSG_NOSIGNAL);

		if (put >= 0)
			done += put;
		else if (errno != EINTR && !waited_for_memory())
			return -1;
	}
	return 0;
}

int receive_all(int fd, void *to, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, (char *)to + done, size - done));

		if (!got)
			errno = ENODATA;
		if (got <= 0)
			return -1;
		done += got;
	}
	return 0;
}

int read_all_at(int fd, void *to, size_t size, off_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(fd, (char *)to + done, size - done, offset + (off_t)done));

		if (!got)
			errno = ENODATA;
		if (got <= 0)
			return -1;
		done += got;
	}
	return 0;
}

int write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = write(fd, (const char *)data + done, size - done);

		if (put >= 0)
			done += put;
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

int file_write(const char *path, const void *data, size_t size, mode_t mode)
{
	autoclose int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);

	if (fd < 0 || write_all(fd, data, size))
		return -1;
	return close(take_fd(&fd));
}

void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

bool file_exists(const char *path)
{
	return !access(path, F_OK);
}

bool is_folder(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

bool same_file(const char *a, const char *b)
{
	struct stat left, right;

	return !stat(a, &left) && !stat(b, &right) && left.st_dev == right.st_dev &&
	       left.st_ino == right.st_ino;
}

int folder_list(struct arena *arena, const char *path, struct strings *names)
{
	struct strings found = {};
	DIR *folder = opendir(path);
	struct dirent *entry;

	if (!folder)
		return -1;
	while ((entry = readdir(folder)))
		if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
			vec_push(arena, &found, arena_strdup(arena, entry->d_name));
	closedir(folder);
	vec_sort(&found, compare_strings);
	vec_each(name, &found)
		vec_push(arena, names, name);
	return 0;
}

int folder_create(const char *path, mode_t mode)
{
	const char *slash = strrchr(path, '/');

	if (is_folder(path))
		return 0;
	if (slash && slash != path) {
		char *parent = xasprintf("%.*s", (int)(slash - path), path);
		int result = folder_create(parent, mode);

		free(parent);
		if (result)
			return -1;
	}
	if (!mkdir(path, mode) || (errno == EEXIST && is_folder(path)))
		return 0;
	if (errno == EEXIST)
		errno = ENOTDIR;
	return -1;
}

static int remove_one(const char *path, const struct stat *status __maybe_unused,
		      int kind __maybe_unused, struct FTW *place __maybe_unused)
{
	return remove(path) && errno != ENOENT ? -1 : 0;
}

int tree_remove(const char *path)
{
	return nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS) && errno != ENOENT ? -1 : 0;
}
