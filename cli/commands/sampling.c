// SPDX-License-Identifier: GPL-2.0
#include "cli/commands/sampling.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "runtime/console/report/sheet.h"

#define UNKNOWN "[unknown]"
#define CPU_TIME "cpu-time"

/* Primes, so as not to fall in step with a timer. The console could not keep up with many CPUs. */
#define USUAL_RATE "hz(997)"
#define LOW_RATE "hz(97)"
#define MANY_CPUS 16

void sampling_plan(struct sampling *sampling, struct plan *plan)
{
	const struct options *options = plan->options;
	const struct question *question = &options->question;
	bool is_busy = (!has_target(options) || question->all_processes) && !options->vm &&
		       sysconf(_SC_NPROCESSORS_ONLN) > MANY_CPUS;
	const char *event = question->events.n ? question->events.v[0] : CPU_TIME;

	sampling->options = options;
	/* At a set frequency, each sample of a bursty event stands for another number of them. */
	sampling->graph.legend = (struct legend){
		.count = "samples",
		.main = streq(event, CPU_TIME) || strstr(event, "clock") ? MEASURE_COUNT :
									   MEASURE_WEIGHT,
	};
	snprintf(sampling->event, sizeof(sampling->event), "%s", event);
	plan->script = "profile.stp";
	plan_define(plan, "samples", "%s",
		    plan_sampler(plan, event, is_busy ? LOW_RATE : USUAL_RATE));
	if (!question->off_cpu)
		return;
	plan->script = "off-cpu.stp";
	sampling->graph.legend.main = MEASURE_WEIGHT;
	snprintf(sampling->event, sizeof(sampling->event), "off-cpu");
}

/* The code of a file that is not here counts under the name of that file. */
static const struct spot *spot_of(struct graph *graph, const struct stack_frame *frame, bool user)
{
	const char *name = frame->source.inlined ?: frame->symbol ?: frame->stand_in;
	autofree char *file =
		!name && frame->object ? xasprintf("[%s]", basename(frame->object)) : NULL;
	struct spot spot = {
		.kind = user ? SPOT_USER : SPOT_KERNEL,
		.function = name	 ?:
				    file ?:
					   UNKNOWN,
		.object = frame->object ?: (user ? UNKNOWN : "kernel"),
		.file = frame->source.file,
		.line = frame->source.file ? frame->source.line : 0,
	};

	return graph_spot(graph, spot);
}

void sampling_take_stack(struct sampling *sampling, const struct stack *stack)
{
	struct graph *graph = &sampling->graph;

	if (!stack->record->user)
		sampling->frames.n = sampling->n_stacks = 0;
	sampling->n_stacks++;
	vec_each_ref(frame, &stack->frames)
		vec_push(&graph->arena, &sampling->frames,
			 spot_of(graph, frame, stack->record->user));
}

/* A sample that has lost a stack on the way is counted among the dropped records. */
static void add_sample(struct sampling *sampling, const struct print *print, uint64_t count)
{
	struct graph *graph = &sampling->graph;
	struct spot process = { SPOT_PROCESS, print_string(print, 0), "", "",
				.line = print_number(print, 1) };
	struct path *path;

	if (sampling->n_stacks == 2) {
		if (!sampling->frames.n)
			vec_push(&graph->arena, &sampling->frames,
				 spot_of(graph, &(struct stack_frame){}, true));
		path = graph_extend(graph, &graph->root, graph_spot(graph, process));
		while (sampling->frames.n)
			path = graph_extend(graph, path, sampling->frames.v[--sampling->frames.n]);
		graph_add(path, &(struct measures){ { count, print_number(print, 2) } });
	}
	sampling->frames.n = sampling->n_stacks = 0;
}

bool sampling_take_sample(struct sampling *sampling, const struct print *print)
{
	if (print_is(print, "sample", "slls")) {
		snprintf(sampling->event, sizeof(sampling->event), "%s", print_string(print, 3));
		add_sample(sampling, print, 1);
	} else if (print_is(print, "waits", "slll")) {
		add_sample(sampling, print, print_number(print, 3));
	} else {
		return false;
	}
	return true;
}

bool sampling_take_time(struct sampling *sampling, const struct print *print)
{
	struct legend *legend = &sampling->graph.legend;

	if (!print_is(print, "after", "ll"))
		return false;
	sampling->until_ns = print_number(print, 0);
	sampling->idle = print_number(print, 1);
	legend->weight = sampling->event;
	legend->weight_is_time =
		sampling->options->question.off_cpu || strstr(sampling->event, "-clock");
	return true;
}

void sampling_restart(const struct sampling *sampling, struct sampling *next)
{
	graph_deinit(&next->graph);
	*next = (struct sampling){ .options = sampling->options,
				   .graph.legend = sampling->graph.legend,
				   .since_ns = sampling->until_ns };
	memcpy(next->event, sampling->event, sizeof(next->event));
}

