// SPDX-License-Identifier: GPL-2.0
/* The order of the compiler's passes. */
#include "runtime/bpf/compiler/assembly.h"

static const char *find_largest(const struct linkage *linkage, const struct entry *entry)
{
	const struct wasm_function *largest = NULL;

	vec_each(handler, &linkage->script.table)
		if (entry->handlers && entry->handlers[handler_index] &&
		    (!largest || handler->code.size > largest->code.size))
			largest = handler;
	return largest ? largest->name : NULL;
}

static void measure_stack(struct compiler *compiler, struct routine *routine)
{
	struct bpf_code *code = compiler->code;
	bool is_scripted = routine->source->module == &compiler->linkage->script;
	u32 *largest = is_scripted ? &code->script_frame : &code->library_frame;

	vec_each_ref(call, &routine->operations) {
		if (call->kind != DO_CALL)
			continue;
		routine->recurses |= call->callee == routine || !call->callee->stack_size ||
				     call->callee->recurses;
		routine->stack_size = MAX(routine->stack_size, call->callee->stack_size);
	}
	routine->stack_size += frame_size_of(routine);
	code->stack_size = routine->stack_size;
	if (routine->recurses)
		*largest = MAX(*largest, frame_size_of(routine));
}

static void write_program(struct compiler *compiler)
{
	struct assembly a = { compiler, compiler->arena, .section = SECTION_HOT };

	vec_each(routine, &compiler->routines) {
		measure_stack(compiler, routine);
		routine->start = asm_new_label(&a);
		for (u32 part = 1; part < count_parts(routine); part++)
			asm_new_label(&a);
	}
	write_start(&a);
	vec_each(routine, &compiler->routines)
		if (!routine->helper && (routine != compiler->root || routine->is_resumable))
			lower_routine(&a, routine);
	asm_end_program(&a);
}

int bpf_compile(struct arena *arena, const struct linkage *linkage, const struct entry *entry,
		struct bpf_code *code, struct failure *why)
{
	const struct wasm_function *root = table_get(&linkage->library.exports, entry->function);
	struct compiler compiler = { arena, linkage, entry, code, .why = why };

	*code = (struct bpf_code){ .largest = find_largest(linkage, entry) };
	if (!root || root->type->n_params != 2 || root->type->has_result)
		return fail(why, "the runtime has no entry %s", entry->function);
	compiler.root = routine_of(&compiler, root);
	plan_calls(&compiler);
	if (!compiler.has_failed)
		write_program(&compiler);
	return compiler.has_failed ? -1 : 0;
}
