// SPDX-License-Identifier: GPL-2.0
/* The kernel's functions, for whoever may sample them and read their addresses. */
#include "lib/file.h"
#include "runtime/user/tracer/sampling/samplers.h"

#define MAX_LIST_SIZE (256 << 20)

struct kernel_name {
	u64 address;
	const char *symbol, *object;
};

static VEC(struct kernel_name) names;

static int by_address(const void *a, const void *b)
{
	const struct kernel_name *left = a, *right = b;

	return COMPARE(left->address, right->address);
}

/* ADDRESS KIND SYMBOL, and for a module a tab and [MODULE] */
static void add_line(char *line)
{
	struct kernel_name name = { .address = strtoull(line, &line, 16) };

	if (!name.address || strlen(line) < strlen(" t x") || !strchr("tTwW", line[1]))
		return;
	line += strlen(" t ");
	name.symbol = strsep(&line, "\t");
	if (line && *line)
		line++;
	name.object = line ? strsep(&line, "]") : "kernel";
	vec_push(&tracer.arena, &names, name);
}

void kernel_names_load(void)
{
	static struct strbuf text;

	file_read("/proc/kallsyms", &text, MAX_LIST_SIZE);
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
		add_line(line);
	vec_sort(&names, by_address);
}

static void locate(struct sonde_ctx *c __maybe_unused, u64 address, u32 layer __maybe_unused,
		   struct sonde_spot *spot)
{
	u32 low = COUNT_PASSING(i, names.n, names.v[i].address <= address);

	if (!low)
		return;
	spot->symbol = names.v[low - 1].symbol;
	spot->object = names.v[low - 1].object;
	spot->offset = address - names.v[low - 1].address;
	spot->size = low < names.n ? names.v[low].address - names.v[low - 1].address : 0;
}

const struct sonde_locator kernel_names = { .locate = locate };
