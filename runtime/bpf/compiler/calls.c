// SPDX-License-Identifier: GPL-2.0
/* Decodes calls: finds what an import stands for, and inlines what is small. */
#include "runtime/bpf/compiler/decoder.h"

/* In bytes of code. A call of a subprogram costs about thirty instructions. */
#define TINY 40
#define SMALL 600
/* What is only small is inlined into the start of a hit, up to so many operations. */
#define HOT_LENGTH 700
#define MAX_INLINE_DEPTH 8
/* More than these would take too many subprograms. */
#define FEW_HANDLERS 16

#define CONSTANT_PREFIX "constant "
#define HELPER_PREFIX "helper "

struct target {
	u32 pointer;
	const struct wasm_function *function;
};

struct targets {
	VEC_FIELDS(struct target);
};

static bool is_being_decoded(const struct decoder *d, const struct wasm_function *function)
{
	for (const struct scope *scope = d->scope; scope; scope = scope->outer)
		if (scope->function == function)
			return true;
	return false;
}

/* The primitives, and what most handlers call for their globals. */
static bool is_called_often(const struct wasm_function *function)
{
	static const char *const prefixes[] = {
		"sonde_p_",
		"sonde_code_",
		"sonde_map_find_long",
		"sonde_percentiles_add",
		"leading_zeroes",
		"scope_shows_current",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(function->name, prefixes[i]))
			return true;
	return false;
}

static bool is_worth_inlining(const struct decoder *d, const struct wasm_function *callee)
{
	const struct compiler *compiler = d->compiler;

	if (callee == compiler->dispatcher || d->scope->depth >= MAX_INLINE_DEPTH ||
	    is_being_decoded(d, callee))
		return false;
	if (callee->code.size <= TINY || d->scope->function == compiler->dispatcher)
		return true;
	return compiler->entry->kind == ENTRY_HIT && d->routine == compiler->root &&
	       d->routine->operations.n < HOT_LENGTH && callee->code.size <= SMALL &&
	       (callee->module == &compiler->linkage->script || is_called_often(callee));
}

static struct operation *add_call(struct decoder *d, enum operation_kind kind, u32 n_arguments,
				  const struct operand *arguments)
{
	struct operand *settled = arena_array(d->arena, struct operand, n_arguments);
	struct operation *call;

	for (u32 i = 0; i < n_arguments; i++)
		settled[i] = settle(d, value_of(arguments[i]));
	call = add_operation(d, kind, n_arguments, settled);
	call->result = new_variable(d);
	return call;
}

static u32 find_helper_id(const char *name, size_t length)
{
	static const char *const names[] = {
#define NAME(name, ...) #name
		__BPF_FUNC_MAPPER(NAME)
#undef NAME
	};

	for (u32 id = 0; id < ARRAY_SIZE(names); id++)
		if (strlen(names[id]) == length && !strncmp(names[id], name, length))
			return id;
	return 0;
}

/* The spelling is "NAME LETTERS". */
static struct operand call_helper(struct decoder *d, const struct wasm_function *import,
				  const struct operand *arguments)
{
	static const char *const own[] = {
		[HELPER_TASK_FIELD] = "task_field ",
		[HELPER_USER_REGISTERS] = "user_registers ",
		[HELPER_USER_REGISTER] = "user_register ",
		[HELPER_THIS_CPU] = "this_cpu ",
		[HELPER_PER_CPU] = "per_cpu ",
		[HELPER_PER_CPU_OFFSET] = "per_cpu_offset ",
		[HELPER_KERNEL_ADDRESS] = "kernel_address ",
		[HELPER_YIELD] = "yield ",
	};
	const char *name = import->name + strlen(HELPER_PREFIX), *space = strchrnul(name, ' ');
	struct helper *helper = arena_new(d->arena, struct helper);
	struct operation *call;

	helper->arguments = space + !!*space;
	helper->id = find_helper_id(name, space - name);
	for (size_t kind = 1; kind < ARRAY_SIZE(own); kind++)
		if (starts_with(name, own[kind]))
			helper->kind = kind;
	if ((!helper->id && !helper->kind) || strlen(helper->arguments) != import->type->n_params ||
	    import->type->n_params > 5 || import->module != &d->compiler->linkage->library)
		decoder_reject(d);

	/* Only the driver has the kernel's context, or can leave off. */
	if (helper->kind == HELPER_YIELD || strchr(helper->arguments, 'c')) {
		call = add_call(d, DO_CALL, import->type->n_params, arguments);
		call->callee = routine_of(d->compiler, import);
		call->callee->helper = helper;
	} else {
		call = add_call(d, DO_HELPER, import->type->n_params, arguments);
		call->helper = helper;
	}
	return variable(call->result);
}

static struct operand find_constant(struct compiler *compiler, const char *name)
{
	s64 value = 0;

	if (streq(name, "is_sleepable"))
		return constant(compiler->entry->is_sleepable);
	if (streq(name, "adds_up_shards"))
		return constant(!compiler->entry->keeps_to_shards);
	if (!compiler->has_failed && compiler->linkage->find_constant(name, &value, compiler->why))
		compiler->has_failed = true;
	return constant(value);
}

