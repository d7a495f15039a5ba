// SPDX-License-Identifier: GPL-2.0
/* Which variables have a value that may yet be read, at each point of a routine. */
#include "runtime/bpf/compiler/ir.h"

/* The verifier walks each turn of a loop, so all that are taken at once have about this length. */
#define TURNS_LENGTH 192
#define MAX_TURNS 16

struct analysis {
	struct arena *arena;
	size_t n_words;
	u64 *live;
	bool has_changed;
};

static u64 *new_set(const struct analysis *a)
{
	return arena_array(a->arena, u64, a->n_words);
}

static void keep_set(const struct analysis *a, u64 **set)
{
	*set = memcpy(*set ?: new_set(a), a->live, a->n_words * sizeof(u64));
}

static void follow_jump(struct analysis *a, const struct label *label)
{
	for (size_t i = 0; label->live && i < a->n_words; i++)
		a->live[i] |= label->live[i];
}

static void reach_label(struct analysis *a, struct label *label)
{
	a->has_changed |=
		label->last_jump > label->position &&
		(!label->live || memcmp(label->live, a->live, a->n_words * sizeof(u64)) != 0);
	keep_set(a, &label->live);
}

static void step_back(struct analysis *a, struct operation *operation, bool is_final)
{
	u32 result = operation->result;
	bool is_used = result && is_live(a->live, result);

	if (operation->kind == DO_JUMP || operation->kind == DO_RETURN)
		memset(a->live, 0, a->n_words * sizeof(u64));
	if (operation->kind == DO_BRANCH && is_final)
		keep_set(a, &operation->live);
	if (operation->kind == DO_JUMP || operation->kind == DO_BRANCH)
		follow_jump(a, operation->label);
	if (operation->kind == DO_LABEL)
		reach_label(a, operation->label);

	if (is_final && !is_used)
		operation->result = NO_VARIABLE;
	operation->is_dead = operation->kind <= DO_LOAD && !is_used;
	if (operation->is_dead)
		return;
	a->live[result / 64] &= ~(1ULL << result % 64);
	for (u32 i = 0; i < operation->n_operands; i++) {
		struct operand *operand = &operation->operands[i];

		operand->is_last = is_variable(*operand) && !is_live(a->live, operand->variable);
	}
	for (u32 i = 0; i < operation->n_operands; i++) {
		u32 variable = operation->operands[i].variable;

		if (is_variable(operation->operands[i]))
			a->live[variable / 64] |= 1ULL << variable % 64;
	}
}

static void walk_back(struct analysis *a, struct routine *routine, bool is_final)
{
	a->has_changed = false;
	for (u32 i = routine->operations.n; i--;)
		step_back(a, &routine->operations.v[i], is_final);
}

static bool is_jump(const struct operation *operation)
{
	return operation->kind == DO_JUMP || operation->kind == DO_BRANCH;
}

static void find_resumed_labels(struct routine *routine)
{
	vec_each(operation, &routine->operations)
		if (operation.kind == DO_LABEL)
			operation.label->position = operation_index;
	vec_each(operation, &routine->operations) {
		struct label *label = operation.label;

		if (!is_jump(&operation))
			continue;
		label->last_jump = operation_index;
		label->is_resumed |= label->position < operation_index ||
				     label->position / PART_LENGTH != operation_index / PART_LENGTH;
		routine->is_resumable |= label->is_resumed;
	}
}

/* Only a short loop that has no other in it, and makes no call, takes several turns at once. */
static u32 count_turns(const struct routine *routine, const struct label *head)
{
	u32 length = 1;

	for (u32 i = head->position + 1; i <= head->last_jump && length < TURNS_LENGTH; i++) {
		const struct operation *operation = &routine->operations.v[i];

		if (operation->kind == DO_CALL ||
		    (operation->kind == DO_LABEL && operation->label->is_resumed))
			return 1;
		length += !operation->is_dead && operation->kind != DO_LABEL;
	}
	return MIN(TURNS_LENGTH / length, MAX_TURNS);
}

void analyze_routine(struct arena *arena, struct routine *routine)
{
	struct analysis a = { arena, .n_words = routine->n_variables / 64 + 1 };

	a.live = new_set(&a);
	find_resumed_labels(routine);
	do
		walk_back(&a, routine, false);
	while (a.has_changed);
	walk_back(&a, routine, true);
	routine->live = a.live;

	vec_each(operation, &routine->operations)
		if (operation.kind == DO_LABEL && operation.label->last_jump > operation_index)
			operation.label->turns = count_turns(routine, operation.label);
}
