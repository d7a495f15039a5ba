// SPDX-License-Identifier: GPL-2.0
/* What runtime/bpf/symbols.c asks of the kernel. */
#include "runtime/bpf/inside/hit.h"

#define NAME_SIZE 512

s64 bpf_find_symbol(const char *name, u64 size, u64 flags, u64 *address)
	HELPER(kallsyms_lookup_name, "bznw");
s64 bpf_format(char *to, u64 size, const char *format, const u64 *values, u64 values_size)
	HELPER(snprintf, "bzfbz");

ENTRY(find_symbol, const char *name)
{
	if (bpf_find_symbol(name, string_length(name) + 1, 0, &context->words[0]))
		context->words[0] = 0;
}

/* Of the address in words[0], as "symbol+0xoffset/0xsize [module]". */
ENTRY(name_address, char *name)
{
	if (bpf_format(name, NAME_SIZE, "%pS", context->words, sizeof(u64)) < 0)
		name[0] = '\0';
}

ENTRY(find_some_function, u64 key UNUSED)
{
	context->words[0] = CURRENT(restart_block.fn);
}
