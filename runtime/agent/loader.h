/* SPDX-License-Identifier: GPL-2.0 */
/* Puts a compiled script into its runtime, and speaks to it there. The agent loads only one. */
#ifndef SONDE_AGENT_LOADER_H
#define SONDE_AGENT_LOADER_H

#include <sys/types.h>

#include "lib/failure.h"
#include "runtime/abi/control.h"

struct loader {
	/* Returns a descriptor that polls as readable when there are records. */
	int (*load)(const void *image, size_t size, struct failure *why);
	/* Returns 0, or -1 with errno set. SONDE_MESSAGE_RUN takes as long as the run. */
	int (*control)(const struct sonde_header *message);
	/* Never waits. Returns the size of the whole records read, or -1 with errno set. */
	ssize_t (*read)(void *buffer, size_t size);
	/* Ends the run without its records being read. Only unload may follow. */
	void (*abandon)(void);
	int (*unload)(struct failure *why);
};

extern const struct loader kernel_loader, user_loader, bpf_loader;

#endif
