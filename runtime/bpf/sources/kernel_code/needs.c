// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/kernel_code/needs.h"

#include "runtime/bpf/common/group.h"
#include "runtime/bpf/common/kernel_code.h"
#include "runtime/bpf/cpu/code.h"
#include "runtime/bpf/runtime.h"

#define UNKNOWN S64_MIN
#define PRIMITIVE_PREFIX "sonde_p_"

struct search {
	struct arena arena;
	struct table seen;
	u32 needs;
};

/* Besides the two that take a number, these are all that look at the registers of a kernel site. */
static const struct reader {
	const char *primitive;
	u32 needs;
} readers[] = {
	{ "addr", NEEDS_IP },
	{ "backtrace", NEEDS_IP },
	{ "call_begin", NEEDS_SP },
	{ "call_begin_pruning", NEEDS_SP },
	{ "call_end", NEEDS_SP },
	{ "call_end_any", NEEDS_SP },
	{ "call_innermost", NEEDS_SP },
	{ "call_left", NEEDS_SP },
	{ "call_switch", NEEDS_SP },
	{ "named_register", NEEDS_OTHERS },
	{ "print_backtrace", NEEDS_IP },
	{ "set_verdict", NEEDS_VERDICT },
	{ "sprint_backtrace", NEEDS_IP },
	{ "stack", NEEDS_IP },
	{ "stack_unused", NEEDS_SP },
	{ "task_backtrace", NEEDS_IP },
};

static u32 primitive_needs(const char *name, s64 last_argument)
{
	if (streq(name, "register"))
		return cpu_register_need(last_argument);
	if (streq(name, "argument"))
		return last_argument >= 1 && last_argument <= TRAMPOLINE_ARGUMENTS ?
			       1U << (last_argument - 1) :
			       NEEDS_OTHERS;
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		if (streq(readers[i].primitive, name))
			return readers[i].needs;
	return 0;
}

static bool is_new(struct search *search, const struct wasm_function *function, s64 last_argument)
{
	const char *key = arena_printf(&search->arena, "%p %lld", function, last_argument);

	if (table_get(&search->seen, key))
		return false;
	table_set(&search->arena, &search->seen, key, search);
	return true;
}

static void forget(s64 *locals, u32 count)
{
	for (u32 i = 0; i < count; i++)
		locals[i] = UNKNOWN;
}

/* Follows constants through straight code, which is enough for the likes of int_arg(1). */
static void visit(struct search *search, const struct wasm_function *function, s64 last_argument)
{
	struct bytes code = function->code;
	struct wasm_instruction at;
	s64 *locals, top = UNKNOWN;

	if (!code.size && starts_with(function->name, PRIMITIVE_PREFIX))
		search->needs |=
			primitive_needs(function->name + strlen(PRIMITIVE_PREFIX), last_argument);
	if (!code.size || !is_new(search, function, last_argument))
		return;
	locals = arena_array(&search->arena, s64, function->n_locals);
	forget(locals, function->n_locals);
	if (function->type->n_params)
		locals[function->type->n_params - 1] = last_argument;
	while (wasm_take_instruction(&code, &at)) {
		s64 *local = (u64)at.immediate < function->n_locals ? &locals[at.immediate] : NULL;

		if (at.code == WASM_CALL && (u64)at.immediate < function->module->functions.n)
			visit(search, &function->module->functions.v[at.immediate], top);
		else if ((at.code == WASM_LOCAL_SET || at.code == WASM_LOCAL_TEE) && local)
			*local = top;
		else if (at.code == WASM_LOOP || at.code == WASM_ELSE || at.code == WASM_END)
			forget(locals, function->n_locals);
		top = at.code == WASM_I64_CONST		 ? at.immediate :
		      at.code == WASM_LOCAL_GET && local ? *local :
							   UNKNOWN;
	}
}

u32 handler_needs(u32 handler)
{
	static s64 *known;
	struct search search = {};
	BPF_LOCKED;

	if (handler >= bpf_linkage.script.table.n)
		return 0;
	if (!known) {
		known = arena_array(&bpf_arena, s64, bpf_linkage.script.table.n);
		forget(known, bpf_linkage.script.table.n);
	}
	if (known[handler] == UNKNOWN) {
		visit(&search, bpf_linkage.script.table.v[handler], UNKNOWN);
		known[handler] = search.needs;
		arena_deinit(&search.arena);
	}
	return (u32)known[handler];
}

u32 group_needs(const struct site_group *group)
{
	u32 needs = 0;

	group_each(member, group)
		needs |= handler_needs(member->site->handler);
	return needs;
}