static struct operand call_function(struct decoder *d, const struct wasm_function *callee,
				    const struct operand *arguments)
{
	const struct wasm_function *defined = callee;
	struct operation *call;

	if (!callee->code.size) {
		if (starts_with(callee->name, CONSTANT_PREFIX))
			return find_constant(d->compiler, callee->name + strlen(CONSTANT_PREFIX));
		if (starts_with(callee->name, HELPER_PREFIX))
			return call_helper(d, callee, arguments);
		defined = table_get(&d->compiler->linkage->library.exports, callee->name);
	}
	if (!defined || !defined->code.size || !wasm_same_type(defined->type, callee->type)) {
		compiler_fail(d->compiler, "the runtime has no function %s", callee->name);
		return constant(0);
	}
	if (is_worth_inlining(d, defined))
		return decode_body(d, defined, arguments);
	call = add_call(d, DO_CALL, defined->type->n_params, arguments);
	call->callee = routine_of(d->compiler, defined);
	return variable(call->result);
}

static struct operand *pop_arguments(struct decoder *d, const struct wasm_type *type)
{
	struct operand *arguments = arena_array(d->arena, struct operand, type->n_params + 1);

	for (u32 i = type->n_params; i--;)
		arguments[i] = pop_sum(d);
	return arguments;
}

void decode_call(struct decoder *d, const struct wasm_function *callee)
{
	struct operand result = call_function(d, callee, pop_arguments(d, callee->type));

	if (callee->type->has_result)
		push_operand(d, result);
}

void call_library(struct decoder *d, const char *name)
{
	decode_call(d, table_get(&d->compiler->linkage->library.exports, name));
}

static void add_targets(struct decoder *d, const struct wasm_module *module, const bool *wanted,
			const struct wasm_type *type, struct targets *targets)
{
	vec_each(function, &module->table)
		if ((!wanted || wanted[function_index]) && wasm_same_type(function->type, type))
			vec_push(d->arena, targets,
				 (struct target){ module->first_pointer + function_index,
						  function });
}

/* A function that passes its arguments to the pointer that follows them. */
static const struct wasm_function *find_dispatcher(struct decoder *d, const struct wasm_type *type)
{
	const struct wasm_module *module = d->scope->function->module;
	u32 index = (u32)(type - module->types.v);
	const u8 code[] = {
		WASM_LOCAL_GET, 0, WASM_LOCAL_GET, 1, WASM_CALL_INDIRECT, 0x80 | (index & 0x7f),
		index >> 7,	0, WASM_END
	};
	static const struct wasm_type both = { .n_params = 2, .spelling.data = "" };

	if (!d->compiler->dispatcher)
		d->compiler->dispatcher = arena_memdup(
			d->arena,
			&(struct wasm_function){
				module,
				&both,
				"the choice of a handler",
				{ arena_memdup(d->arena, code, sizeof(code)), sizeof(code) },
				2 },
			sizeof(struct wasm_function));
	return d->compiler->dispatcher;
}

struct choice {
	struct operand pointer;
	const struct operand *arguments;
	u32 result;
	struct label *end;
};

static void call_one_of(struct decoder *d, const struct choice *choice,
			const struct target *targets, u32 count)
{
	u32 half = count / 2, next_variable = d->next_variable;
	struct label *upper;

	if (count == 1) {
		add_move(d, choice->result,
			 value_of(call_function(d, targets->function, choice->arguments)));
		d->next_variable = next_variable;
		add_jump(d, choice->end);
		return;
	}
	upper = new_label(d);
	add_branch(d,
		   compare(d, BPF_JGE, 4, value_of(choice->pointer),
			   value_of(constant(targets[half].pointer))),
		   upper);
	call_one_of(d, choice, targets, half);
	place_label(d, upper);
	call_one_of(d, choice, targets + half, count - half);
}

/* BPF has no such call, so it becomes a choice among all the functions that it could be for. */
void decode_indirect_call(struct decoder *d, const struct wasm_type *type)
{
	const struct compiler *compiler = d->compiler;
	struct choice choice = { .pointer = settle(d, pop_value(d)) };
	struct operand *arguments = pop_arguments(d, type), result = constant(0);
	struct targets targets = {};
	u32 n_own;

	add_targets(d, &compiler->linkage->library, NULL, type, &targets);
	n_own = targets.n;
	if (compiler->entry->handlers)
		add_targets(d, &compiler->linkage->script, compiler->entry->handlers, type,
			    &targets);

	if (!choice.pointer.variable) {
		vec_each(target, &targets)
			if (target.pointer == choice.pointer.number)
				result = call_function(d, target.function, arguments);
	} else if (targets.n - n_own > FEW_HANDLERS && type->n_params == 1 &&
		   d->scope->function != compiler->dispatcher) {
		arguments[1] = choice.pointer;
		call_function(d, find_dispatcher(d, type), arguments);
	} else if (targets.n) {
		choice.arguments = arguments;
		choice.result = new_variable(d);
		choice.end = new_label(d);
		call_one_of(d, &choice, targets.v, targets.n);
		place_label(d, choice.end);
		result = variable(choice.result);
	}
	if (type->has_result)
		push_operand(d, result);
}
