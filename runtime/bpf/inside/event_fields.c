// SPDX-License-Identifier: GPL-2.0
/* The tracepoints whose handlers read fields. runtime/core/events/event_record.h says how. */
#include "runtime/bpf/inside/hit.h"
#include "runtime/bpf/inside/preempt.h"
#include "runtime/core/events/event_record.h"

static struct event_record *own_record(const struct context *context)
{
	u64 count = preempt_count();
	u32 level = count & NMIS ? 3 : count & HARDIRQS ? 2 : !!(count & SERVING_SOFTIRQ);

	return (struct event_record *)SETTING(event_records) +
	       context->processor * EVENT_RECORD_LEVELS + level;
}

/* BPF is not told. This allows for the last array being a relative one, so it may be too much. */
static u32 record_size(const struct sonde_site *site, u64 record)
{
	u64 fields = (u64)site->param[SONDE_PARAM_FIELDS];
	u64 last = fields >> 32 ? peek(record + (fields >> 32), sizeof(u32)) : 0;

	return MIN((u32)fields + (last & 0xffff) + (last >> 16), MAX_EVENT_RECORD);
}

ENTRY(on_event_record, const struct site_group *group)
{
	struct event_record *record = own_record(context);
	u32 size = record_size(group->detail, context->words[0]);

	if (load_acquire(&record->is_taken))
		return;
	record->probe = NULL;
	if (!bpf_read_kernel(record->data, size, context->words[0]))
		event_record_leave(record, group, bpf_current_task(), size);
}

/* The kernel runs no program of a perf event then, so a copy that is there is of an earlier hit. */
static bool is_inside_other_program(void)
{
	return VARIABLE(bpf_prog_active) && bpf_this_cpu(VARIABLE(bpf_prog_active), 0, 4);
}

static void run_members(struct context *context, const struct site_group *group,
			const struct event_record *record)
{
	context->cpu->record = record;
	group_each(member, group) {
		if (record || !sonde_site_event_system(member->site))
			hit_site(context, member->site, NULL, context->words);
		else if (run_is_live())
			sonde_lose(&context->cpu->ctx, SONDE_LOST_FIELDS);
	}
	context->cpu->record = NULL;
}

ENTRY(on_tracepoint_with_fields, const struct site_group *group)
{
	struct event_record *record = own_record(context);
	bool is_taken = event_record_take(record, group, bpf_current_task());

	if (hit_is_allowed(context))
		run_members(context, group, is_taken && !is_inside_other_program() ? record : NULL);
	if (is_taken)
		event_record_release(record);
}

s64 sonde_p_field_address(struct sonde_ctx *c, s64 offset, s64 size)
{
	const char *bytes = sonde_event_bytes(c, offset, size);

	return bytes ? (s64)bpf_kernel_address(bytes) : 0;
}
