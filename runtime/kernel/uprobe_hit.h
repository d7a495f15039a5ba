/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel calls for a probe in a program or a library. */
#ifndef SONDE_KERNEL_UPROBE_HIT_H
#define SONDE_KERNEL_UPROBE_HIT_H

#include "runtime/kernel/compat.h"
#include "runtime/kernel/group.h"
#include "runtime/kernel/probed_file.h"

struct user_probe {
	struct compat_uprobe uprobe;
	struct site_group *group;
	const struct probed_file *file;
	bool armed;
	bool choosy; /* some of its sites have an audience */
};

/* Memory that gets every breakpoint, while probes are being registered; or NULL. */
extern struct mm_struct *uprobe_trial_mm;

void user_probe_set_handlers(struct user_probe *probe);

/* Whether its calls are kept in user_calls.h. */
static inline bool user_probe_follows_calls(const struct site_group *group)
{
	return group->saved_size || (group->n_returns && group->flags & SONDE_SITE_LOOP_HEAD);
}

#endif
