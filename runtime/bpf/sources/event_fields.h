/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints whose handlers read fields. runtime/core/events/event_record.h says how. */
#ifndef SONDE_BPF_SOURCES_EVENT_FIELDS_H
#define SONDE_BPF_SOURCES_EVENT_FIELDS_H

#include "runtime/bpf/sources/source.h"

u64 event_fields_need(struct site_list sites);
/* Sets each group's detail to one of its sites that reads fields. Returns -1 after source_fail().
 */
int event_fields_prepare(struct site_groups *groups);
/* For such a group, before its own program is attached. */
int event_fields_attach(const struct site_group *group, struct failure *why);

#endif
