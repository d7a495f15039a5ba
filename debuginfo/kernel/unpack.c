// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/kernel/unpack.h"

#include <sys/mman.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/subprocess.h"
#include "machine/linux/packages.h"

#define MAX_UNPACKED (2UL << 30)

/* kbuild appends the unpacked size, which is no part of these formats. */
#define TRAILER_SIZE 4

static const struct format {
	const char *magic;
	const char *package;
	const char *argv[5];
} formats[] = {
	{ "BZh", "bzip2", { "bzip2", "-d", "-c" } },
	{ "\x02\x21\x4c\x18", "lz4", { "lz4", "-d", "-c" } },
	{ "\x5d", "xz-utils", { "xz", "-d", "-c", "--format=lzma" } },
	{ "\x89LZO", "lzop", { "lzop", "-d", "-c" } },
};

static const struct format *find_format(struct bytes payload)
{
	for (const struct format *at = formats; at < formats + ARRAY_SIZE(formats); at++)
		if (payload.size > strlen(at->magic) + TRAILER_SIZE &&
		    !memcmp(payload.data, at->magic, strlen(at->magic)))
			return at;
	return NULL;
}

int unpack_with_program(const char *path, struct bytes payload, struct strbuf *unpacked,
			struct failure *why)
{
	const struct format *format = find_format(payload);
	autoclose int in = memfd_create("sonde-packed", MFD_CLOEXEC);
	autoclose int out = memfd_create("sonde-unpacked", MFD_CLOEXEC);
	struct command command = { .fds = { in, out, -1 }, .n_fds = 3 };
	struct arena arena __cleanup(arena_deinit) = {};
	pid_t pid;

	if (!format)
		return fail(why, "'%s' is compressed in a way that Sonde does not know", path);
	if (out < 0 || write_all(in, payload.data, payload.size - TRAILER_SIZE) ||
	    lseek(in, 0, SEEK_SET))
		return fail_errno(why, "cannot unpack '%s'", path);
	command.argv = format->argv;
	pid = subprocess_start(&command, why);
	if (pid < 0) {
		failure_set(why, "'%s' has to be unpacked with %s, which cannot be run", path,
			    format->argv[0]);
		return remedy(why, "install it: %s",
			      package_install_command(&arena, "%s", format->package));
	}
	if (subprocess_wait(pid) || lseek(out, 0, SEEK_SET) ||
	    read_all(out, unpacked, MAX_UNPACKED))
		return fail(why, "'%s' is truncated or damaged", path);
	return 0;
}
