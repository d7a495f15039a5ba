// SPDX-License-Identifier: GPL-2.0
/* Instructions, blocks, room for values, and the ways out of a statement that fails. */
#include "translator/emit/bpf/emit.h"

/* Further numbers lie in the frame. */
#define MAX_LOCALS 96

void step_with(struct coder *c, enum wasm_code code, int64_t immediate)
{
	vec_push(c->arena, &c->body.steps, (struct step){ code, .immediate = immediate });
}

void step(struct coder *c, enum wasm_code code)
{
	step_with(c, code, 0);
}

void push_number(struct coder *c, int64_t number)
{
	step_with(c, WASM_I64_CONST, number);
}

void push_small(struct coder *c, uint32_t number)
{
	step_with(c, WASM_I32_CONST, (int32_t)number);
}

void push_text(struct coder *c, const char *text)
{
	push_number(c, (int64_t)add_text(c->object, text));
}

void push_context(struct coder *c)
{
	step_with(c, WASM_LOCAL_GET, CONTEXT_LOCAL);
}

void push_offset(struct coder *c, size_t offset)
{
	if (!offset)
		return;
	push_number(c, (int64_t)offset);
	step(c, WASM_I64_ADD);
}

void call_runtime(struct coder *c, const char *name, const char *signature)
{
	table_set(c->arena, &c->object->imports, name, (void *)signature);
	vec_push(c->arena, &c->body.steps, (struct step){ WASM_CALL, .import = name });
}

uint32_t begin_block(struct coder *c, enum wasm_code code)
{
	step_with(c, code, WASM_VOID);
	return ++c->depth;
}

void end_block(struct coder *c)
{
	step(c, WASM_END);
	c->depth--;
}

void jump(struct coder *c, uint32_t label)
{
	step_with(c, WASM_BR, c->depth - label);
}

void jump_if(struct coder *c, uint32_t label)
{
	step_with(c, WASM_BR_IF, c->depth - label);
}

size_t new_room(struct coder *c, size_t size)
{
	size_t offset = c->used.frame;

	c->used.frame += ROUND_UP(size, sizeof(int64_t));
	c->frame_size = MAX(c->frame_size, c->used.frame);
	return offset;
}

size_t new_buffer(struct coder *c)
{
	return new_room(c, string_room(c->emitter->program));
}

static struct spot new_local(struct coder *c)
{
	c->body.n_locals = MAX(c->body.n_locals, c->used.locals + 1);
	return (struct spot){ SPOT_LOCAL, c->used.locals++ };
}

struct spot new_spot(struct coder *c)
{
	if (c->used.locals < MAX_LOCALS)
		return new_local(c);
	return (struct spot){ SPOT_FRAME, (int64_t)new_room(c, sizeof(int64_t)) };
}

void push_frame(struct coder *c, size_t offset)
{
	step_with(c, WASM_LOCAL_GET, FRAME_LOCAL);
	push_offset(c, offset);
}

void push_spot(struct coder *c, struct spot spot)
{
	static const enum wasm_code codes[] = { [SPOT_LOCAL] = WASM_LOCAL_GET,
						[SPOT_FRAME] = WASM_I64_LOAD,
						[SPOT_CONSTANT] = WASM_I64_CONST };

	begin_store(c, spot);
	step_with(c, codes[spot.kind], spot.number);
}

void begin_store(struct coder *c, struct spot spot)
{
	if (spot.kind == SPOT_FRAME)
		push_frame(c, 0);
}

void end_store(struct coder *c, struct spot spot)
{
	step_with(c, spot.kind == SPOT_FRAME ? WASM_I64_STORE : WASM_LOCAL_SET, spot.number);
}

struct spot keep_top(struct coder *c)
{
	struct spot spot = new_spot(c);

	/* The frame's address has to go beneath it. */
	if (spot.kind == SPOT_FRAME) {
		struct spot top = new_local(c);

		end_store(c, top);
		begin_store(c, spot);
		push_spot(c, top);
		c->used.locals--;
	}
	end_store(c, spot);
	return spot;
}

static void leave_blaming(struct coder *c, struct loc loc, const char *name, const char *signature)
{
	push_small(c, place_of(c->emitter, c->function, loc));
	call_runtime(c, name, signature);
	jump(c, c->on_error);
	end_block(c);
	c->can_fail = true;
}

static void check_with(struct coder *c, struct loc loc, const char *blamer)
{
	push_field(c, error);
	begin_block(c, WASM_IF);
	push_context(c);
	leave_blaming(c, loc, blamer, "li:");
}

void check_error(struct coder *c, struct loc loc)
{
	check_with(c, loc, "sonde_code_blame");
}

void check_call(struct coder *c, const struct node *call)
{
	check_with(c, call->loc,
		   is_shown_in_errors(call) ? "sonde_blame_call" : "sonde_code_blame");
}

void fail_if(struct coder *c, struct loc loc, enum sonde_error error)
{
	begin_block(c, WASM_IF);
	push_context(c);
	push_small(c, error);
	leave_blaming(c, loc, "sonde_code_fail", "lii:");
}

static void call_lock(struct coder *c)
{
	push_context(c);
	if (c->handler->all_cpus || c->handler->locks.n > SONDE_FEW_LOCKS) {
		call_runtime(c, "sonde_lock", "l:");
		return;
	}
	push_small(c, c->handler->own_cpu);
	for (uint32_t i = 0; i < SONDE_FEW_LOCKS; i++)
		push_small(c, i < c->handler->locks.n ? c->handler->locks.v[i] : UINT32_MAX);
	call_runtime(c, "sonde_code_lock_few", "liii:");
}

void take_locks(struct coder *c)
{
	if (!c->needs_locks)
		return;
	if (c->may_have_locks) {
		push_context(c);
		step_with(c, WASM_I32_LOAD8_U, offsetof(struct sonde_ctx, locked));
		step(c, WASM_I32_EQZ);
		begin_block(c, WASM_IF);
		call_lock(c);
		end_block(c);
	} else {
		call_lock(c);
	}
	c->needs_locks = false;
	c->may_have_locks = true;
	push_field(c, error);
	jump_if(c, c->out);
}
