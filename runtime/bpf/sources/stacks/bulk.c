// SPDX-License-Identifier: GPL-2.0
/* The heap cannot grow, so each large thing gets an array of its own, which programs only read. */
#include <bpf/bpf.h>
#include <sys/mman.h>

#include "lib/proc.h"
#include "runtime/bpf/sources/stacks/stacks.h"

#define MAX_MEMORY (512 * MIB)
/* A copy that is smaller than this shares an array with others. */
#define SHARED_SIZE (256 * KIB)

struct array {
	char *here, *in_kernel;
	u64 left;
};

static u64 used;
static struct array shared;

/* The kernel would kill a process to make room. */
u64 bulk_room(void)
{
	u64 spare = (u64)memory_status("MemAvailable") * KIB / 2;

	return MIN(MAX_MEMORY - load_relaxed(&used), spare);
}

/* The mapping holds it from then on. */
static bool create_array(struct array *array, u64 size)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
	autoclose int fd = size > bulk_room() ? -1 :
						bpf_map_create(BPF_MAP_TYPE_ARRAY, "sonde_image",
							       sizeof(u32), size, 1, &options);
	u64 words[CALL_WORDS] = {};
	struct failure ignored;
	void *here;

	if (fd < 0 || bpf_call("find_array", fd, words, &ignored))
		return false;
	here = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (here == MAP_FAILED)
		return false;
	madvise(here, size, MADV_DONTFORK);
	store_relaxed(&used, used + size);
	*array = (struct array){ here, (char *)words[0], size };
	return true;
}

void *bulk_store(const void *data, u64 size)
{
	struct array own = {}, *array = size < SHARED_SIZE / 4 ? &shared : &own;
	u64 room = ROUND_UP(size + 1, sizeof(u64));

	if ((!array->here || array->left < room) &&
	    !create_array(array, array == &own ? room : SHARED_SIZE))
		return NULL;
	array->left -= room;
	memcpy(array->here + array->left, data, size);
	return array->in_kernel + array->left;
}
