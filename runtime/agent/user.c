// SPDX-License-Identifier: GPL-2.0
/* Loads a shared object, for the user runtime that is linked into the agent. */
#include "runtime/user/user.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>

#include "lib/file.h"
#include "runtime/agent/loader.h"

static int user_load(const void *image, size_t size, struct failure *why)
{
	autoclose int file = memfd_create("sonde-script", MFD_CLOEXEC);
	autofree char *path = xasprintf("/proc/self/fd/%d", file);
	const struct sonde_script *script;
	void *object;
	int fd;

	if (file < 0 || write_all(file, image, size))
		return fail_errno(why, "cannot load the script");
	object = dlopen(path, RTLD_NOW);
	script = object ? dlsym(object, "sonde_script") : NULL;
	if (!script) {
		failure_set(why, "cannot load the script: %s", dlerror());
		return remedy(why, "if it was saved with -p4, build it again with this Sonde");
	}
	fd = sonde_user_open(script);
	return fd < 0 ? fail_errno(why, "cannot load the script") : fd;
}

static int user_control(const struct sonde_header *message)
{
	errno = -sonde_user_control(message, message->size);
	return errno ? -1 : 0;
}

static ssize_t user_read(void *buffer, size_t size)
{
	return sonde_user_read(buffer, size);
}

static int user_unload(struct failure *why __maybe_unused)
{
	sonde_user_close();
	return 0;
}

const struct loader user_loader = {
	.load = user_load,
	.control = user_control,
	.read = user_read,
	.abandon = sonde_user_abandon,
	.unload = user_unload,
};
