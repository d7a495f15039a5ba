// SPDX-License-Identifier: GPL-2.0
/* Hits of perf events. Their handlers get the registers of the interrupted code. */
#include "runtime/bpf/inside/perf/interrupted.h"
#include "runtime/bpf/inside/perf/overflows.h"
#include "runtime/bpf/inside/stacks/waits.h"

/* Of enum perf_event_sample_format. */
#define HAS_ADDRESS (1 << 3)
#define HAS_SOURCE (1 << 15)

struct sample_words {
	struct registers regs;
	u64 period, address;
	u64 kernel_context;
};

_Static_assert(sizeof(struct sample_words) <= CONTEXT_WORDS * sizeof(u64), "a sample must fit");

/* What a sample lacks is left as it was on the kernel's stack. Returns the data's source, or 0. */
static u64 describe_data(const struct sample_words *words, struct sonde_sample *sample)
{
	u64 data = FIELD(words->kernel_context, bpf_perf_event_data_kern, data);
	u64 flags = FIELD(data, perf_sample_data, sample_flags);

	sample->address = flags & HAS_ADDRESS ? words->address : 0;
	return flags & HAS_SOURCE ? FIELD(data, perf_sample_data, data_src) : 0;
}

/*
 * A precise sample is of user mode by its instruction, but by the time of its interrupt the thread
 * may have entered the kernel. Either way, the registers that its stack goes by are the task's.
 */
static void take_user_registers(struct registers *regs, struct sonde_sample *sample)
{
	struct registers own;

	if (!in_user_mode(regs) || !read_user_registers(&own) || !in_user_mode(&own))
		return;
	sample->interrupted_pc = own.ip;
	own.ip = regs->ip;
	*regs = own;
}

ENTRY(on_sample, const struct perf_site *perf)
{
	struct sample_words *words = (void *)context->words;
	const struct sonde_event *event = &perf->event;
	struct sonde_sample sample = { .period = event->frequency ? words->period : event->period };
	u64 source = 0;

	note_overflow(context, perf->on);
	if (awaits_file())
		return;
	if (!sonde_event_is_clock(event->type, event->config))
		source = describe_data(words, &sample);
	if (event->of_cpu)
		sample.in_transit = interrupted_in_transit(&words->regs);
	if (event->precision)
		take_user_registers(&words->regs, &sample);
	for (; event; event = event->follower) {
		sample.event = event;
		if (sonde_event_takes(event, !in_user_mode(&words->regs), source) &&
		    perf_site_covers_current((const struct perf_site *)event) &&
		    hit_is_allowed(context))
			hit_site(context, event->site, &words->regs, &sample);
	}
}
