/* SPDX-License-Identifier: GPL-2.0 */
/* What the probes of `sonde latency` cost on this machine. */
#ifndef SONDE_CLI_COST_H
#define SONDE_CLI_COST_H

#include "cli/options.h"
#include "runtime/abi/site.h"

struct probe_cost {
	int64_t added_ns;    /* to each call */
	int64_t measured_ns; /* of a function that does next to nothing */
};

/* Measures that for sites of one source, or has it from the cache. */
int probe_cost_find(struct arena *arena, const struct options *options, enum sonde_source source,
		    struct probe_cost *cost, struct failure *why);

#endif
