// SPDX-License-Identifier: GPL-2.0
#include "lib/probed.h"

#include <errno.h>
#include <sys/stat.h>

#include "lib/file.h"

static int open_here(const char *path, size_t needed __maybe_unused)
{
	return inquiry_open(path);
}

static const char *copy_here(struct arena *arena __maybe_unused, const char *path)
{
	return path;
}

static const struct probed_files here = { inquiry_answer, open_here, copy_here };
static const struct probed_files *files = &here;

const struct probed_files *probed_set(const struct probed_files *others)
{
	const struct probed_files *before = files;

	files = others ?: &here;
	return before;
}

bool probed_is_here(void)
{
	return files == &here;
}

int probed_open(const char *path)
{
	return files->open(path, SIZE_MAX);
}

int probed_open_head(const char *path, size_t needed)
{
	return files->open(path, needed);
}

FILE *probed_fopen(const char *path)
{
	autoclose int fd = probed_open(path);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

	if (file)
		take_fd(&fd);
	return file;
}

int probed_read(const char *path, struct strbuf *contents, size_t limit)
{
	autoclose int fd = files->open(path, limit + 1);

	return fd < 0 ? -1 : read_all(fd, contents, limit);
}

const char *probed_copy(struct arena *arena, const char *path)
{
	return files->copy(arena, path);
}

int probed_status(const char *path, struct file_status *status)
{
	STRBUF(answer);

	if (files->ask(ASK_STATUS, path, &answer))
		return -1;
	*status = (struct file_status){};
	memcpy(status, strbuf_str(&answer), MIN(answer.len, sizeof(*status)));
	return 0;
}

bool probed_exists(const char *path)
{
	return !probed_status(path, &(struct file_status){});
}

bool probed_is_folder(const char *path)
{
	struct file_status status;

	return !probed_status(path, &status) && S_ISDIR(status.mode);
}

bool probed_is_readable(const char *path)
{
	struct file_status status;

	return !probed_status(path, &status) && status.is_readable;
}

bool probed_same_file(const char *a, const char *b)
{
	struct file_status left, right;

	return !probed_status(a, &left) && !probed_status(b, &right) &&
	       left.device == right.device && left.inode == right.inode;
}

int probed_ask(enum inquiry inquiry, const char *subject, struct strbuf *answer)
{
	return files->ask(inquiry, subject, answer);
}

const char *probed_string(struct arena *arena, enum inquiry inquiry, const char *subject)
{
	STRBUF(answer);

	return files->ask(inquiry, subject, &answer) ? NULL : strbuf_copy(&answer, arena);
}

void probed_list(struct arena *arena, enum inquiry inquiry, const char *subject,
		 struct strings *strings)
{
	STRBUF(answer);

	if (files->ask(inquiry, subject, &answer))
		return;
	for (size_t at = 0; at < answer.len; at += strlen(answer.data + at) + 1)
		vec_push(arena, strings, arena_strdup(arena, answer.data + at));
}
