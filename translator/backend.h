/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The back ends, which users know as runtimes. Other code never asks which one it has, only
 * whether that can do something. A set of capabilities is a mask of enum sonde_capability.
 */
#ifndef SONDE_TRANSLATOR_BACKEND_H
#define SONDE_TRANSLATOR_BACKEND_H

#include "lib/arena.h"
#include "runtime/abi/capability.h"
#include "runtime/abi/manifest.h"

struct backend {
	const char *name;	    /* as --runtime and the `runtime` conditional spell it */
	enum sonde_runtime runtime; /* what a saved module's manifest holds */
	const char *suffix;	    /* of the file that it builds */
	uint64_t can;
};

/* In the order that --runtime=auto tries them. The last row has no name. */
extern const struct backend backends[];

#define each_backend(backend) \
	for (const struct backend *backend = backends; backend->name; backend++)

/* These return NULL if there is none. */
const struct backend *backend_find(const char *name);
const struct backend *backend_of(enum sonde_runtime runtime);
const struct backend *first_backend_that_can(uint64_t needs);

static inline bool backend_can(const struct backend *backend, uint64_t needs)
{
	return (backend->can & needs) == needs;
}

/* For messages: the names of all that can, as "kernel" or "kernel, user or bpf". */
const char *backends_that_can(struct arena *arena, uint64_t needs);

/* What follows "can" or "cannot" for the first capability of a set, which must have one. */
const char *capability_words(uint64_t capabilities);

#endif
