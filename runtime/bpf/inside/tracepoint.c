// SPDX-License-Identifier: GPL-2.0
/* Hits of tracepoints, whose arguments are the context's words. */
#include "runtime/bpf/inside/hit.h"

ENTRY(on_tracepoint, const struct site_group *group)
{
	if (hit_is_allowed(context))
		group_hit(context, group, NULL, context->words);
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
