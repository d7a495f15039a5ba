// SPDX-License-Identifier: GPL-2.0
/* What a command fills its script in with. */
#include <inttypes.h>

#include "cli/commands/builtin.h"
#include "translator/providers/provider.h"

void plan_define(struct plan *plan, const char *name, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	table_set(plan->arena, &plan->definitions, name, arena_vprintf(plan->arena, format, args));
	va_end(args);
}

void plan_interval(struct plan *plan, uint64_t ns)
{
	if (ns)
		plan_define(plan, "interval", "timer.us(%" PRIu64 ")", ns / 1000);
}

const char *plan_sampler(const struct plan *plan, const char *event, const char *rate)
{
	const struct question *question = &plan->options->question;

	if (question->hz)
		rate = arena_printf(plan->arena, "hz(%ld)", question->hz);
	else if (question->period)
		rate = arena_printf(plan->arena, "sample(%ld)", question->period);
	return arena_printf(
		plan->arena, "perf.%s.%s%s", component_text(plan->arena, "event", event), rate,
		has_target(plan->options) && !question->all_processes ? ".process" : "");
}
