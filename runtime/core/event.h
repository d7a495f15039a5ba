/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses the perf event that a site gets, from what it asks for and what the machine has. */
#ifndef SONDE_CORE_EVENT_H
#define SONDE_CORE_EVENT_H

#include "runtime/abi/event.h"
#include "runtime/core/core.h"

struct sonde_event {
	const struct sonde_site *site;
	const char *name; /* NULL if the site goes without */
	u32 type;
	u32 precision;
	u64 config, config1;
	u64 period;
	bool frequency;
	bool not_user, not_kernel;
	bool of_cpu;
	bool data;
};

/* The entry of a hit of a perf site. */
struct sonde_sample {
	const struct sonde_event *event;
	u64 period;
	u64 address; /* of the data, or 0 */
};

/* Fills in a struct perf_event_attr, whose header each runtime has from elsewhere. */
#define SONDE_EVENT_ATTR(event)                                                                    \
	.size = sizeof(struct perf_event_attr), .type = (event)->type, .config = (event)->config,  \
	.config1 = (event)->config1, .sample_period = (event)->period, .freq = (event)->frequency, \
	.precise_ip = (event)->precision, .exclude_user = (event)->not_user,                       \
	.exclude_kernel = (event)->not_kernel, .exclude_hv = (event)->not_kernel

struct sonde_event_opener {
	/* Returns 0 or a negative errno, such as -ENOSPC for no counter left, or -ENOSYS. */
	int (*open)(struct sonde_event *event);
	u64 tick_ns;
};

/*
 * Tries the site's event at each precision and then a software event in its place, until one opens,
 * and says so if that is not the first. Returns false after reporting that the run cannot start.
 */
bool sonde_event_open(struct sonde_run *run, const struct sonde_site *site,
		      const struct sonde_event_opener *opener, struct sonde_event *event);

#define SONDE_EVENT_MESSAGE 400

/* Returns whether an event had to share the CPU's counters, and if so gives a warning's text. */
bool sonde_event_describe_share(const struct sonde_event *event, u64 enabled_ns, u64 running_ns,
				char text[SONDE_EVENT_MESSAGE]);

/* Each runtime has these. The first returns NULL past the last counter. */
const struct sonde_event *host_counter(u64 index);
/* Returns false if there is no count for the current thread. */
bool host_read_counter(struct sonde_ctx *c, u32 index, u64 *count);
/* Gives the file that a sample's data lies in or, in brackets, the kind of its memory. */
void host_name_mapping(struct sonde_ctx *c, char *out, u64 address);

#endif
