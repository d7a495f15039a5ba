// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the counts of hits that the kernel has had no room for. It keeps one in each probe, but
 * older kernels show them to nobody. Each entry takes a descriptor, and answers with an address.
 */
#include "runtime/bpf/inside/hit.h"

static u64 object_of(u64 fd)
{
	u64 files = FIELD(FIELD(CURRENT(files), files_struct, fdt), fdtable, fd);

	return FIELD(peek(files + fd * sizeof(u64), sizeof(u64)), file, private_data);
}

static u64 kretprobe_of(u64 fd)
{
	u64 event = FIELD(object_of(fd), perf_event, tp_event) - OFFSET_OF(trace_probe_event, call);

	return FIELD(event, trace_probe_event, probes.next) - OFFSET_OF(trace_kprobe, tp.list) +
	       OFFSET_OF(trace_kprobe, rp);
}

ENTRY(find_kprobe_misses, u64 fd)
{
	context->words[0] = kretprobe_of(fd) + OFFSET_OF(kretprobe, kp.nmissed);
}

ENTRY(find_kretprobe_misses, u64 fd)
{
	context->words[0] = kretprobe_of(fd) + OFFSET_OF(kretprobe, nmissed);
}

ENTRY(find_kprobe_multi_misses, u64 fd)
{
	context->words[0] = object_of(fd) + OFFSET_OF(bpf_kprobe_multi_link, fp.nmissed);
}
