/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel calls for a probe in a program or a library. */
#ifndef SONDE_KERNEL_SOURCES_UPROBES_UPROBE_HIT_H
#define SONDE_KERNEL_SOURCES_UPROBES_UPROBE_HIT_H

#include "runtime/kernel/compat/compat.h"
#include "runtime/kernel/sources/kprobes/group.h"
#include "runtime/kernel/sources/uprobes/probed_file.h"

struct user_probe {
	struct compat_uprobe uprobe;
	struct site_group *group;
	const struct probed_file *file;
	bool armed;
	bool choosy; /* some of its sites have a process filter */
};

/* Memory that gets every breakpoint, while probes are being registered; or NULL. */
extern struct mm_struct *uprobe_trial_mm;

void user_probe_set_handlers(struct user_probe *probe);

#endif
