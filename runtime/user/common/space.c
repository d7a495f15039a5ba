// SPDX-License-Identifier: GPL-2.0
#include "runtime/user/common/space.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/*
 * The address, memory and thread sanitizers all leave this range to the program, and the kernel
 * puts a program only above it.
 */
#define FIRST_SPACE 0x550000000000ULL
#define FIRST_PROGRAM 0x555555554000ULL
#define N_STARTS ((FIRST_PROGRAM - MAX_TRAMPOLINES - SPACE_SIZE - FIRST_SPACE) / AREA_STRIDE)
#define MAX_TRAMPOLINES (2ULL << 30)
#define PLACING_TRIES 64

struct space space;

static bool is_taken(u64 start)
{
	void *trial =
		mmap((void *)start, SPACE_SIZE, PROT_NONE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);

	if (trial == MAP_FAILED)
		return errno == EEXIST;
	munmap(trial, SPACE_SIZE);
	return false;
}

/* It differs, so that Sonde can be probed too, and a process in which a run has left something. */
void space_init(void)
{
	for (int i = 0; i < PLACING_TRIES && (!i || is_taken(space.start)); i++)
		space.start = FIRST_SPACE + arc4random_uniform(N_STARTS) * AREA_STRIDE;
	space.image_end = space.start;
}

int space_add_private(u64 start, u64 size, int protection, struct failure *why)
{
	if (mmap((void *)start, size, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
		return fail_errno(why, "cannot load the script");
	vec_push(&space.arena, &space.regions, { start, size, protection });
	return 0;
}

static u64 limit_of(int resource)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit(resource, &limit);
	return limit.rlim_cur;
}

/* The agent maps all that it could ever be, which costs nothing until it is used. */
struct shared_memory *space_share(void)
{
	const u64 allowed = MIN(limit_of(RLIMIT_AS) / 2, limit_of(RLIMIT_FSIZE)) & -PAGE;
	const u64 size = MIN(SPACE_AREAS - SPACE_SHARED, allowed);
	struct shared_memory *memory;

	space.shared_fd = memfd_create("sonde", MFD_CLOEXEC);
	if (space.shared_fd < 0 || ftruncate(space.shared_fd, (off_t)size))
		return NULL;
	memory = mmap((void *)(space.start + SPACE_SHARED), size, PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_FIXED_NOREPLACE, space.shared_fd, 0);
	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, size, MADV_DONTDUMP);
	*memory = (struct shared_memory){ .size = size, .used = sizeof(*memory) };
	return memory;
}

/* The agent has a second copy of core, in the image that scripts are linked against. */
void set_outside_thread(struct thread *thread)
{
	static struct process *in_image;

	in_image = in_image ?: (struct process *)inside_symbol("sonde_inside_process");
	sonde_inside_process.outside = in_image->outside = thread;
}
