/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts breakpoints in a file: many with one link where the kernel can, or else with a perf event
 * each. They are for all processes, since those that are bound to one would miss its children.
 */
#ifndef SONDE_BPF_SOURCES_UPROBES_ATTACH_H
#define SONDE_BPF_SOURCES_UPROBES_ATTACH_H

#include "runtime/bpf/sources/uprobes/probed_file.h"

struct group_list {
	VEC_FIELDS(struct site_group *);
};

/* What a program must be loaded for. */
enum bpf_attach_type uprobes_attach_type(void);

/* The listed groups are all in the file, and are some of all. */
int uprobes_attach(struct site_groups *all, struct group_list list, const struct probed_file *file,
		   int program);

#endif
