/* SPDX-License-Identifier: GPL-2.0 */
/* Loads one program for many places, or a few if one would be too large. */
#ifndef SONDE_BPF_SOURCES_KERNEL_CODE_SHARING_H
#define SONDE_BPF_SOURCES_KERNEL_CODE_SHARING_H

#include "runtime/bpf/sources/source.h"

struct sharer {
	u64 key;
	VEC(u32) handlers;
	int program;
};

struct sharers {
	VEC_FIELDS(struct sharer *);
};

/* It takes SONDE_NO_HANDLER too. */
void sharer_add_handler(struct sharer *sharer, u32 handler);
/* A program that has but one sharer is compiled for its key, in place of a cookie. */
int sharers_load(struct sharers sharers, struct program_request request, struct failure *why);

#endif
