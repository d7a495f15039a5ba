// SPDX-License-Identifier: GPL-2.0
#include "event.h"

#include "format.h"
#include "run.h"

#define MAX_PRECISION 3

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
	const struct sonde_event_opener *opener;
	struct sonde_event *event;
	const char *wanted;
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
		.config1 = site->offset,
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

/* No other step would do better. */
static bool is_final(int error)
{
	return !error || error == NO_COUNTER || error == NO_MEMORY || error == NO_DESCRIPTOR;
}

static bool is_only_in_kernel(const struct sonde_event *event)
{
	return event->not_user ||
	       (event->type == SONDE_EVENT_SOFTWARE &&
		(event->config == SONDE_CONTEXT_SWITCHES || event->config == SONDE_CPU_MIGRATIONS));
}

/* Without privilege, only what happens in user mode may be watched. */
static int try_step(struct descent *d)
{
	struct sonde_event *event = d->event;
	int error;

	settle_clock(event);
	error = d->opener->open(event);
	if (!is_forbidden(error) || event->not_kernel || is_only_in_kernel(event))
		return error;
	event->not_kernel = true;
	error = d->opener->open(event);
	event->not_kernel = !error;
	return error;
}

/* Only a precise sample has the address of the data. */
static int try_precisions(struct descent *d)
{
	struct sonde_event *event = d->event;
	int error;

	if (event->type == (u32)SONDE_EVENT_UNKNOWN)
		return NO_SUCH_EVENT;
	event->precision = event->of_cpu && !is_counter(event) ? MAX_PRECISION : 0;
	while (!is_final(error = try_step(d)) && event->precision > event->data)
		event->precision--;
	return error;
}

static bool has_spare(const struct sonde_event *event)
{
	u32 flags = event->site->flags;

	return event->of_cpu && !(flags & SONDE_EVENT_NO_SPARE) &&
	       !(is_counter(event) && flags & SONDE_SITE_OPTIONAL);
}

static int try_spare(struct descent *d)
{
	struct sonde_event *event = d->event;

	event->type = SONDE_EVENT_SOFTWARE;
	event->of_cpu = false;
	event->config1 = event->precision = 0;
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
	return try_step(d);
}

static const char *explain(int error)
{
	switch (error) {
	case NO_COUNTER:
		return "it does not fit in the CPU's counters beside the other events; choose fewer";
	case NO_MEMORY:
		return "there is not enough memory";
	case NO_DESCRIPTOR:
		return "too many files are open; raise ulimit -n";
	case NO_ACCESS:
	case NOT_PERMITTED:
		return "it is forbidden to this user; run as root or with --vm, or lower the sysctl "
		       "kernel.perf_event_paranoid";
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
	if (!(site->flags & SONDE_SITE_OPTIONAL) || is_final(error)) {
		sonde_run_report(d->run, SONDE_ERROR_ARMING, site,
				 say(d, "cannot use the event %s: %s", d->wanted, explain(error)));
		return false;
	}
	if (sonde_run_is_verbose(d->run))
		sonde_run_note(d->run, site, say(d, "left out: %s", explain(error), NULL));
	if (!is_counter(d->event) && !(site->flags & SONDE_EVENT_NO_SPARE))
		sonde_run_lose(d->run, SONDE_LOST_SITES, 1);
	return true;
}

static void tell_step(struct descent *d)
{
	static const char *const lesser[MAX_PRECISION] = {
		"without precise addresses, so a sample may come some instructions late",
		"at precision 1 of 3",
		"at precision 2 of 3",
	};
	const struct sonde_event *event = d->event;
	const struct sonde_site *site = event->site;

	if (site->flags & SONDE_EVENT_ANY_WAY && !sonde_run_is_verbose(d->run))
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
	else if (event->of_cpu && !is_counter(event) && event->precision < MAX_PRECISION)
		sonde_run_note(d->run, site,
			       say(d, "sampling %s %s", event->name, lesser[event->precision]));
}

bool sonde_event_open(struct sonde_run *run, const struct sonde_site *site,
		      const struct sonde_event_opener *opener, struct sonde_event *event)
{
	struct descent d = { .run = run, .opener = opener, .event = event };
	int error;

	read_site(&d, site);
	if (would_swamp(event)) {
		sonde_run_report(run, SONDE_ERROR_ARMING, site,
				 "sampling so often would swamp the machine");
		return false;
	}
	error = try_precisions(&d);
	if (!is_final(error) && has_spare(event))
		error = try_spare(&d);
	if (error)
		return do_without(&d, error);
	tell_step(&d);
	return true;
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
