// SPDX-License-Identifier: GPL-2.0
/* Loads a shared object, for the user runtime that is linked into the agent. */
#include "runtime/user/user.h"

#include <errno.h>

#include "runtime/agent/loader.h"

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
	.load = sonde_user_open,
	.control = user_control,
	.read = user_read,
	.abandon = sonde_user_abandon,
	.unload = user_unload,
};
