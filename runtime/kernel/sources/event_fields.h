/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints whose handlers read fields. runtime/core/events/event_record.h says how. */
#ifndef SONDE_KERNEL_SOURCES_EVENT_FIELDS_H
#define SONDE_KERNEL_SOURCES_EVENT_FIELDS_H

#include "runtime/kernel/sources/kprobes/group.h"
#include "runtime/kernel/sources/perf/cpu_event.h"

/* One of a group's sites that reads fields, or NULL. */
const struct sonde_site *group_field_reader(const struct site_group *group);

/* Has the kernel fill in records, and keeps the event's module loaded. Returns an error pointer. */
struct cpu_event *event_fields_open(const struct site_group *group);
/* Runs the group, in a probe that has been registered after that. */
void event_fields_hit(const struct site_group *group, u64 *arguments);
/* Once all their events and probes are gone. */
void event_fields_deinit(void);

#endif
