// SPDX-License-Identifier: GPL-2.0
/* Whole functions and handlers. A callee's frame follows what its caller is using. */
#include "translator/emit/bpf/emit.h"

static uint32_t count_params(const struct function *function)
{
	return RESULT_LOCAL + (function->result == TYPE_STRING) + function->decl->params.n;
}

static const char *describe(struct arena *arena, struct loc loc)
{
	uint32_t line, column;

	if (!loc.source)
		return "the script";
	loc_position(arena, loc, &line, &column);
	return arena_printf(arena, "%s:%u:%u", loc.source->name, line, column);
}

static struct coder start(struct object_code *object, struct function *function, uint32_t n_locals)
{
	struct arena *arena = object->emitter.arena;

	return (struct coder){
		.object = object,
		.emitter = &object->emitter,
		.arena = arena,
		.function = function,
		.body = { describe(arena, function->loc), .n_locals = n_locals },
		.used.locals = n_locals,
	};
}

/* Gives each variable that is in use its place and its first value. */
static void place_variables(struct coder *c, uint32_t first_param)
{
	count_local_accesses(c->function);
	c->spots = arena_array(c->arena, struct spot, c->function->vars.n);
	vec_each(var, &c->function->vars) {
		struct spot *spot = &c->spots[var->index];
		const struct spot param = { SPOT_LOCAL, first_param + var->index };

		if (var->kind == VAR_PARAM && (var->type != TYPE_STRING || !var->changes)) {
			*spot = param;
		} else if (!var->reads && !var->changes) {
			continue;
		} else if (var->type != TYPE_STRING) {
			push_number(c, 0);
			*spot = keep_top(c);
		} else {
			*spot = new_string_spot(c);
			if (var->kind == VAR_PARAM)
				copy_string(c, *spot, param, false);
			else
				clear_string(c, *spot);
		}
	}
}

static struct written measure(const struct coder *c)
{
	struct written written = measure_callees(c->emitter, c->function);

	written.can_fail = c->can_fail;
	written.frame = c->frame_size;
	written.frames += written.frame;
	return written;
}

static void change_depth(struct coder *c, enum wasm_code how)
{
	push_context(c);
	push_field(c, depth);
	push_small(c, 1);
	step(c, how);
	step_with(c, WASM_I32_STORE, offsetof(struct sonde_ctx, depth));
}

static void code_body(struct coder *c)
{
	struct function *function = c->function;

	/* Before anything is written to the frame, for which there may be no room. */
	if (function->recursive) {
		change_depth(c, WASM_I32_ADD);
		push_field(c, depth);
		push_small(c, (uint32_t)program_limit(c->emitter->program, SONDE_MAXNESTING));
		step(c, WASM_I32_GT_U);
		fail_if(c, function->loc, SONDE_ERROR_NESTING);
	}
	place_variables(c, count_params(function) - function->decl->params.n);
	if (counts_own_actions(function))
		run_repeatable(c, function->loc, function->body);
	else
		run_statement(c, function->body);
	if (function->result == TYPE_STRING)
		clear_string(c, c->result);
}

/* A function of the console's gets a body too, so that the others keep their numbers. */
struct body code_function(struct object_code *object, struct function *function)
{
	struct coder c = start(object, function, count_params(function));
	bool is_string = function->result == TYPE_STRING;
	STRBUF(signature);

	strbuf_repeat(&signature, 'l', count_params(function));
	strbuf_adds(&signature, is_string ? ":" : ":l");
	c.body.signature = strbuf_copy(&signature, c.arena);
	c.result = (struct spot){ SPOT_LOCAL, RESULT_LOCAL };
	if (!is_string) {
		push_number(&c, 0);
		c.result = keep_top(&c);
	}
	c.out = c.on_error = begin_block(&c, WASM_BLOCK);
	if (function->body)
		code_body(&c);
	end_block(&c);
	if (function->recursive)
		change_depth(&c, WASM_I32_SUB);
	if (!is_string)
		push_spot(&c, c.result);
	step(&c, WASM_END);
	object->emitter.written[function->index] = measure(&c);
	return c.body;
}

struct body code_handler(struct object_code *object, struct handler *handler)
{
	const struct vars *saved = &(handler->exit ?: handler)->saved;
	struct coder c = start(object, &handler->function, FRAME_LOCAL + 1);
	size_t offset = 0;

	c.body.signature = "l:";
	c.needs_locks = handler->own_cpu || handler->locks.n;
	c.handler = handler;
	c.saved = arena_array(c.arena, size_t, saved->n);
	vec_each(var, saved) {
		c.saved[var->index] = offset;
		offset += var->type == TYPE_STRING ? string_room(c.emitter->program) :
						     sizeof(int64_t);
	}
	push_field(&c, frames);
	step_with(&c, WASM_LOCAL_SET, FRAME_LOCAL);
	c.out = c.on_error = begin_block(&c, WASM_BLOCK);
	place_variables(&c, 0);
	run_statement(&c, handler->function.body);
	end_block(&c);
	step(&c, WASM_END);
	object->emitter.frames = MAX(object->emitter.frames, measure(&c).frames);
	return c.body;
}
