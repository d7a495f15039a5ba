// SPDX-License-Identifier: GPL-2.0
/* What is typed or piped to the console. The aliases input.char and input.line name its text. */
#include "translator/providers/provider.h"

static int resolve(struct provider_env *env, const struct point *point, struct sites *sites,
		   struct failure *why __maybe_unused)
{
	struct site *site = site_add(env, sites, point, SONDE_SOURCE_INPUT);
	bool lines = point_component(point, "line");

	site->point = lines ? "input.line" : "input.char";
	site->param[0] = lines;
	return 0;
}

const struct provider input_provider = {
	.forms = (const char *const[]){ "__input.{char,line}", NULL },
	.source = SONDE_SOURCE_INPUT,
	.resolve = resolve,
};
