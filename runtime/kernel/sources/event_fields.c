// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/trace_events.h>

#include "runtime/core/events/event_record.h"
#include "runtime/core/host.h"
#include "runtime/kernel/sources/event_fields.h"

static struct event_record *records; /* EVENT_RECORD_LEVELS for each CPU */

static struct event_record *own_record(void)
{
	return &records[raw_smp_processor_id() * EVENT_RECORD_LEVELS + interrupt_context_level()];
}

static void on_record(struct perf_event *perf, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct event_record *record = own_record();
	const struct perf_raw_frag *raw = data->raw ? &data->raw->frag : NULL;

	if (!raw || raw->size > sizeof(record->data) || READ_ONCE(record->is_taken))
		return;
	memcpy(record->data, raw->data, raw->size);
	event_record_leave(record, perf->overflow_handler_context, (unsigned long)current,
			   raw->size);
}

static void run_members(const struct site_group *group, u64 *arguments,
			const struct event_record *record)
{
	struct sonde_cpu *cpu = hit_cpu();
	const struct event_record *outer = sonde_cpu_swap_record(cpu, record);
	const struct group_member *member;

	group_each(member, group) {
		if (record || !sonde_site_event_system(member->site))
			hit_site(member->site, NULL, arguments);
		else if (sonde_run_is_live(armed_run))
			sonde_run_lose(armed_run,
				       sonde_cpu_site(cpu) ? SONDE_LOST_REENTRY : SONDE_LOST_FIELDS,
				       1);
	}
	sonde_cpu_swap_record(cpu, outer);
}

void event_fields_hit(const struct site_group *group, u64 *arguments)
{
	struct event_record *record;
	unsigned long flags;

	local_irq_save(flags);
	record = own_record();
	if (!event_record_take(record, group, (unsigned long)current))
		record = NULL;
	if (hit_is_allowed())
		run_members(group, arguments, record);
	if (record)
		event_record_release(record);
	local_irq_restore(flags);
}

s64 sonde_p_field_address(struct sonde_ctx *c, s64 offset, s64 size)
{
	return (long)sonde_event_bytes(c, offset, size);
}

const struct sonde_site *group_field_reader(const struct site_group *group)
{
	const struct group_member *member;

	group_each(member, group)
		if (sonde_site_event_system(member->site))
			return member->site;
	return NULL;
}

struct cpu_event *event_fields_open(const struct site_group *group)
{
	const struct sonde_site *site = group_field_reader(group);
	/* Without the period, an event that counts bytes or time would overflow for each unit. */
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attr),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD,
	};
	struct trace_event_file *file;
	struct cpu_event *event;

	if (!IS_ENABLED(CONFIG_EVENT_TRACING))
		return ERR_PTR(-EOPNOTSUPP);
	if (!records)
		records = host_alloc(nr_cpu_ids * EVENT_RECORD_LEVELS * sizeof(*records), true);
	if (!records)
		return ERR_PTR(-ENOMEM);
	file = trace_get_event_file(NULL, site_text(sonde_site_event_system(site)),
				    site_text(site->symbol));
	if (IS_ERR(file))
		return ERR_CAST(file);
	attr.config = file->event_call->event.type;
	event = cpu_event_create(&attr, 1, false, on_record, (void *)group);
	trace_put_event_file(file);
	return event;
}

void event_fields_deinit(void)
{
	kvfree(records);
}
