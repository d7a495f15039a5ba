// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/dwarf/line_passes.h"

/* What the last statement before an instruction may have been. */
enum {
	AFTER_LINE = 1,
	AFTER_OTHER = 2,
	AFTER_NOTHING = 4, /* no jump leads here; an exception or a patch of the kernel's does */
};

struct step {
	struct statement *statement; /* the first at this instruction, or NULL */
	uint8_t before;
	bool is_led_to; /* by the instruction before, or by a direct jump */
};

struct flow_graph {
	struct arena arena;
	const struct instructions *code;
	const struct statements *statements;
	struct step *steps;
	VEC(uint32_t) pending;
	int line;
	uint8_t after_indirect; /* what comes before any indirect jump */
};

static struct step *step_at(const struct flow_graph *graph, uint64_t address)
{
	const struct instruction *instruction = instruction_at(graph->code, address);

	return instruction ? &graph->steps[instruction - graph->code->v] : NULL;
}

static void reach(struct flow_graph *graph, struct step *step, uint8_t before)
{
	if (!step || !(before & ~step->before))
		return;
	step->before |= before;
	vec_push(&graph->arena, &graph->pending, step - graph->steps);
}

static void run_step(struct flow_graph *graph, uint32_t index)
{
	const struct statement *end = graph->statements->v + graph->statements->n;
	const struct instruction *instruction = &graph->code->v[index];
	uint8_t state = graph->steps[index].before;

	for (struct statement *at = graph->steps[index].statement;
	     at && at < end && at->address == instruction->address; at++) {
		if (at->line == graph->line)
			at->starts_pass |= state & AFTER_OTHER;
		state = at->line == graph->line ? AFTER_LINE : AFTER_OTHER;
	}
	if (falls_through(instruction))
		reach(graph, step_at(graph, instruction->address + instruction->size), state);
	if (instruction->flow == FLOW_JUMP && instruction->target)
		reach(graph, step_at(graph, instruction->target), state);
	else if (instruction->flow == FLOW_JUMP)
		graph->after_indirect |= state;
}

static void lead_to(const struct flow_graph *graph, uint64_t address)
{
	struct step *step = step_at(graph, address);

	if (step)
		step->is_led_to = true;
}

/* Padding that nothing leads to leads nowhere itself. */
static void link_steps(struct flow_graph *graph, uint64_t start)
{
	lead_to(graph, start);
	vec_each(instruction, graph->code)
		if (instruction.flow == FLOW_JUMP)
			lead_to(graph, instruction.target);
	vec_each_ref(instruction, graph->code)
		if (falls_through(instruction) && (instruction->flow != FLOW_PADDING ||
						   step_at(graph, instruction->address)->is_led_to))
			lead_to(graph, instruction->address + instruction->size);
	for (uint32_t i = graph->statements->n; i--;) {
		struct step *step = step_at(graph, graph->statements->v[i].address);

		if (step)
			step->statement = &graph->statements->v[i];
	}
}

void find_passes(const struct instructions *code, uint64_t start, int line,
		 struct statements *statements)
{
	struct flow_graph graph = { .code = code, .statements = statements, .line = line };

	graph.steps = arena_array(&graph.arena, struct step, code->n);
	link_steps(&graph, start);
	reach(&graph, step_at(&graph, start), AFTER_OTHER);
	while (graph.pending.n) {
		while (graph.pending.n)
			run_step(&graph, graph.pending.v[--graph.pending.n]);
		vec_each(instruction, code)
			if (!graph.steps[instruction_index].is_led_to &&
			    instruction.flow != FLOW_PADDING)
				reach(&graph, &graph.steps[instruction_index],
				      graph.after_indirect | AFTER_NOTHING);
	}
	arena_deinit(&graph.arena);
}
