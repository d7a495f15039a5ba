// SPDX-License-Identifier: GPL-2.0
/*
 * The heap is the one value of an array, which the agent maps at the addresses that programs use.
 * The kernel allocates it at once, so its size is found by setting the run up twice: first in
 * ordinary memory, to count.
 */
#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>

#include "lib/proc.h"
#include "runtime/bpf/runtime.h"

/* The verifier allows no larger offset. */
#define MAX_HEAP (512 * MIB)
/* A compiler may step a pointer past the end of its object. */
#define END_SLACK (16 * KIB)
#define MAPPING ((void *)(SONDE_BPF_HEAP - HEAP_LOW_MARGIN))
#define MARGINS (HEAP_LOW_MARGIN + HEAP_HIGH_MARGIN)

static u64 data_end, next, end;
static VEC(struct host_range) fixed;

static int place_data(const struct wasm_module *module, u64 low, u64 high)
{
	vec_each(segment, &module->segments) {
		if (segment.address < low || segment.address > high ||
		    segment.contents.size > high - segment.address)
			return -1;
		memcpy((void *)segment.address, segment.contents.data, segment.contents.size);
		data_end = MAX(data_end, segment.address + segment.contents.size);
	}
	return module->segments.n ? 0 : -1;
}

/* The library's constants come first. */
static int fill(struct failure *why)
{
	const struct wasm_module *library = &bpf_linkage.library;

	if (place_data(library, SONDE_BPF_HEAP + sizeof(struct heap_header), SONDE_BPF_SCRIPT) ||
	    place_data(&bpf_linkage.script, SONDE_BPF_SCRIPT, SONDE_BPF_HEAP + MAX_HEAP / 2))
		return fail(why, "the script's data does not fit the BPF runtime");
	fixed.n = 0;
	heap_fix((void *)library->segments.v->address, library->segments.v->contents.size);
	heap_fix(THE_SCRIPT, data_end - SONDE_BPF_SCRIPT);
	next = ROUND_UP(data_end, CACHE_LINE);
	return 0;
}

int heap_reserve(struct failure *why)
{
	if (mmap(MAPPING, MAX_HEAP + MARGINS, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1,
		 0) != MAPPING)
		return fail_errno(why, "cannot reserve addresses for the BPF runtime");
	end = SONDE_BPF_HEAP + MAX_HEAP - END_SLACK;
	return fill(why);
}

u64 heap_counted(void)
{
	return next - SONDE_BPF_HEAP + END_SLACK;
}

static int lack_memory(u64 size, struct failure *why)
{
	failure_set(why, "there is not enough memory for the %llu MiB that the script needs on BPF",
		    size / MIB);
	return remedy(why, "lower -s or -DSTP_MAXMEMORY, or use the kernel runtime");
}

u64 available_memory(void)
{
	return (u64)memory_status("MemAvailable") * KIB;
}

int heap_create(u64 size, struct failure *why)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
	u64 available = available_memory();
	int fd;

	/* The kernel would kill a process to make room. */
	while (size > MAX_HEAP || size > available - available / 8)
		if ((size /= 2) < heap_counted())
			return lack_memory(2 * size, why);
	fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "sonde_heap", sizeof(u32), size + MARGINS, 1,
			    &options);
	if (fd < 0 && errno == ENOMEM)
		return lack_memory(size, why);
	if (fd < 0)
		return fail_errno(why, "cannot create the memory of the BPF runtime");
	munmap(MAPPING, MAX_HEAP + MARGINS);
	if (mmap(MAPPING, size + MARGINS, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) !=
	    MAPPING)
		return fail_errno(why, "cannot map the memory of the BPF runtime");
	madvise(MAPPING, size + MARGINS, MADV_DONTFORK);
	bpf_linkage.heap_fd = fd;
	bpf_linkage.heap_size = size;
	end = SONDE_BPF_HEAP + size - END_SLACK;
	return fill(why);
}

u64 heap_left(void)
{
	return end - next;
}

void *heap_alloc(u64 size)
{
	BPF_LOCKED;

	if (size > heap_left())
		return NULL;
	size = ROUND_UP(size, CACHE_LINE);
	next += size;
	return (void *)(next - size);
}

void heap_fix(const void *memory, u64 size)
{
	BPF_LOCKED;

	vec_push(&bpf_arena, &fixed, (struct host_range){ (u64)memory, (u64)memory + size });
}

bool heap_read_fixed(u64 address, u32 size, u64 *value)
{
	*value = 0;
	vec_each(range, &fixed) {
		if (address >= range.start && address < range.end && size <= range.end - address) {
			memcpy(value, (void *)address, size);
			return true;
		}
	}
	return false;
}

void *host_alloc(u64 size, bool zeroed __maybe_unused)
{
	return heap_alloc(size);
}

void host_free(void *memory __maybe_unused, u64 size __maybe_unused)
{
}

/* So core asks for no reserve, until host_arm() hands it the whole pool. */
bool host_allocates_in_hits(void)
{
	return true;
}

u64 host_spare_memory(void)
{
	return 0;
}
