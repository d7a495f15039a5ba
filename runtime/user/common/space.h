/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The addresses that a run has to itself, the same in the agent and in each probed process:
 *
 *	the runtime's image and the script's	a private copy in each
 *	a process's anchors and calls		private
 *	the run's memory			shared
 *	an area for each thread			private
 */
#ifndef SONDE_USER_COMMON_SPACE_H
#define SONDE_USER_COMMON_SPACE_H

#include "lib/failure.h"
#include "lib/vec.h"
#include "runtime/user/inside/inside.h"

#define SPACE_SIZE (64ULL << 30)
#define SPACE_ANCHORS (1ULL << 30)
#define SPACE_CALLS (3ULL << 29)
#define SPACE_SHARED (2ULL << 30)
#define SPACE_AREAS (48ULL << 30)

/* A part of an image, which each process gets a copy of. */
struct region {
	u64 start, size;
	int protection;
};

struct space {
	struct arena arena;
	u64 start;
	VEC(struct region) regions;
	u64 image_end;
	int shared_fd;
	u32 uses;	 /* as in the script */
	bool needs_libc; /* the script has embedded C, and can run only in the agent */
};

extern struct space space;

void space_init(void);
int space_add_private(u64 start, u64 size, int protection, struct failure *why);
/* Makes the shared memory, from which host_alloc() serves. Returns NULL with errno set. */
struct shared_memory *space_share(void);
/* Makes this_thread() give that, in all threads of the agent or the tracer. */
void set_outside_thread(struct thread *thread);

static inline bool space_has(u64 address)
{
	return address - space.start < SPACE_SIZE;
}

/* image.c: loads the runtime's image, and then a script's against it. */
const struct sonde_script *load_script(const void *file, size_t size, struct failure *why);
/* The address in the runtime's image of one of its symbols. */
u64 inside_symbol(const char *name);
/* How far clock_gettime() and a system call instruction lie into the vDSO; 0 if there is none. */
u64 vdso_clock_offset(void);
u64 vdso_find(const void *bytes, size_t size);
u64 vdso_size(void);

#endif
