// SPDX-License-Identifier: GPL-2.0
#include "runtime/user/space.h"

#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "runtime/core/host.h"

/*
 * The address, memory and thread sanitizers all leave this range to the program, and the kernel
 * puts a program only above it.
 */
#define FIRST_SPACE 0x550000000000ULL
#define FIRST_PROGRAM 0x555555554000ULL
#define N_SPACES ((FIRST_PROGRAM - FIRST_SPACE) / SPACE_SIZE)

#define SEGMENT_SIZE (16ULL << 20)

struct space space;

static bool is_mapped(u64 address)
{
	return !mincore((void *)address, PAGE, &(u8){ 0 });
}

/* They differ so that Sonde can be probed, too. */
void space_init(void)
{
	for (u64 i = 0; i < N_SPACES && (!i || is_mapped(space.start)); i++)
		space.start = FIRST_SPACE + (getpid() + i) % N_SPACES * SPACE_SIZE;
	space.image_end = space.start;
	space.shared_next = space.shared_end = space.start + SPACE_SHARED;
}

int space_add_private(u64 start, u64 size, int protection, struct failure *why)
{
	if (mmap((void *)start, size, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
		return fail_errno(why, "cannot load the script");
	vec_push(&space.arena, &space.regions, { start, size, protection, -1 });
	return 0;
}

/*
 * A process can attach one of these by its number alone, whatever its root and its descriptors.
 * Linux allows that even after the removal, which keeps the segment from outliving its last user.
 */
static bool add_segment(u64 size)
{
	int id = shmget(IPC_PRIVATE, size, SHM_NORESERVE | 0600);
	void *start;

	if (id < 0)
		return false;
	start = shmat(id, (void *)space.shared_end, 0);
	shmctl(id, IPC_RMID, NULL);
	if ((u64)start != space.shared_end)
		return false;
	vec_push(&space.arena, &space.regions, { (u64)start, size, PROT_READ | PROT_WRITE, id });
	space.shared_end += size;
	return true;
}

static void *take_from_reserve(u64 size)
{
	u64 start = load_relaxed(space.reserve_next);

	do {
		if (size > space.shared_end - start)
			return NULL;
	} while (!__atomic_compare_exchange_n(space.reserve_next, &start,
					      start + ROUND_UP(size, CACHE_LINE), false,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	return (void *)start;
}

bool space_reserve(u64 size)
{
	u64 *next = host_alloc(size, true);

	if (next)
		*next = (u64)next + CACHE_LINE;
	space.reserve_next = next;
	return next;
}

/* Fresh pages are zeroed anyway, and cost nothing until a script fills them. */
void *host_alloc(u64 size, bool zeroed __maybe_unused)
{
	u64 start = space.shared_next, end = start + ROUND_UP(size, CACHE_LINE);

	if (space.reserve_next)
		return take_from_reserve(size);
	if (size > space.start + SPACE_AREAS - start ||
	    (end > space.shared_end &&
	     !add_segment(ROUND_UP(end - space.shared_end, SEGMENT_SIZE))))
		return NULL;
	space.shared_next = end;
	return (void *)start;
}

bool host_pages_on_demand(void)
{
	return true;
}

u64 host_spare_memory(void)
{
	return 0;
}

/* The agent has one run, and ends with it. */
void host_free(void *memory __maybe_unused, u64 size __maybe_unused)
{
}