const char *sampling_title(const struct sampling *sampling, struct arena *arena)
{
	const struct measures *all = &sampling->graph.root.total;
	uint64_t count = all->of[MEASURE_COUNT];
	STRBUF(title);

	if (sampling->options->question.off_cpu)
		strbuf_addf(&title, "%s off the CPU in %" PRIu64 " wait%s",
			    time_text(arena, all->of[MEASURE_WEIGHT]), count, plural(count));
	else
		strbuf_addf(&title, "%" PRIu64 " sample%s of %s", count, plural(count),
			    sampling->event);
	strbuf_addf(&title, " over %s", time_text(arena, sampling->until_ns - sampling->since_ns));
	if (sampling->idle)
		strbuf_addf(&title, ", and %" PRIu64 " of an idle CPU", sampling->idle);
	if (samples_only_user_mode(sampling->options))
		strbuf_adds(&title, ", in user mode only");
	return strbuf_copy(&title, arena);
}

/* A row for a function that was only ever a caller comes with call graphs, and when sorted for. */
static struct tally rows_of(const struct sampling *sampling, struct arena *arena,
			    enum grouping grouping, enum tally_order order)
{
	struct tally tally = graph_tally(&sampling->graph, arena, grouping, order);
	uint32_t kept = 0;

	vec_each(row, &tally)
		if (row->self.of[MEASURE_COUNT] || order == ORDER_TOTAL ||
		    sampling->options->question.call_graph)
			tally.v[kept++] = row;
	tally.n = kept;
	return tally;
}

static void add_names(struct sheet *sheet, const struct spot *spot, enum grouping grouping)
{
	if (grouping == BY_PROCESS)
		sheet_number(sheet, spot->line);
	if (grouping == BY_LINE && spot->line)
		sheet_cell(sheet, "%s:%u", basename(spot->file), spot->line);
	else if (grouping == BY_LINE)
		sheet_cell(sheet, "?");
	if (grouping != BY_OBJECT)
		sheet_cell(sheet, "%s", spot->function);
	if (grouping != BY_PROCESS)
		sheet_cell(sheet, "%s",
			   grouping == BY_OBJECT ? spot->object : basename(spot->object));
}

void sampling_as_text(const struct sampling *sampling, const struct view *view, struct strbuf *out)
{
	static const char *const headings[] = {
		[BY_FUNCTION] = "SAMPLES|SELF|TOTAL|<FUNCTION|<OBJECT",
		[BY_OBJECT] = "SAMPLES|SELF|TOTAL|<OBJECT",
		[BY_PROCESS] = "SAMPLES|SELF|TOTAL|PID|<COMMAND",
		[BY_LINE] = "SAMPLES|SELF|TOTAL|<LINE|<FUNCTION|<OBJECT",
	};
	SHEET(sheet);
	const struct tally tally = rows_of(sampling, &sheet.arena, view->grouping, view->order);
	uint32_t shown =
		view->rows ? MIN(view->rows, tally.n) : rows_shown(sampling->options, tally.n);

	sheet_headings(&sheet, headings[view->grouping]);
	for (struct tally_row **row = tally.v; row < tally.v + shown; row++) {
		sheet_number(&sheet, (*row)->self.of[MEASURE_COUNT]);
		sheet_cell(&sheet, "%.1f%%", graph_share(&sampling->graph, &(*row)->self));
		sheet_cell(&sheet, "%.1f%%", graph_share(&sampling->graph, &(*row)->total));
		add_names(&sheet, &(*row)->spot, view->grouping);
	}
	sheet_print(&sheet, view->width, out);
	if (!view->width)
		note_rows_left(tally.n - shown, out);
}

static void add_json(const struct sampling *sampling, const struct tally_row *row,
		     struct strbuf *out)
{
	const struct spot *spot = &row->spot;

	strbuf_addc(out, '{');
	json_add_member(out, "function", spot->kind == SPOT_PROCESS ? "" : spot->function);
	json_add_member(out, "object", spot->object);
	if (spot->kind == SPOT_PROCESS) {
		json_add_member(out, "process", spot->function);
		json_add_number(out, "pid", spot->line);
	} else if (spot->line) {
		json_add_member(out, "file", spot->file);
		json_add_number(out, "line", spot->line);
	}
	json_add_number(out, "samples", (s64)row->self.of[MEASURE_COUNT]);
	json_add_number(out, "total_samples", (s64)row->total.of[MEASURE_COUNT]);
	json_add_member(out, "event", sampling->event);
	json_add_number(out, "events", (s64)row->self.of[MEASURE_WEIGHT]);
	json_add_number(out, "total_events", (s64)row->total.of[MEASURE_WEIGHT]);
	json_add_number(out, "time_ns", (s64)sampling->until_ns);
	strbuf_adds(out, "}\n");
}

void sampling_as_json(const struct sampling *sampling, struct strbuf *out)
{
	const struct question *question = &sampling->options->question;
	struct arena arena __cleanup(arena_deinit) = {};
	const struct tally tally = rows_of(sampling, &arena, question->grouping,
					   question->off_cpu ? ORDER_TOTAL : ORDER_SELF);

	vec_each(row, &tally)
		add_json(sampling, row, out);
}
