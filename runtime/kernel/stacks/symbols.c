// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/slab.h>

#include "runtime/core/core.h"
#include "runtime/core/host.h"
#include "runtime/kernel/stacks/symbols.h"

#define MEMO_BITS 10

static_assert(KSYM_SYMBOL_LEN <= SONDE_NAME_BUFFER);

/* Only of the kernel itself: a module's addresses may be another's later. */
struct memo {
	u64 address;
	u32 offset, size;
	char symbol[48];
};

static const char the_kernel[] = "kernel";
static struct memo *memos;  /* 1 << MEMO_BITS for each CPU */
static unsigned int n_cpus; /* up to the last that was online; any later one goes without */

void symbols_remember(void)
{
	n_cpus = cpumask_last(cpu_online_mask) + 1;
	memos = host_alloc(sizeof(*memos) * n_cpus << MEMO_BITS, true);
}

void symbols_forget(void)
{
	kvfree(memos);
	memos = NULL;
}

/* The kernel has only one way to tell: as "symbol+0xoffset/0xsize [module]". */
static void look_up(char *text, u64 address, struct sonde_spot *spot)
{
	char *rest;

	sprint_symbol(text, address);
	rest = strchr(text, '+');
	if (!rest)
		return;
	*rest = '\0';
	spot->symbol = text;
	spot->offset = simple_strtoull(rest + 1, &rest, 16);
	spot->size = simple_strtoull(rest + 1, &rest, 16);
	spot->object = the_kernel;
	if (*rest) {
		spot->object = rest + strlen(" [");
		*strchrnul(rest, ']') = '\0';
	}
}

static struct memo *memo_for(const struct sonde_ctx *c, u64 address)
{
	if (!site_is(c->site, A_SAMPLE) || !memos || !address || smp_processor_id() >= n_cpus)
		return NULL;
	return &memos[smp_processor_id() << MEMO_BITS | hash_64(address, MEMO_BITS)];
}

void symbols_locate(struct sonde_ctx *c, u64 address, u32 layer, struct sonde_spot *spot)
{
	struct memo *memo = memo_for(c, address);

	if (memo && memo->address == address) {
		*spot = (struct sonde_spot){ the_kernel, memo->symbol, memo->offset, memo->size };
		return;
	}
	look_up(sonde_stack_of(c)->buffer, address, spot);
	if (!memo || spot->object != the_kernel)
		return;
	*memo = (struct memo){ address, spot->offset, spot->size };
	if (strscpy(memo->symbol, spot->symbol, sizeof(memo->symbol)) < 0)
		memo->address = 0;
}
