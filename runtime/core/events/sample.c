// SPDX-License-Identifier: GPL-2.0
/* The primitives that tell of a sample, and those that read counters. */
#include "runtime/core/events/event.h"
#include "runtime/core/run/run.h"

const struct sonde_sample *sonde_sample_of(const struct sonde_ctx *c)
{
	return site_is(c->site, A_SAMPLE) ? c->entry : NULL;
}

static const struct sonde_sample *sample_of(struct sonde_ctx *c)
{
	const struct sonde_sample *sample = sonde_sample_of(c);

	if (unlikely(!sample))
		sonde_fail(c, SONDE_ERROR_VALUE, "only a perf probe has a sample", NULL);
	return sample;
}

void sonde_p_sample_event(struct sonde_ctx *c, char *out)
{
	const struct sonde_sample *sample = sample_of(c);

	sonde_string_copy(c, out, sample ? sample->event->name : "");
}

static const char *precision_name(const struct sonde_event *event)
{
	static const char *const names[] = { "plain", "precise-1", "precise-2", "precise-3" };

	if (event->of_cpu)
		return names[event->precision];
	return event->data ? "page-fault" : "software";
}

void sonde_p_sample_precision(struct sonde_ctx *c, char *out)
{
	const struct sonde_sample *sample = sample_of(c);

	sonde_string_copy(c, out, sample ? precision_name(sample->event) : "");
}

s64 sonde_p_sample_period(struct sonde_ctx *c)
{
	const struct sonde_sample *sample = sample_of(c);

	return sample ? (s64)sample->period : 0;
}

s64 sonde_p_sample_waits(struct sonde_ctx *c)
{
	const struct sonde_sample *sample = sample_of(c);

	return sample ? (s64)sample->waits : 0;
}

s64 sonde_p_sample_sleep(struct sonde_ctx *c)
{
	const struct sonde_sample *sample = sample_of(c);

	return sample ? (s64)sample->sleep : 0;
}

s64 sonde_p_sample_address(struct sonde_ctx *c)
{
	const struct sonde_sample *sample = sample_of(c);

	return sample ? (s64)sample->address : 0;
}

void sonde_p_sample_mapping(struct sonde_ctx *c, char *out)
{
	const struct sonde_sample *sample = sample_of(c);

	if (sample && sample->address)
		host_name_mapping(c, out, sample->address);
	else
		sonde_string_copy(c, out, "[unknown]");
}

s64 sonde_p_n_counters(struct sonde_ctx *c __attribute__((__unused__)))
{
	u32 count = 0;

	while (host_counter(count))
		count++;
	return count;
}

static const struct sonde_event *counter_at(struct sonde_ctx *c, s64 index)
{
	const struct sonde_event *event = host_counter((u64)index);

	if (!event)
		sonde_fail(c, SONDE_ERROR_VALUE, "there is no counter %d",
			   &(union sonde_value){ .l = index });
	return event;
}

void sonde_p_counter_event(struct sonde_ctx *c, char *out, s64 index)
{
	const struct sonde_event *event = counter_at(c, index);

	sonde_string_copy(c, out, event && event->name ? event->name : "");
}

s64 sonde_p_counter(struct sonde_ctx *c, s64 index)
{
	const struct sonde_event *event = counter_at(c, index);
	union sonde_value name;
	u64 count = 0;

	if (!event)
		return 0;
	name.s = sonde_run_text(cpu_of(c)->run, event->site->function);
	if (!event->name)
		sonde_fail(c, SONDE_ERROR_VALUE, "%s cannot be counted here", &name);
	else if (site_is(c->site, ALONE) || !host_read_counter(c, (u32)index, &count))
		sonde_fail(c, SONDE_ERROR_VALUE,
			   "this probe does not run in a thread whose %s are counted", &name);
	return (s64)count;
}
