// SPDX-License-Identifier: GPL-2.0
/* Hits of watchpoints, whose handlers run just after the access. */
#include "runtime/bpf/inside/perf/overflows.h"

ENTRY(on_access, const struct watchpoint *watchpoint)
{
	note_overflow(context, watchpoint->on);
	if (watchpoint->filter.process && !filter_matches_current(&watchpoint->filter))
		return;
	if (watchpoint_is_valid(watchpoint) && hit_is_allowed(context))
		hit_site(context, watchpoint->site, context->words, NULL);
}
