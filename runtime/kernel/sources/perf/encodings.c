// SPDX-License-Identifier: GPL-2.0
#include <linux/llist.h>
#include <linux/slab.h>

#include "runtime/kernel/sources/perf/encodings.h"
#include "runtime/kernel/sources/source.h"

struct kept_encoding {
	struct llist_node node;
	struct sonde_encoding_message message;
};

static LLIST_HEAD(encodings);

int encodings_take(const struct sonde_encoding_message *message, size_t size)
{
	const struct sonde_encoding *encoding = &message->encoding;
	struct kept_encoding *kept;

	if (size != sizeof(*message) || encoding->n_pmus > SONDE_MAX_PMUS ||
	    !memchr(encoding->refusal, '\0', sizeof(encoding->refusal)))
		return -EINVAL;
	kept = kmalloc(sizeof(*kept), GFP_KERNEL);
	if (!kept)
		return -ENOMEM;
	kept->message = *message;
	llist_add(&kept->node, &encodings);
	return 0;
}

void encodings_find(const struct sonde_site *site, struct sonde_encoding *encoding)
{
	u32 n_sites, row = site - sonde_run_sites(armed_run, &n_sites);
	struct kept_encoding *kept;

	*encoding = (struct sonde_encoding){};
	llist_for_each_entry(kept, smp_load_acquire(&encodings.first),
			     node) if (kept->message.site == row) *encoding =
		kept->message.encoding;
}

void encodings_deinit(void)
{
	struct kept_encoding *kept, *next;

	llist_for_each_entry_safe(kept, next, llist_del_all(&encodings), node)
		kfree(kept);
}
