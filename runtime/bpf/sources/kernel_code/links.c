// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel takes several grace periods to close the link of a kprobe or a trampoline, and holds a
 * lock meanwhile, so that thousands take minutes. The results need not wait for that.
 */
#include <fcntl.h>
#include <unistd.h>

#include "runtime/bpf/sources/kernel_code/probe.h"

#define FEW_LINKS 32

static VEC(int) links;

void links_keep(int link)
{
	BPF_LOCKED;

	vec_push(&bpf_arena, &links, link);
}

static int compare_descriptors(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

/* In a child, which has the last reference to each once the pipe has been closed. */
static __noreturn void outlast_parent(int pipe)
{
	int next = 0;

	vec_each(kept, &links) {
		if (kept > next)
			close_range(next, kept - 1, 0);
		next = kept + 1;
	}
	close_range(next, ~0U, 0);
	_exit(read(pipe, &(char){ 0 }, 1) != 0);
}

void links_close(void)
{
	int ends[2] = { -1, -1 };

	if (links.n > FEW_LINKS && !pipe2(ends, O_CLOEXEC)) {
		links_keep(ends[0]);
		vec_sort(&links, compare_descriptors);
		if (!fork())
			outlast_parent(ends[0]);
	}
	while (links.n)
		close(links.v[--links.n]);
	close_fd(&ends[1]);
}
