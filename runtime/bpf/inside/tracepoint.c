// SPDX-License-Identifier: GPL-2.0
/* Hits of tracepoints, whose arguments are the context's words. */
#include "runtime/bpf/common/tracepoint.h"
#include "runtime/bpf/inside/hit.h"

ENTRY(on_tracepoint, const struct site_group *group)
{
	if (hit_is_allowed(context))
		group_hit(context, group, NULL, context->words);
}

/* Moves the arguments to the context's words. Returns NULL if the note has been overwritten. */
static const struct site_group *take_note(struct context *context, u64 kernel_context)
{
	struct stub_notes *notes = (struct stub_notes *)SETTING(stub_notes) +
				   (context->processor & SETTING(stub_notes_mask));
	u64 top = load_relaxed(&notes->top);

	for (u64 at = top - 1; top - at <= NESTED_NOTES; at--) {
		struct stub_note *note = &notes->v[at % NESTED_NOTES];
		const struct site_group *group = note->group;

		if (note->kernel_context != kernel_context)
			continue;
#pragma unroll
		for (u32 i = 0; i < TRACEPOINT_ARGUMENTS; i++)
			context->words[i] = load_relaxed(&note->arguments[i]);
		note->kernel_context = 0;
		store_release(&notes->top, at);
		return group;
	}
	return NULL;
}

ENTRY(on_tracepoint_stub, u64 key UNUSED)
{
	const struct site_group *group = take_note(context, context->words[0]);

	if (!hit_is_allowed(context))
		return;
	if (likely(group))
		group_hit(context, group, NULL, context->words);
	else
		sonde_lose(&context->cpu->ctx, SONDE_LOST_REENTRY);
}

s64 sonde_p_arg(struct sonde_ctx *c, s64 n)
{
	if (likely(site_is(c->site, GIVEN_ARGUMENTS) && n >= 1 && n <= c->site->param[0]))
		return ((const s64 *)c->entry)[n - 1];
	sonde_fail(c, SONDE_ERROR_VALUE, "this probe has no argument %d",
		   &(union sonde_value){ .l = n });
	return 0;
}

void sonde_p_tracepoint(struct sonde_ctx *c, char *out)
{
	sonde_string_copy(c, out, sonde_run_text(THE_RUN, c->site->symbol));
}
