/* SPDX-License-Identifier: GPL-2.0 */
/* The events of this machine's CPU, from libpfm4. */
#ifndef SONDE_TRANSLATOR_PFM_H
#define SONDE_TRANSLATOR_PFM_H

#include "lib/suggest.h"
#include "translator/providers/perf_events.h"

/* Sets the event's type and configs. */
int pfm_find(const char *name, struct perf_event *event, struct failure *why);
void pfm_suggest(struct arena *arena, struct suggestions *near);

#endif
