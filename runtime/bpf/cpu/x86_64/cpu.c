// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/cpu/cpu.h"

#include <sys/mman.h>

#define PAGE 4096
#define FOUR_LEVELS (1ULL << 47)
#define FIVE_LEVELS (1ULL << 56)

u64 cpu_cycles(void)
{
	return __builtin_ia32_rdtsc();
}

/* With five levels of page tables, a process gets a high address if it asks for one. */
u64 cpu_user_end(void)
{
	void *page = mmap((void *)(2 * FOUR_LEVELS), PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);

	if (page == MAP_FAILED)
		return FOUR_LEVELS - PAGE;
	munmap(page, PAGE);
	return ((u64)page > FOUR_LEVELS ? FIVE_LEVELS : FOUR_LEVELS) - PAGE;
}
