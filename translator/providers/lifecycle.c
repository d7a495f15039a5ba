// SPDX-License-Identifier: GPL-2.0
/* The start and the end of a run. */
#include "translator/providers/provider.h"

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why __maybe_unused)
{
	const struct component *when = &point->components.v[0];
	enum sonde_source source = SONDE_SOURCE_ERROR;

	if (streq(when->name, "never"))
		return 0;
	if (streq(when->name, "begin"))
		source = SONDE_SOURCE_BEGIN;
	else if (streq(when->name, "end"))
		source = SONDE_SOURCE_END;
	site_add(env, sites, point, source)->param[0] = when->arg ? when->arg->number : 0;
	return 0;
}

const struct provider lifecycle_provider = {
	.forms = (const char *const[]){ "{begin,end,error}{,(N)}", "never", NULL },
	.source = SONDE_SOURCE_BEGIN,
	.resolve = resolve,
};
