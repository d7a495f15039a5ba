// SPDX-License-Identifier: GPL-2.0
/* sonde profile: what is using the CPU? */
#include "cli/commands/sampling.h"
#include "runtime/console/report/export.h"
#include "runtime/console/report/listing.h"

#define LEAST_SHARE 0.5

static struct sampling sampling;

static int plan_profile(struct plan *plan, struct failure *why __maybe_unused)
{
	sampling_plan(&sampling, plan);
	return 0;
}

static bool on_print(const struct print *print, struct strbuf *out __maybe_unused)
{
	return sampling_take_sample(&sampling, print) || sampling_take_time(&sampling, print);
}

static void on_stack(const struct stack *stack, struct strbuf *out __maybe_unused)
{
	sampling_take_stack(&sampling, stack);
}

/* Every wait ends in the scheduler, so only the call graph tells them apart. */
static void add_text(struct strbuf *out)
{
	const struct question *question = &sampling.options->question;
	bool has_table = !question->off_cpu || question->grouping != BY_FUNCTION;
	const struct view view = { .grouping = question->grouping,
				   .order = question->off_cpu ? ORDER_TOTAL : ORDER_SELF };

	strbuf_addf(out, "%s\n", sampling.graph.legend.title);
	if (has_table) {
		strbuf_addc(out, '\n');
		sampling_as_text(&sampling, &view, out);
	}
	if (question->call_graph || !has_table) {
		strbuf_addc(out, '\n');
		graph_list_tree(&sampling.graph, LEAST_SHARE, out);
	}
	if (question->annotate)
		graph_list_source(&sampling.graph, out);
}

static void finish(bool is_whole, struct strbuf *out)
{
	enum output_format format = sampling.options->run.format;
	struct graph *graph = &sampling.graph;

	graph->legend.title = sampling_title(&sampling, &graph->arena);
	graph->legend.weight = sampling.event;
	if (!graph->root.callees.n && is_whole)
		warn_of_no_samples(sampling.options);
	if (format == OUTPUT_JSON)
		sampling_as_json(&sampling, out);
	else if (format != OUTPUT_TEXT)
		graph_export(graph, format, out);
	else if (graph->root.callees.n)
		add_text(out);
	graph_deinit(graph);
}

const struct builtin profile_command = {
	.name = "profile",
	.summary = "what is using the CPU?",
	.has_graph = true,
	.options = " event hz period by call-graph annotate off-cpu all-processes rows ",
	.plan = plan_profile,
	.listener = { .print = on_print, .stack = on_stack, .finish = finish },
};
