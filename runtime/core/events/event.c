// SPDX-License-Identifier: GPL-2.0
#include "runtime/core/events/event.h"

#include "runtime/core/text/format.h"
#include "runtime/core/run/run.h"

#define MAX_PRECISION 3
/* AMD's sampling of operations has this one precision, and periods that are multiples of this. */
#define OPERATIONS_PRECISION 2
#define OPERATIONS_UNIT 16

/* Linux's, which are the same on every CPU. */
enum {
	NOT_PERMITTED = -1,
	NO_SUCH_EVENT = -2,
	NO_MEMORY = -12,
	NO_ACCESS = -13,
	NO_DESCRIPTOR = -24,
	NO_COUNTER = -28,
	NOT_IN_THIS_RUNTIME = -38,
};

struct descent {
	struct sonde_run *run;
	struct sonde_event_opener *opener;
	struct sonde_event *event;
	const char *wanted;
	bool spoiled; /* an earlier event has lost its counter */
	struct sonde_encoding encoding;
	char text[SONDE_EVENT_MESSAGE];
};

static void compose(char *text, const char *format, const union sonde_value *values)
{
	struct sonde_sink sink = { .data = text, .size = SONDE_EVENT_MESSAGE - 1 };

	sonde_format(&sink, format, values);
	text[MIN(sink.len, sink.size)] = '\0';
}

static const char *say(struct descent *d, const char *format, const char *first, const char *second)
{
	compose(d->text, format, (union sonde_value[]){ { .s = first }, { .s = second } });
	return d->text;
}

static bool is_counter(const struct sonde_event *event)
{
	return event->site->source == SONDE_SOURCE_COUNTER;
}

/* A clock's frequency is only a period. */
static void settle_clock(struct sonde_event *event)
{
	if (!sonde_event_is_clock(event->type, event->config) || !event->frequency)
		return;
	event->period = SONDE_SECOND / event->period;
	event->frequency = false;
}

static void read_site(struct descent *d, const struct sonde_site *site)
{
	struct sonde_event *event = d->event;

	*event = (struct sonde_event){
		.site = site,
		.name = sonde_run_text(d->run, site->function),
		.type = (u32)site->param[SONDE_EVENT_TYPE],
		.config = (u64)site->param[SONDE_EVENT_CONFIG],
		.frequency = site->flags & SONDE_EVENT_FREQUENCY,
		.not_user = site->flags & SONDE_EVENT_NOT_USER,
		.not_kernel = site->flags & SONDE_EVENT_NOT_KERNEL,
		.of_cpu = site->flags & SONDE_EVENT_OF_CPU,
		.data = site->flags & SONDE_EVENT_DATA,
	};
	if (!is_counter(event))
		event->period = (u64)site->param[SONDE_EVENT_PERIOD] *
				(site->flags & SONDE_SITE_JIFFIES ? d->opener->tick_ns : 1);
	d->wanted = event->name;
}

static void encode_software(struct sonde_event *event)
{
	event->traits = event->precision = 0;
	event->n_pmus = 1;
	event->on[0] = (struct sonde_pmu_event){ .type = event->type, .config = event->config };
}

/* Operations of all kinds interrupt the CPU, and they come as fast as cycles do. */
static void encode(struct descent *d)
{
	struct sonde_event *event = d->event;

	if (!event->of_cpu) {
		encode_software(event);
		return;
	}
	d->opener->encode(event->site, &d->encoding);
	event->traits = d->encoding.flags;
	event->n_pmus = d->encoding.n_pmus;
	memcpy(event->on, d->encoding.on, sizeof(event->on));
	if (event->traits & SONDE_ENCODING_OPERATIONS && !event->frequency)
		event->period =
			MAX(event->period - event->period % OPERATIONS_UNIT, SONDE_MIN_CYCLES);
}

static bool would_swamp(const struct sonde_event *event)
{
	if (is_counter(event))
		return event->frequency;
	if (event->frequency)
		return event->period - 1 >= SONDE_MAX_HZ;
	return (s64)event->period <
	       (s64)sonde_event_min_period(event->type, event->config, event->of_cpu);
}

static bool is_forbidden(int error)
{
	return error == NO_ACCESS || error == NOT_PERMITTED;
}

/* No lesser precision would do better. */
static bool is_final(int error)
{
	return !error || error == NO_MEMORY || error == NO_DESCRIPTOR ||
	       error == SONDE_EVENT_NO_STACKS;
}

static bool is_only_in_kernel(const struct sonde_event *event)
{
	return event->not_user ||
	       (event->type == SONDE_EVENT_SOFTWARE &&
		(event->config == SONDE_CONTEXT_SWITCHES || event->config == SONDE_CPU_MIGRATIONS));
}

