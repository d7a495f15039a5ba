// SPDX-License-Identifier: GPL-2.0
#include "cli/commands/heap.h"

#include <inttypes.h>

#include "cli/commands/search.h"
#include "console/report/heap.h"

/* The most that randint() can choose among. */
#define MAX_PERIOD (1 << 20)
#define MODULE_NAME_BYTES NAME_CHARACTERS "-"
/* Of a frame in backtrace(), with room for some leading zeros. */
#define FRAME_TEXT 20

/* Memory is only taken as it is needed, but on BPF. */
#define KIB_IN_KERNEL (1 << 20)
#define KIB_IN_PROGRAM (4 << 20)
#define SITES_IN_PROGRAM (1 << 22)
#define ACTIONS_IN_PROGRAM 10000000

static void raise_limit(struct limits *limits, enum sonde_limit limit, int64_t value)
{
	if (limits->given[limit])
		return;
	limits->values[limit] = MAX(limit_rows[limit].initial, value);
	limits->given[limit] = true;
}

static void raise_limits(struct limits *limits, const struct backend *backend)
{
	raise_limit(limits, SONDE_MAXSTRINGLEN,
		    limits_get(limits, SONDE_MAXBACKTRACE) * FRAME_TEXT);
	if (backend_can(backend, SONDE_CAN_LOAD_MODULE))
		raise_limit(limits, SONDE_STP_MAXMEMORY, KIB_IN_KERNEL);
	if (!backend_can(backend, SONDE_CAN_PATCH_JUMPS))
		return;
	raise_limit(limits, SONDE_STP_MAXMEMORY, KIB_IN_PROGRAM);
	raise_limit(limits, SONDE_MAXMAPENTRIES, SITES_IN_PROGRAM);
	raise_limit(limits, SONDE_MAXACTION, ACTIONS_IN_PROGRAM);
}

/* An allocator need not have every function, but without one that it has, the sums would be wrong.
 */
static void adjust(struct translate_options *translate)
{
	translate->target.needs_all_places = true;
	raise_limits(&translate->limits, translate->backend);
}

static int plan_programs(struct plan *plan, struct failure *why)
{
	struct search search __cleanup(search_deinit);
	struct strings points = {};

	search_init(&search, plan->job);
	if (search_functions(&search, "malloc", &points, why))
		return search.program ?
			       remedy(why,
				      "it has an allocator of its own, as Go has, or is static "
				      "and stripped; --kernel shows what the kernel allocates") :
			       -1;
	plan_define(plan, "has_own_new", "%d",
		    search_program_has(&search, "mallocx") ||
			    search_program_has(&search, "tc_malloc"));
	plan->prefers_jumps = !search_is_narrow(&search);
	return 0;
}

static int plan_module(struct plan *plan, struct failure *why)
{
	char *name = arena_strdup(plan->arena, plan->options->question.module);

	if (!*name || name[strspn(name, MODULE_NAME_BYTES)])
		return fail(why, "--module takes a name as lsmod shows it, not '%s'", name);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	plan_define(plan, "module", "\"%s\"", name);
	/* A driver does much of its work in kernel threads and in interrupts. */
	plan_define(plan, "wanted", "1");
	return 0;
}

static int check_options(const struct options *options, bool is_of_kernel, struct failure *why)
{
	enum grouping grouping = options->run.reporter.view.grouping;

	if (options->question.period > MAX_PERIOD)
		return fail(why, "sonde heap takes a --period of at most %d bytes", MAX_PERIOD);
	if (!is_of_kernel && options->question.all_processes)
		return fail(why, "sonde heap takes --all-processes only with --kernel");
	return heap_check_grouping(grouping, is_of_kernel, why);
}

int plan_heap(struct plan *plan, struct failure *why)
{
	const struct options *options = plan->options;
	const struct question *question = &options->question;
	const struct view *view = &options->run.reporter.view;
	bool is_of_kernel = question->kernel || question->module || !has_target(options);
	int64_t depth = limits_get(&options->translate.limits, SONDE_MAXBACKTRACE);

	if (check_options(options, is_of_kernel, why))
		return -1;
	plan_define(plan, "period", "%ld", question->period);
	plan_define(plan, "total", "%d", view->total);
	plan_define(plan, "depth", "%" PRId64, depth);
	if (view->has_grouping)
		plan_define(plan, "grouping", ", by = \"%s\"", grouping_names[view->grouping]);
	plan->adjust = adjust;
	if (!is_of_kernel)
		return plan_programs(plan, why);
	plan->script = "heap-kernel.stp";
	return question->module ? plan_module(plan, why) : 0;
}
