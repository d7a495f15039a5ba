/* SPDX-License-Identifier: GPL-2.0 */
/* The memory for unfinished calls in programs, and the hooks that hand them on and forget them. */
#ifndef SONDE_BPF_SOURCES_UPROBES_CALL_TABLE_H
#define SONDE_BPF_SOURCES_UPROBES_CALL_TABLE_H

#include "runtime/bpf/sources/source.h"

/* All of this does nothing in a run without return sites. */
u64 call_table_need(const struct sonde_run *run, struct site_list sites);
int call_table_create(struct site_list sites, const struct site_groups *groups);
int call_table_follow_processes(void);

/* Whether calls have room for what a group saves. One that came later may want too much. */
bool call_table_fits(const struct site_group *group);

#endif
