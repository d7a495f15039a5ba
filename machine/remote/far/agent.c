// SPDX-License-Identifier: GPL-2.0
/*
 * The agent comes with its dynamic linker and its libraries, since Debian has some of those in no
 * static form. All of them lie in memory, so nothing of the machine's is used, and no file is left.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "lib/file.h"
#include "lib/subprocess.h"
#include "machine/remote/far/far.h"

#define MAX_AGENT_SIZE ((size_t)256 << 20)
#define MEMORY_IS_CODE 0x10 /* MFD_EXEC, which kernels before 6.3 neither know nor need */

enum {
	LINKER,
	AGENT,
	FIRST_LIBRARY
};

struct files {
	int v[MAX_AGENT_FILES];
	unsigned int n;
};

static void files_close(struct files *files)
{
	while (files->n)
		close(files->v[--files->n]);
}

/* The descriptor is inherited, and lies beyond those that a child is given. */
static int add_file(struct files *files, const char *contents, size_t size)
{
	autoclose int fd = memfd_create("sonde-agent", MEMORY_IS_CODE);
	int kept;

	if (fd < 0 && errno == EINVAL)
		fd = memfd_create("sonde-agent", 0);
	if (fd < 0 || write_all(fd, contents, size))
		return -1;
	kept = fcntl(fd, F_DUPFD, SUBPROCESS_MAX_FDS);
	if (kept >= 0)
		files->v[files->n++] = kept;
	return MIN(kept, 0);
}

static int unpack(const char *packed, size_t packed_size, struct files *files)
{
	size_t size = MIN(ZSTD_getFrameContentSize(packed, packed_size), MAX_AGENT_SIZE);
	autofree char *all = xzalloc(size);
	const struct bytes bytes = { all, size };
	uint64_t file_size;

	errno = EBADMSG;
	if (ZSTD_decompress(all, size, packed, packed_size) != size)
		return -1;
	for (size_t at = 0; at < size && files->n < MAX_AGENT_FILES; at += file_size) {
		file_size = bytes_number(bytes, at, sizeof(file_size));
		at += sizeof(file_size);
		if (!bytes_hold(bytes, at, file_size) || add_file(files, all + at, file_size))
			return -1;
	}
	return files->n > FIRST_LIBRARY ? 0 : -1;
}

static pid_t execute(const struct files *files, const int fds[RELAY_FDS], struct failure *why)
{
	autofree char *linker = xasprintf("/proc/self/fd/%d", files->v[LINKER]);
	autofree char *agent = xasprintf("/proc/self/fd/%d", files->v[AGENT]);
	STRBUF(libraries);

	for (unsigned int i = FIRST_LIBRARY; i < files->n; i++)
		strbuf_addf(&libraries, "/proc/self/fd/%d ", files->v[i]);
	return subprocess_start(
		&(struct command){
			.argv = (const char *[]){ linker, "--preload", libraries.data, agent,
						  "--from-memory", NULL },
			.fds = { fds[0], fds[1], fds[2], fds[3] },
			.n_fds = RELAY_FDS,
			.outlives_us = true,
		},
		why);
}

pid_t agent_start(const struct frame *start, const char *data, int fds[RELAY_FDS],
		  struct failure *why)
{
	struct files files __cleanup(files_close) = {};
	int theirs[RELAY_FDS];
	pid_t pid = unpack(data, start->size, &files);

	for (int i = 0; i < RELAY_FDS; i++) {
		fds[i] = theirs[i] = -1;
		if (!pid && start->value & 1 << i)
			pid = relay_open_stream(i, &fds[i], &theirs[i]);
	}
	pid = pid ? fail_errno(why, "cannot put the agent in memory") :
		    execute(&files, theirs, why);
	for (int i = 0; i < RELAY_FDS; i++) {
		close_fd(&theirs[i]);
		if (pid < 0)
			close_fd(&fds[i]);
	}
	return pid;
}