static bool can_follow(const struct sonde_event *event, const struct sonde_event *other)
{
	return event->traits & SONDE_ENCODING_OPERATIONS &&
	       other->traits & SONDE_ENCODING_OPERATIONS && event->period == other->period &&
	       event->frequency == other->frequency && event->not_user == other->not_user &&
	       event->not_kernel == other->not_kernel;
}

/* The latest that it can follow is the last in its line. */
static int open_or_follow(struct descent *d)
{
	struct sonde_event *event = d->event;

	for (struct sonde_event *other = d->opener->latest; other; other = other->earlier) {
		if (!can_follow(event, other))
			continue;
		event->follows = true;
		store_release(&other->follower, event);
		return 0;
	}
	return d->opener->open(event);
}

/* Without privilege, only what happens in user mode may be watched. */
static int try_step(struct descent *d)
{
	struct sonde_event *event = d->event;
	int error;

	settle_clock(event);
	error = open_or_follow(d);
	if (!is_forbidden(error) || event->not_kernel || is_only_in_kernel(event))
		return error;
	event->not_kernel = true;
	error = open_or_follow(d);
	event->not_kernel = !error;
	return error;
}

static u32 best_precision(const struct sonde_event *event)
{
	if (event->traits & SONDE_ENCODING_OPERATIONS)
		return OPERATIONS_PRECISION;
	return event->of_cpu && !is_counter(event) ? MAX_PRECISION : 0;
}

/* Only a precise sample has the address of the data. */
static u32 least_precision(const struct sonde_event *event)
{
	return event->traits & SONDE_ENCODING_OPERATIONS ? OPERATIONS_PRECISION : event->data;
}

/* Fewer counters serve a higher precision, so a lack of them is a reason to step down too. */
static int try_precisions(struct descent *d)
{
	struct sonde_event *event = d->event;
	bool lacked_counter = false;
	int error;

	if (event->traits & SONDE_ENCODING_REFUSED)
		return SONDE_EVENT_REFUSED;
	if (!event->n_pmus)
		return NO_SUCH_EVENT;
	event->precision = best_precision(event);
	while (!is_final(error = try_step(d)) && event->precision > least_precision(event)) {
		lacked_counter |= error == NO_COUNTER;
		event->precision--;
	}
	return lacked_counter && !is_final(error) ? NO_COUNTER : error;
}

static bool is_quiet(const struct descent *d, const struct sonde_event *event)
{
	return event->site->flags & SONDE_EVENT_ANY_WAY && !sonde_run_is_verbose(d->run);
}

static void tell_precision(struct descent *d, const struct sonde_event *event)
{
	static const char *const lesser[MAX_PRECISION] = {
		"without precise addresses, so a sample may come some instructions late",
		"at precision 1 of 3",
		"at precision 2 of 3",
	};

	if (event->precision < best_precision(event) && !is_quiet(d, event))
		sonde_run_note(d->run, event->site,
			       say(d, "sampling %s %s", event->name, lesser[event->precision]));
}

/* Whether the event has opened, once another had stepped down. If not, that one is as it was. */
static bool takes_room_from(struct descent *d, struct sonde_event *other)
{
	u32 precision = other->precision;

	if (precision <= least_precision(other))
		return false;
	while (other->precision > least_precision(other)) {
		d->opener->close(other);
		other->precision--;
		if (!d->opener->open(other) && !try_precisions(d)) {
			tell_precision(d, other);
			return true;
		}
	}
	d->opener->close(other);
	other->precision = precision;
	d->spoiled = d->opener->open(other);
	return false;
}

/* An earlier event may hold, for its precision, the only counter that this one can use. */
static int make_room(struct descent *d)
{
	struct sonde_event *other = d->opener->latest;

	for (; other && !d->spoiled; other = other->earlier)
		if (takes_room_from(d, other))
			return 0;
	return NO_COUNTER;
}

static bool has_spare(const struct sonde_event *event, int error)
{
	u32 flags = event->site->flags;

	if (is_final(error) || error == NO_COUNTER ||
	    (error == SONDE_EVENT_REFUSED && !(flags & SONDE_EVENT_ANY_WAY)))
		return false;
	return event->of_cpu && !(flags & SONDE_EVENT_NO_SPARE) &&
	       !(is_counter(event) && flags & SONDE_SITE_OPTIONAL);
}

static int try_spare(struct descent *d)
{
	struct sonde_event *event = d->event;

	event->type = SONDE_EVENT_SOFTWARE;
	event->of_cpu = false;
	if (is_counter(event)) {
		event->name = "task-clock";
		event->config = SONDE_TASK_CLOCK;
	} else if (event->data) {
		event->name = "page-faults";
		event->config = SONDE_PAGE_FAULTS;
		event->period = 1;
		event->frequency = false;
	} else {
		event->name = "cpu-clock";
		event->config = SONDE_CPU_CLOCK;
		if (!event->frequency)
			event->period = MAX(event->period, SONDE_MIN_PERIOD_NS);
	}
	encode_software(event);
	return try_step(d);
}

