// SPDX-License-Identifier: GPL-2.0
/* The counters that .counter("NAME") points declare, numbered for @perf("NAME"). */
#include "runtime/abi/event.h"
#include "translator/passes.h"

static int find(const struct program *program, const char *name)
{
	vec_each(site, &program->counters)
		if (streq(site->counter, name))
			return (int)site_index;
	return -1;
}

int counter_declare(struct program *program, struct site *site, struct failure *why)
{
	if (find(program, site->counter) >= 0) {
		failure_set(why, "there is a counter named '%s' already", site->counter);
		return remedy(why, "give each event a name of its own");
	}
	if (program->counters.n == SONDE_MAX_COUNTERS)
		return fail(why, "a script can have at most %d counters", SONDE_MAX_COUNTERS);
	vec_push(program->arena, &program->counters, site);
	return 0;
}

int counter_number(struct program *program, const struct node *name, struct failure *why)
{
	struct suggestions near = { .wanted = name->text };
	int number;

	if (name->kind != NODE_STRING)
		return fail(why, "@perf takes the name of a counter, as a literal string");
	number = find(program, name->text);
	if (number >= 0)
		return number;
	vec_each(site, &program->counters)
		suggest(&near, site->counter);
	failure_set(why, "there is no counter named '%s'", name->text);
	return remedy(why, "%s",
		      suggestions_text(&near, program->arena) ?:
			      "declare one, as in: probe perf.sw.page_faults.counter(\"NAME\") {}");
}
