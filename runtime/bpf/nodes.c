// SPDX-License-Identifier: GPL-2.0
/* Which NUMA node has each block of physical memory, as sysfs tells. */
#include <glob.h>

#include "lib/file.h"
#include "runtime/bpf/runtime.h"

/* A kernel that lists no blocks is taken as having one, if it has only one node. */
#define ALL_MEMORY (1ULL << 62)

static u64 number_after(const char *path, const char *word)
{
	return strtoull(strstr(path, word) + strlen(word), NULL, 10);
}

static u64 block_of(const char *path)
{
	return number_after(path, "/memory");
}

static u64 block_size(void)
{
	STRBUF(text);

	file_read("/sys/devices/system/memory/block_size_bytes", &text, KIB);
	return strtoull(strbuf_str(&text), NULL, 16) ?: ALL_MEMORY;
}

int nodes_learn(struct node_table *table, struct failure *why)
{
	glob_t links __cleanup(globfree) = {};

	glob("/sys/devices/system/node/node*/memory[0-9]*", GLOB_NOSORT, NULL, &links);
	if (!links.gl_pathc && file_exists("/sys/devices/system/node/node1")) {
		failure_set(why, "this kernel does not tell BPF which node has which memory");
		return remedy(why, "use the kernel runtime for addr_to_node()");
	}
	*table = (struct node_table){ links.gl_pathc ? block_size() : ALL_MEMORY, .n_blocks = 1 };
	for (size_t i = 0; i < links.gl_pathc; i++)
		table->n_blocks = MAX(table->n_blocks, block_of(links.gl_pathv[i]) + 1);
	table->nodes = heap_alloc(table->n_blocks * sizeof(*table->nodes));
	if (!table->nodes)
		return fail(why, "there is no room for the table of NUMA nodes");
	if (links.gl_pathc)
		memset(table->nodes, -1, table->n_blocks * sizeof(*table->nodes));
	for (size_t i = 0; i < links.gl_pathc; i++)
		table->nodes[block_of(links.gl_pathv[i])] =
			(s16)number_after(links.gl_pathv[i], "/node/node");
	return 0;
}
