// SPDX-License-Identifier: GPL-2.0
/* The graph of calls: what a program is made of, and which calls are left to the driver. */
#include <stdio.h>

#include "runtime/bpf/compiler/ir.h"

/* The kernel's limit. The program's start and the driver take the first two. */
#define MAX_DEPTH 8
#define DEPTH_FROM_DRIVER 3
/* The kernel allows 256 subprograms, and those two and the search for a context are among them. */
#define MAX_PARTS 253

void compiler_fail(struct compiler *compiler, const char *format, ...)
{
	autofree char *text = NULL;
	va_list args;

	if (compiler->has_failed)
		return;
	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	failure_set(compiler->why, "%s", text);
	compiler->has_failed = true;
}

void compiler_overflow(struct compiler *compiler, const char *what)
{
	compiler->code->is_too_large |= !compiler->has_failed;
	compiler_fail(compiler, "it has too many %s", what);
}

struct routine *routine_of(struct compiler *compiler, const struct wasm_function *source)
{
	char key[32];
	struct routine *routine;

	snprintf(key, sizeof(key), "%p", source);
	routine = table_get(&compiler->known, key);
	if (!routine) {
		routine = arena_new(compiler->arena, struct routine);
		routine->source = source;
		routine->depth = DEPTH_FROM_DRIVER;
		table_set(compiler->arena, &compiler->known, arena_strdup(compiler->arena, key),
			  routine);
	}
	return routine;
}

static void visit(struct compiler *compiler, struct routine *routine)
{
	routine->state = BEING_PLANNED;
	if (!routine->helper)
		decode_routine(compiler, routine);
	routine->first_part = compiler->n_parts + 1;
	compiler->n_parts += count_parts(routine);
	if (compiler->n_parts > MAX_PARTS)
		compiler_overflow(compiler, "functions, or too long ones");

	vec_each_ref(call, &routine->operations) {
		if (call->kind != DO_CALL || compiler->has_failed)
			continue;
		call->is_driven = call->callee->state == BEING_PLANNED || call->callee->helper;
		if (call->callee->state == UNSEEN)
			visit(compiler, call->callee);
	}
	routine->state = PLANNED;
	vec_push(compiler->arena, &compiler->routines, routine);
}

/* From the top, so that it is the innermost calls, which are the rarest, that cost more. */
static void limit_depth(struct routine *routine)
{
	vec_each_ref(call, &routine->operations) {
		if (call->kind != DO_CALL)
			continue;
		call->is_driven |= routine->depth == MAX_DEPTH;
		call->callee->is_driven |= call->is_driven;
		if (!call->is_driven)
			call->callee->depth = MAX(call->callee->depth, routine->depth + 1);
	}
}

void plan_calls(struct compiler *compiler)
{
	visit(compiler, compiler->root);
	if (compiler->has_failed)
		return;
	for (u32 i = compiler->routines.n; i--;)
		limit_depth(compiler->routines.v[i]);
	vec_each(routine, &compiler->routines) {
		if (!routine->helper)
			analyze_routine(compiler->arena, routine);
		vec_each_ref(call, &routine->operations)
			if (call->kind == DO_CALL)
				routine->is_resumable |=
					call->is_driven || call->callee->is_resumable;
	}
}
