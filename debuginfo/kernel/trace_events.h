/* SPDX-License-Identifier: GPL-2.0 */
/* No symbol or type says which system a tracepoint belongs to. Only its trace event's data does. */
#ifndef SONDE_DEBUGINFO_KERNEL_TRACE_EVENTS_H
#define SONDE_DEBUGINFO_KERNEL_TRACE_EVENTS_H

#include "debuginfo/elf/binary.h"

/* In the kernel's folder in the cache. */
#define TRACE_EVENTS_FILE "events"

/*
 * Appends a line for each of the events that an array points to: "system:name", and for each of its
 * fields ";type;name;size alignment is_signed". A module must have been relocated to its layout;
 * the kernel has none.
 */
void trace_events_list(const struct elf_file *file, const struct sections *layout,
		       struct bytes events, struct strbuf *lines);

#endif
