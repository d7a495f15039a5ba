// SPDX-License-Identifier: GPL-2.0
#include "translator/providers/process_returns.h"

#include "debuginfo/program.h"
#include "translator/providers/provider.h"

static const struct guarded {
	const char *function;
	enum sonde_site_flag flag;
} guarded[] = {
	{ "_Unwind_RaiseException", SONDE_SITE_UNWINDS },
	{ "_Unwind_Resume", SONDE_SITE_UNWINDS },
	{ "_Unwind_Resume_or_Rethrow", SONDE_SITE_UNWINDS },
	{ "_Unwind_ForcedUnwind", SONDE_SITE_UNWINDS },
	{ "__cxa_begin_catch", SONDE_SITE_CATCHES },
	{ "__rust_panic_cleanup", SONDE_SITE_CATCHES },
};

/* The starts of the names of the libraries that may have those, and the usual ones. */
static const char *const unwinder_prefixes[] = { "libgcc_s", "libstdc++", "libc++", "libunwind",
						 "libstd-" };
static const char *const usual_unwinders[] = { "libgcc_s.so.1", "libstdc++.so.6" };

static const char *const stack_switchers[] = { "swapcontext", "jump_fcontext" };

static const char *find_stack_switcher(struct object *object)
{
	struct strings imports = {};

	find_imports(object, &imports);
	for (size_t i = 0; i < ARRAY_SIZE(stack_switchers); i++) {
		const char *name = stack_switchers[i];

		vec_each(import, &imports)
			if (streq(import, name))
				return name;
		if (!object->is_library && symtab_find(object_symtab(object), name))
			return name;
	}
	return NULL;
}

/* The kernel keeps one list of return addresses for a thread, whatever stack that runs on. */
static int check_one_stack(struct object *object, struct failure *why)
{
	const char *switcher = find_stack_switcher(object);

	if (!switcher)
		return 0;
	failure_set(why, "a return probe could crash %s, which switches stacks with %s()",
		    object_title(object), switcher);
	return remedy(why,
		      "use --runtime=user or, if no stack is switched during the probed calls, -g");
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

static bool may_unwind(const struct object *library)
{
	for (size_t i = 0; i < ARRAY_SIZE(unwinder_prefixes); i++)
		if (starts_with(basename(library->name), unwinder_prefixes[i]))
			return true;
	return false;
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

static int guard_program(struct provider_env *env, const struct process_file *file,
			 struct failure *why)
{
	if (!env->guru && check_one_stack(file->program, why))
		return -1;
	guard_object(env, file, file->program);
	guard_libraries(env, file, "*");
	return 0;
}

/* Any program may use a library. The target's is known, and the others are taken to be usual. */
static int guard_users(struct provider_env *env, struct process_file file, struct failure *why)
{
	struct failure ignored;

	for (size_t i = 0; i < ARRAY_SIZE(usual_unwinders); i++)
		guard_libraries(env, &file, usual_unwinders[i]);
	file.program = process_target(env, file.pid, &ignored);
	return file.program ? guard_program(env, &file, why) : 0;
}

int process_returns_guard(struct provider_env *env, const struct process_file *file,
			  struct failure *why)
{
	struct process_file confined = *file;

	/* That runtime follows any stack, and finds the unwinders for itself. */
	if (env->user_runtime)
		return 0;
	confined.only_in_program |= !file->object->is_library;
	if (file->object != file->program) {
		if (!env->guru && check_one_stack(file->object, why))
			return -1;
		guard_object(env, &confined, file->object);
	}
	if (guard_program(env, &confined, why))
		return -1;
	return confined.only_in_program || file->pid ? 0 : guard_users(env, confined, why);
}