static const char *explain(const struct descent *d, int error)
{
	switch (error) {
	case SONDE_EVENT_REFUSED:
		return d->encoding.refusal;
	case SONDE_EVENT_NO_STACKS:
		return "only the kernel runtime can walk the stack of a precise sample; run as root "
		       "or leave out the stacks";
	case NO_COUNTER:
		return "it does not fit in the CPU's counters beside the other events; choose fewer";
	case NO_MEMORY:
		return "there is not enough memory";
	case NO_DESCRIPTOR:
		return "too many files are open; raise ulimit -n";
	case NO_ACCESS:
	case NOT_PERMITTED:
		if (d->opener->why_forbidden)
			return d->opener->why_forbidden;
		return "it is forbidden to this user; run as root or with --vm, or lower the sysctl "
		       "kernel.perf_event_paranoid to 2";
	case NOT_IN_THIS_RUNTIME:
		return "only the kernel runtime can count it; run as root or with --vm";
	default:
		return "this machine has no such event";
	}
}

static bool do_without(struct descent *d, int error)
{
	const struct sonde_site *site = d->event->site;

	d->event->name = NULL;
	if (!(site->flags & SONDE_SITE_OPTIONAL) || is_final(error) || d->spoiled) {
		sonde_run_report(
			d->run, SONDE_ERROR_ARMING, site,
			say(d, "cannot use the event %s: %s", d->wanted, explain(d, error)));
		return false;
	}
	if (error == NO_COUNTER) {
		sonde_run_report(d->run, SONDE_OK, site,
				 say(d, "%s is left out: %s", d->wanted, explain(d, error)));
		return true;
	}
	if (sonde_run_is_verbose(d->run))
		sonde_run_note(d->run, site, say(d, "left out: %s", explain(d, error), NULL));
	if (!is_counter(d->event) && !(site->flags & SONDE_EVENT_NO_SPARE))
		sonde_run_lose(d->run, SONDE_LOST_SITES, 1);
	return true;
}

static void tell_step(struct descent *d)
{
	const struct sonde_event *event = d->event;
	const struct sonde_site *site = event->site;

	if (is_quiet(d, event))
		return;
	if (event->not_kernel && !(site->flags & SONDE_EVENT_NOT_KERNEL))
		sonde_run_note(d->run, site,
			       "kernel.perf_event_paranoid leaves out what happens in the kernel");
	if (event->name != d->wanted)
		sonde_run_report(
			d->run, SONDE_OK, site,
			say(d,
			    is_counter(event) ?
				    "%s cannot be counted here; counting nanoseconds of %s" :
				    "%s cannot be sampled here; sampling %s",
			    d->wanted, event->name));
	else
		tell_precision(d, event);
}

bool sonde_event_open(struct sonde_run *run, const struct sonde_site *site,
		      struct sonde_event_opener *opener, struct sonde_event *event)
{
	struct descent d = { .run = run, .opener = opener, .event = event };
	int error;

	read_site(&d, site);
	if (would_swamp(event)) {
		sonde_run_report(run, SONDE_ERROR_ARMING, site,
				 "sampling so often would swamp the machine");
		return false;
	}
	encode(&d);
	error = try_precisions(&d);
	if (error == NO_COUNTER)
		error = make_room(&d);
	if (has_spare(event, error))
		error = try_spare(&d);
	if (error)
		return do_without(&d, error);
	if (event->of_cpu) {
		event->earlier = opener->latest;
		opener->latest = event;
	}
	tell_step(&d);
	return true;
}

bool sonde_event_takes(const struct sonde_event *event, bool in_kernel, u64 source)
{
	const u64 load = 1 << 1, store = 1 << 2;

	if (!(event->traits & SONDE_ENCODING_OPERATIONS))
		return true;
	return source & (event->traits & SONDE_ENCODING_LOADS ? load : store) &&
	       !(in_kernel ? event->not_kernel : event->not_user);
}

bool sonde_event_describe_share(const struct sonde_event *event, u64 enabled_ns, u64 running_ns,
				char text[SONDE_EVENT_MESSAGE])
{
	u64 percent = enabled_ns >= 100 ? running_ns / (enabled_ns / 100) : 100;
	const union sonde_value values[] = { { .s = event->name }, { .l = (s64)percent } };

	compose(text,
		"%s was multiplexed, and counted only %d%% of the time; "
		"stop the other users of the CPU's counters",
		values);
	return event->of_cpu && percent < 99;
}
