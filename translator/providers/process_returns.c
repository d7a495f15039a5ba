// SPDX-License-Identifier: GPL-2.0
#include "translator/providers/process_returns.h"

#include <inttypes.h>

#include "debuginfo/code/code.h"
#include "debuginfo/code/exits.h"
#include "debuginfo/program/program.h"
#include "translator/providers/provider.h"

static const struct guarded {
	const char *function;
	enum sonde_site_flag flag;
} guarded[] = {
	{ "_Unwind_RaiseException", SONDE_SITE_UNWINDS },
	{ "_Unwind_Resume", SONDE_SITE_UNWINDS },
	{ "_Unwind_Resume_or_Rethrow", SONDE_SITE_UNWINDS },
	{ "_Unwind_ForcedUnwind", SONDE_SITE_UNWINDS },
	{ "_Unwind_Backtrace", SONDE_SITE_WALKS },
	{ "__cxa_begin_catch", SONDE_SITE_CATCHES },
	{ "__rust_panic_cleanup", SONDE_SITE_CATCHES },
};

/* The starts of the names of the libraries that may have those, and the usual ones. */
static const char *const unwinder_prefixes[] = { "libgcc_s", "libstdc++", "libc++", "libunwind",
						 "libstd-" };
static const char *const usual_unwinders[] = { "libgcc_s.so.1", "libstdc++.so.6" };

static const char *const stack_switchers[] = { "swapcontext", "jump_fcontext", NULL };
/* A plugin may throw, and the kernel takes a call on a signal's stack for the end of others. */
static const char *const stack_readers[] = { "_Unwind_RaiseException",
					     "_Unwind_Resume",
					     "_Unwind_Backtrace",
					     "backtrace",
					     "dlopen",
					     "dlmopen",
					     "sigaltstack",
					     NULL };

/* Returns the first of some functions that an object uses, or NULL. */
static const char *find_use(struct object *object, const char *const *names)
{
	struct strings imports = {};

	find_imports(object, &imports);
	for (; *names; names++) {
		vec_each(import, &imports)
			if (streq(import, *names))
				return *names;
		if (!object->is_library && symtab_find(object_symtab(object), *names))
			return *names;
	}
	return NULL;
}

static bool may_unwind(const struct object *library)
{
	for (size_t i = 0; i < ARRAY_SIZE(unwinder_prefixes); i++)
		if (starts_with(basename(library->name), unwinder_prefixes[i]))
			return true;
	return false;
}

/* Why something might come upon a replaced return address in the file's processes, or NULL. */
static const char *find_reader(struct provider_env *env, const struct process_file *file)
{
	struct objects libraries = {};
	struct failure ignored;
	const char *name;

	if (file->object->is_library)
		return "any program may use a library";
	name = find_use(file->object, stack_readers);
	if (name)
		return arena_printf(env->arena, "the program uses %s()", name);
	process_file_libraries(env, file, "*", &libraries, &ignored);
	vec_each(library, &libraries)
		if (may_unwind(library) || find_use(library, stack_readers))
			return arena_printf(env->arena, "the program uses %s",
					    basename(library->name));
	return NULL;
}

/* The kernel keeps one list of return addresses for a thread, whatever stack that runs on. */
void process_returns_init(struct process_returns *returns, struct provider_env *env,
			  const struct process_file *file)
{
	*returns = (struct process_returns){ .env = env, .file = file };
	returns->imports_stack_switcher = !backend_can(env->backend, SONDE_CAN_FOLLOW_STACKS) &&
					  (find_use(file->object, stack_switchers) ||
					   find_use(file->program, stack_switchers));
	if (!backend_can(env->backend, SONDE_CAN_RESTORE_RETURNS))
		returns->reader = find_reader(env, file);
}

