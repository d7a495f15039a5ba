/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses the perf event that a site gets, from what it asks for and what the machine has. */
#ifndef SONDE_CORE_EVENTS_EVENT_H
#define SONDE_CORE_EVENTS_EVENT_H

#include "runtime/abi/event.h"
#include "runtime/core/core.h"

struct sonde_event {
	const struct sonde_site *site;
	const char *name; /* NULL if the site goes without */
	u32 type;	  /* this and config are as the site has them, or those of its spare */
	u32 precision;
	u64 config;
	u64 period;
	u32 traits; /* enum sonde_encoding_flag */
	u32 n_pmus;
	struct sonde_pmu_event on[SONDE_MAX_PMUS];
	bool frequency;
	bool not_user, not_kernel;
	bool of_cpu;
	bool data;
	/* A CPU can sample operations for one event. That is opened, and others follow it. */
	bool follows;
	struct sonde_event *follower;
	struct sonde_event *earlier; /* the one of the CPU's that was opened before it */
};

/* The entry of a hit of a perf site. */
struct sonde_sample {
	const struct sonde_event *event;
	u64 period;
	u64 waits;   /* that the period is made of, if the thread was off the CPU */
	u64 sleep;   /* a number that it shares with the sample that had its stack; or 0 */
	u64 address; /* of the data, or 0 */
	/*
	 * A precise sample has the address of its instruction, and the other registers of an
	 * interrupt that came later. In user mode, this is the address that goes with those; or 0.
	 */
	u64 interrupted_pc;
	u64 stack_size;	 /* of the copy that is all there is of its user stack; 0 if that is still
			    there */
	bool in_transit; /* between user mode and the kernel, so the user stack cannot be found */
};

/* Returns NULL unless the hit is one of a perf site. */
const struct sonde_sample *sonde_sample_of(const struct sonde_ctx *c);

/* Whether the PMU itself is to leave out the mode that the event is not for. */
static inline bool sonde_event_excludes(const struct sonde_event *event)
{
	return !(event->traits & SONDE_ENCODING_BOTH_MODES);
}

/* These fill in a struct perf_event_attr, whose header each runtime has from elsewhere. */
#define SONDE_EVENT_ATTR(event, pmu)                                            \
	.size = sizeof(struct perf_event_attr), .type = (event)->on[pmu].type,  \
	.config = (event)->on[pmu].config, .config1 = (event)->on[pmu].config1, \
	.config2 = (event)->on[pmu].config2, .sample_period = (event)->period,  \
	.freq = (event)->frequency, .precise_ip = (event)->precision,           \
	.exclude_user = (event)->not_user && sonde_event_excludes(event),       \
	.exclude_kernel = (event)->not_kernel && sonde_event_excludes(event),   \
	.exclude_hv = (event)->not_kernel && sonde_event_excludes(event)

/* Whether a sample is one for this event. The source is a union perf_mem_data_src. */
bool sonde_event_takes(const struct sonde_event *event, bool in_kernel, u64 source);

/* Why an event cannot be opened, where no errno says it. */
enum sonde_event_error {
	SONDE_EVENT_REFUSED = -1000,   /* by its encoding, or by some of its PMUs but not all */
	SONDE_EVENT_NO_STACKS = -1001, /* it would give the script false stacks */
};

struct sonde_event_opener {
	void (*encode)(const struct sonde_site *site, struct sonde_encoding *encoding);
	/*
	 * Opens it on all of its PMUs, or on none. Returns 0, an enum sonde_event_error, or a
	 * negative errno, such as -ENOSPC for no counter left, or -ENOSYS.
	 */
	int (*open)(struct sonde_event *event);
	void (*close)(struct sonde_event *event);
	u64 tick_ns;
	const char *why_forbidden;  /* with a remedy, if the runtime knows better; or NULL */
	struct sonde_event *latest; /* of the CPU's events that are open */
};

/*
 * Tries the site's event at each precision and then a software event in its place, until one opens,
 * and says so if that is not the first. An earlier event may lose precision to make room. Returns
 * false after reporting that the run cannot start.
 */
bool sonde_event_open(struct sonde_run *run, const struct sonde_site *site,
		      struct sonde_event_opener *opener, struct sonde_event *event);

#define SONDE_EVENT_MESSAGE 448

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
