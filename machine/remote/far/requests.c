// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zstd.h>

#include "lib/file.h"
#include "machine/linux/loadable.h"
#include "machine/remote/far/far.h"

#define READ_SIZE ((size_t)64 << 10)
#define FASTEST_LEVEL 1

/* A file is read whole before it is described, so that its digest is that of what is sent. */
static struct strbuf opened;

/* Most files of /proc and /sys do not know their size. */
static int read_head(int fd, size_t needed, struct strbuf *contents)
{
	while (contents->len < needed) {
		size_t size = MIN(needed - contents->len, READ_SIZE);
		ssize_t got = read(fd, strbuf_reserve(contents, size), size);

		if (got <= 0)
			return (int)got;
		strbuf_set_len(contents, contents->len + got);
	}
	return 0;
}

static int open_file(const char *path, size_t needed, struct strbuf *answer)
{
	autoclose int fd = inquiry_open(path);
	struct file_summary summary;
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return -1;
	errno = S_ISREG(status.st_mode) ? EFBIG : EINVAL;
	if (!S_ISREG(status.st_mode) || MIN((size_t)status.st_size, needed) >= MAX_REMOTE_FILE ||
	    read_head(fd, MIN(needed, MAX_REMOTE_FILE), &opened))
		return -1;
	summary = file_summary_of(strbuf_bytes(&opened));
	strbuf_add(answer, &summary, sizeof(summary));
	if (opened.len <= SMALL_FILE)
		strbuf_add(answer, opened.data, opened.len);
	return 0;
}

static int fetch_file(struct strbuf *answer)
{
	size_t room = ZSTD_compressBound(opened.len);
	size_t size = ZSTD_compress(strbuf_reserve(answer, room), room, opened.data, opened.len,
				    FASTEST_LEVEL);

	errno = ENOMEM;
	if (ZSTD_isError(size))
		return -1;
	strbuf_set_len(answer, size);
	return 0;
}

static int check(enum request_type type, struct strbuf *answer)
{
	struct failure why = {};

	if (type == REQUEST_CHECK_BPF ?
		    bpf_loadable(&why) :
		    modules_loadable(type == REQUEST_CHECK_SIGNED_MODULES, &why))
		strbuf_add(answer, &why, sizeof(why));
	return 0;
}

static int answer_request(const struct request *request, const char *subject, struct strbuf *answer)
{
	struct utsname system;

	if (request->type == REQUEST_FETCH)
		return fetch_file(answer);
	strbuf_deinit(&opened);
	if (request->type < N_INQUIRIES)
		return inquiry_answer(request->type, subject, answer);
	if (request->type == REQUEST_OPEN)
		return open_file(subject, request->needed, answer);
	if (request->type != REQUEST_IDENTITY)
		return check(request->type, answer);
	uname(&system);
	strbuf_add(answer, &system, sizeof(system));
	return 0;
}

static bool serve_one(int socket)
{
	autofree char *subject = NULL;
	struct answer head = {};
	struct request request;
	STRBUF(answer);

	if (receive_all(socket, &request, sizeof(request)))
		return false;
	subject = xzalloc((size_t)request.size + 1);
	if (receive_all(socket, subject, request.size))
		return false;
	if (answer_request(&request, subject, &answer))
		head.error = errno ?: ENOENT;
	else
		head.size = answer.len;
	return !send_all(socket, &head, sizeof(head)) && !send_all(socket, answer.data, head.size);
}

void requests_serve(int socket)
{
	while (serve_one(socket))
		continue;
}