/* With -g, the user vouches for it. */
static const char *refuse_leap(const struct process_returns *returns, const char *how,
			       const char *callee)
{
	const struct process_file *file = returns->file;
	const char *hazard =
		leap_hazard(file->object, callee) ?: leap_hazard(file->program, callee);

	if (!hazard && !backend_can(returns->env->backend, SONDE_CAN_FOLLOW_STACKS) &&
	    (returns->imports_stack_switcher || program_switches_stacks(file->object) ||
	     program_switches_stacks(file->program)))
		hazard = arena_printf(
			returns->env->arena,
			"the kernel loses track of that where stacks are switched; use --runtime=%s",
			first_backend_that_can(SONDE_CAN_FOLLOW_STACKS)->name);
	if (!hazard && returns->reader && !callee_is_harmless(callee))
		hazard = arena_printf(
			returns->env->arena,
			"the %s runtime cannot put that back for an unwinder (%s); use the %s runtime",
			returns->env->backend->name, returns->reader,
			backends_that_can(returns->env->arena, SONDE_CAN_RESTORE_RETURNS));
	if (!hazard || returns->env->guru)
		return NULL;
	return arena_printf(returns->env->arena,
			    "%s, so only a replaced return address could show its return, and %s",
			    how, hazard);
}

const char *process_returns_add_stub(const struct process_returns *returns, const char *callee)
{
	return refuse_leap(returns, "it is in another file", callee);
}

static const char *check_leaps(const struct process_returns *returns, const struct bodies *bodies,
			       bool is_go)
{
	const char *refusal = NULL;

	vec_each(body, bodies) {
		vec_each(exit, &body->exits) {
			if (exit.kind != EXIT_LEAP || refusal)
				continue;
			refusal = is_go ? "it may end in a jump to unknown code" :
					  refuse_leap(
						  returns,
						  exit.callee ?
							  "it may end in a jump to another file" :
							  "it may end in a jump through a pointer",
						  exit.callee);
		}
	}
	return refusal;
}

static void add_guard(struct provider_env *env, const struct site *of, uint64_t address,
		      uint32_t flags, uint32_t conditions)
{
	struct site guard = {
		.source = SONDE_SOURCE_UPROBE,
		.flags = flags | (of->flags & SONDE_SITE_OPTIONAL),
		.point = of->point,
		.function = of->function,
		.object = of->object,
		.symbol = of->symbol,
		.build_id = of->build_id,
		.param[SONDE_PARAM_PID] = of->param[SONDE_PARAM_PID],
		.param[SONDE_PARAM_CONDITIONS] = of->param[SONDE_PARAM_CONDITIONS] | conditions,
	};
	struct failure ignored;

	if (!object_file_offset(of->place->object, address, &guard.offset, &ignored))
		site_add_guard(env, &guard);
}

/* Returns false if that has been done before. */
static bool is_first_visit(struct provider_env *env, const struct site *site,
			   const struct body *body, bool as_callee)
{
	autofree char *key = xasprintf("%p %d %" PRId64 " %s", body, as_callee,
				       site->param[SONDE_PARAM_PID], site->symbol ?: "");

	if (table_get(&env->known_guards, key))
		return false;
	table_set(env->arena, &env->known_guards, arena_strdup(env->arena, key), env);
	return true;
}

static void guard_exits(struct provider_env *env, const struct site *site, const struct body *body)
{
	static const uint32_t flags[] = { [EXIT_RETURN] = SONDE_SITE_EXIT,
					  [EXIT_TAIL] = SONDE_SITE_TAIL,
					  [EXIT_LEAP] = SONDE_SITE_LEAP };

	vec_each(exit, &body->exits)
		if (exit.kind != EXIT_LOOP)
			add_guard(env, site, exit.address, flags[exit.kind], exit.conditions);
}

/* Its own callers must not be taken for one that jumped there, and was then left by an exception.
 */
