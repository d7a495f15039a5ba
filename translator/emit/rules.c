// SPDX-License-Identifier: GPL-2.0
/* The rules of evaluation, and the sizes, that hold for the code of every back end. */
#include "translator/emit/emitter.h"
#include "translator/passes.h"

/* Each CPU has this much at most for the locals of one handler and all that it calls. */
#define MAX_FRAMES_MIB 16
#define MAX_SCALARS_MIB 256

struct emitter emitter_of(struct program *program)
{
	return (struct emitter){
		.program = program,
		.arena = program->arena,
		.manifest = { .program = program },
		.written = arena_array(program->arena, struct written, program->functions.n),
	};
}

int emitter_finish(struct emitter *emitter, struct translation *translation)
{
	translation->walks_user_stacks = emitter->uses & SONDE_USES_WALKS;
	manifest_finish(&emitter->manifest, &translation->manifest);
	manifest_deinit(&emitter->manifest);
	return emitter->program->diag->errors ? -1 : 0;
}

bool counts_own_actions(const struct function *function)
{
	return function->reach.callees.n || !is_in(function->loc, ORIGIN_SYSTEM);
}

uint32_t count_at_risk(struct node **nodes, uint32_t count, unsigned int after)
{
	while (count && !(after & EFFECT_SETS))
		after = --count ? node_effects(nodes[count]) : 0;
	return count;
}

bool call_can_fail(const struct emitter *emitter, const struct function *callee)
{
	return callee->recursive || emitter->written[callee->index].can_fail;
}

/* The functions that the translator makes have no body in their declarations. */
bool is_shown_in_errors(const struct node *call)
{
	return call->kind == NODE_CALL && call->function->decl->body &&
	       !is_in(call->function->loc, ORIGIN_SYSTEM) && call->loc.source &&
	       !is_in(call->loc, ORIGIN_SYSTEM);
}

uint32_t place_of(struct emitter *emitter, const struct function *function, struct loc loc)
{
	if (is_in(loc, ORIGIN_SYSTEM))
		loc = function->loc;
	if (!loc.source || (is_in(loc, ORIGIN_SYSTEM) && function->decl))
		return 0;
	return manifest_place(&emitter->manifest, loc);
}

uint32_t count_statements(const struct node *node)
{
	uint32_t count = 0;

	if (node->kind != NODE_BLOCK)
		return 1;
	vec_each(statement, &node->list)
		count += count_statements(statement);
	return count;
}

bool gives_no_value(const struct node *node)
{
	return (node->kind == NODE_PRINT && !node->print->to_string) ||
	       (node->kind == NODE_PRIMITIVE && node->primitive->result == TYPE_VOID);
}

bool is_built(const struct node *node)
{
	return node->kind == NODE_BINARY || node->kind == NODE_TERNARY || node->kind == NODE_CALL ||
	       ((node->kind == NODE_PRINT || node->kind == NODE_PRIMITIVE) &&
		!gives_no_value(node));
}

bool is_slice(const struct nodes *keys)
{
	vec_each(key, keys)
		if (key->kind == NODE_ANY)
			return true;
	return false;
}

const char *key_kinds(struct arena *arena, const struct var *var)
{
	char *kinds = arena_alloc(arena, var->n_keys + 1);

	for (uint32_t i = 0; i < var->n_keys; i++)
		kinds[i] = var->keys[i] == TYPE_STRING ? 's' : 'l';
	return kinds;
}

struct written measure_callees(const struct emitter *emitter, const struct function *function)
{
	struct written deepest = {};

	vec_each(callee, &function->reach.callees) {
		const struct written *below = &emitter->written[callee->index];

		deepest.height = MAX(deepest.height, below->height + 1);
		deepest.frames = MAX(deepest.frames, below->frames);
	}
	return deepest;
}

/*
 * A chain of calls has each function that does not recurse once at most, and MAXNESTING frames of
 * those that do.
 */
size_t frames_size(const struct emitter *emitter)
{
	struct program *program = emitter->program;
	size_t largest = 0, all = 0, size = emitter->frames;
	bool recursion = false;

	vec_each(function, &program->functions) {
		size_t frame = emitter->written[function->index].frame;

		recursion |= function->recursive;
		if (function->recursive)
			largest = MAX(largest, frame);
		else
			all += frame;
	}
	if (recursion)
		size += all + largest * program_limit(program, SONDE_MAXNESTING);
	if (size > (size_t)MAX_FRAMES_MIB << 20) {
		diag_error(program->diag, (struct loc){},
			   "the script's local variables take more than %d MiB on each CPU",
			   MAX_FRAMES_MIB);
		diag_help(program->diag, "lower -DMAXSTRINGLEN or -DMAXNESTING");
	}
	return size;
}

void check_scalars(struct program *program, size_t size)
{
	if (size <= (size_t)MAX_SCALARS_MIB << 20)
		return;
	diag_error(program->diag, (struct loc){}, "the script's globals take more than %d MiB",
		   MAX_SCALARS_MIB);
	diag_help(program->diag, "lower -DMAXSTRINGLEN");
}

uint32_t script_flags(const struct program *program)
{
	return (program->options->suppress_errors ? SONDE_SUPPRESS_ERRORS : 0) |
	       (program->options->suppress_time_limits ? SONDE_SUPPRESS_TIME_LIMITS : 0) |
	       (hits_have_output(program) ? 0 : SONDE_SILENT_HITS);
}

struct sonde_global global_row(const struct program *program, const struct var *var)
{
	struct sonde_global row;

	/* Its padding may become part of a file. */
	memset(&row, 0, sizeof(row));
	row.type = abi_type(var->type);
	row.sharded = var->locking == LOCKING_SHARDS;
	row.bursts = var->bursts;
	if (!var->is_array)
		return row;
	row.wraps = var->decl->wraps;
	row.sized = var->decl->capacity;
	row.n_keys = var->n_keys;
	for (uint32_t i = 0; i < var->n_keys; i++)
		row.string_keys |= (uint32_t)(var->keys[i] == TYPE_STRING) << i;
	row.capacity = var->decl->capacity ?: program_limit(program, SONDE_MAXMAPENTRIES);
	if (!var->changes)
		row.capacity = 1;
	return row;
}
