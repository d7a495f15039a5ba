/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_BPF_INSIDE_PERF_SITE_H
#define SONDE_BPF_INSIDE_PERF_SITE_H

#include "runtime/bpf/common/perf.h"
#include "runtime/bpf/inside/tasks.h"

static inline bool perf_site_covers_current(const struct perf_site *perf)
{
	return !perf->filter || (scope_shows_current() && filter_matches_current(perf->filter));
}

#endif
