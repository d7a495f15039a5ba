// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the kernel's symbols. It tells their addresses only with CAP_SYSLOG, and to nobody under
 * kptr_restrict=2. But it lists their order to all, and BPF may ask for the name of any address.
 */
#include "lib/file.h"
#include "runtime/bpf/runtime.h"

#define NAME_SIZE 512
#define MAX_LIST (256 * MIB)
#define AMBIGUOUS (~(uintptr_t)0)
/* No kernel's image reaches further than this from one of its functions. */
#define MAX_IMAGE (256 * MIB)

static char *name_buffer;
static struct table ranks; /* from a name to 1 + its place in the order */

static void read_order(void)
{
	STRBUF(list);

	file_read("/proc/kallsyms", &list, MAX_LIST);
	for (char *rest = list.data, *line; (line = strsep(&rest, "\n")) && !strchr(line, '\t');) {
		const char *name = strrchr(line, ' ');

		if (name++)
			table_set(&bpf_arena, &ranks, arena_strdup(&bpf_arena, name),
				  (void *)(table_get(&ranks, name) ? AMBIGUOUS :
								     ranks.entries.n + 1));
	}
}

/* Steps back over namesakes to the start of a symbol, and gives its rank; 0 outside the kernel. */
static int rank_at(u64 *address, uintptr_t *rank, struct failure *why)
{
	do {
		u64 words[CALL_WORDS] = { *address };
		char *offset;

		if (bpf_call("name_address", (u64)name_buffer, words, why))
			return -1;
		offset = strchr(name_buffer, '[') ? NULL : strchr(name_buffer, '+');
		*rank = 0;
		if (!offset)
			return 0;
		*offset++ = '\0';
		*rank = (uintptr_t)table_get(&ranks, name_buffer);
		*address -= strtoull(offset, NULL, 16) + (*rank == AMBIGUOUS);
	} while (*rank == AMBIGUOUS);
	return 0;
}

/* Leaves 0 if there is none. */
static int search(const char *name, u64 *found, struct failure *why)
{
	u64 words[CALL_WORDS] = {}, low, high;
	uintptr_t wanted, rank;

	if (!ranks.entries.n)
		read_order();
	wanted = (uintptr_t)table_get(&ranks, name);
	if (bpf_call("find_some_function", 0, words, why))
		return -1;
	for (low = words[0] - MAX_IMAGE, high = words[0] + MAX_IMAGE; low < high && !*found;) {
		u64 middle = low + (high - low) / 2, start = middle;

		if (rank_at(&start, &rank, why))
			return -1;
		if (rank && rank == wanted)
			*found = start;
		else if (rank ? rank < wanted : middle < words[0])
			low = middle + 1;
		else
			high = middle;
	}
	return 0;
}

int kernel_symbol(const char *name, u64 *address, struct failure *why)
{
	u64 words[CALL_WORDS] = {};
	BPF_LOCKED;

	name_buffer = name_buffer ?: heap_alloc(NAME_SIZE);
	if (!name_buffer || strlen(name) >= NAME_SIZE)
		return fail(why, "there is no room to look for the kernel's %s", name);
	memcpy(name_buffer, name, strlen(name) + 1);
	if (bpf_call_sleeping("find_symbol", (u64)name_buffer, words, why))
		return -1;
	*address = words[0];
	if (!*address && search(name, address, why))
		return -1;
	if (*address)
		return 0;
	failure_set(why, "cannot find the address of the kernel's %s", name);
	return remedy(why, "that may take CAP_SYSLOG, and the sysctl kernel.kptr_restrict below 2");
}