static void guard_callee(struct provider_env *env, const struct site *site, const struct body *body)
{
	const struct place entry = { .object = site->place->object, .address = body->entry };
	uint32_t flags = SONDE_SITE_CALLEE;

	vec_each(exit, &body->exits) {
		if (exit.kind != EXIT_LOOP)
			continue;
		flags |= SONDE_SITE_LOOP_HEAD;
		add_guard(env, site, exit.address, SONDE_SITE_LOOPS_TO_CALL, exit.conditions);
	}
	if (backend_can(env->backend, SONDE_CAN_PATCH_JUMPS) || flags & SONDE_SITE_LOOP_HEAD)
		add_guard(env, site, body->entry, flags, 0);
	else
		add_guard(env, site, body->entry + unprobeable_padding(&entry), flags, 0);
}

const char *process_returns_add(const struct process_returns *returns, struct site *site)
{
	struct arena scratch __cleanup(arena_deinit) = {};
	struct provider_env *env = returns->env;
	const struct place *place = site->place;
	const int32_t slot = goroutine_slot(place->object, place->address);
	struct bodies bodies = {};
	const char *refusal;

	if (place->tail_call)
		site->flags |= SONDE_SITE_IN_TAIL;
	if (place->tail_call || !find_bodies(place, &scratch, &bodies))
		return slot ? "its code cannot be followed to its end" :
			      refuse_leap(returns, "its code cannot be followed to its end",
					  place->function);
	refusal = check_leaps(returns, &bodies, slot);
	if (refusal || env->listing)
		return refusal;
	site->flags |= SONDE_SITE_HAS_EXITS;
	site->param[SONDE_PARAM_CONDITIONS] = (int64_t)((uint64_t)slot << 32);
	vec_each(body, &bodies) {
		if (is_first_visit(env, site, body, false))
			guard_exits(env, site, body);
		if (body_index && is_first_visit(env, site, body, true))
			guard_callee(env, site, body);
	}
	return NULL;
}

static void guard_object(struct provider_env *env, const struct process_file *file,
			 struct object *object)
{
	struct failure ignored;

	for (size_t i = 0; i < ARRAY_SIZE(guarded); i++) {
		const char *name = guarded[i].function;
		const struct symtab_entry *symbol = symtab_find(object_symtab(object), name);
		struct place place = { .object = object, .function = name };
		struct site *site;

		if (!symbol || symbol->kind != SYMBOL_FUNCTION)
			continue;
		place.address = symbol->address;
		site = process_file_site(env, file, arena_memdup(env->arena, &place, sizeof(place)),
					 component_text(env->arena, "function", name), &ignored);
		if (!site)
			continue;
		site->flags = guarded[i].flag;
		site_add_guard(env, site);
	}
}

static void guard_libraries(struct provider_env *env, const struct process_file *file,
			    const char *pattern)
{
	struct objects libraries = {};
	struct failure ignored;

	process_file_libraries(env, file, pattern, &libraries, &ignored);
	vec_each(library, &libraries)
		if (may_unwind(library))
			guard_object(env, file, library);
}

static void guard_program(struct provider_env *env, const struct process_file *file)
{
	guard_object(env, file, file->program);
	guard_libraries(env, file, "*");
}

/* The usual unwinders may come with a plugin, and any program may use a library. */
void process_returns_finish(const struct process_returns *returns)
{
	struct provider_env *env = returns->env;
	struct process_file file = *returns->file;
	struct failure ignored;

	if (backend_can(env->backend, SONDE_CAN_FIND_UNWINDERS))
		return;
	file.only_in_program |= !file.object->is_library;
	if (file.object != file.program)
		guard_object(env, &file, file.object);
	guard_program(env, &file);
	for (size_t i = 0; i < ARRAY_SIZE(usual_unwinders); i++)
		guard_libraries(env, &file, usual_unwinders[i]);
	if (file.only_in_program || file.pid)
		return;
	file.program = process_target(env, 0, &ignored);
	if (file.program)
		guard_program(env, &file);
}
