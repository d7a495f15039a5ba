// SPDX-License-Identifier: GPL-2.0
/* The functions whose returns cannot be probed. */
#include "debuginfo/code/exits.h"
#include "debuginfo/object.h"
#include "debuginfo/program/program.h"

static bool is_one_of(const char *name, const char *const *names)
{
	while (*names && !streq(*names, name + strspn(name, "_")))
		names++;
	return *names != NULL;
}

/* What the kernel allows, and cannot bear. */
static const char *kernel_return_hazard(struct object *kernel, const char *function)
{
	static const char *const lockdep_checks[] = { "rcu_read_lock_any_held",
						      "rcu_read_lock_held", "rcu_is_watching",
						      "rcu_lockdep_current_cpu_online", NULL };

	/* It means to refuse this one, but misses it where functions start with endbr64. */
	if (streq(function, "__switch_to") || streq(function, "__switch_to_asm"))
		return "it returns in another task than the one that called it";
	if (streq(function, "objpool_push") ||
	    (is_one_of(function, lockdep_checks) &&
	     symtab_find(object_symtab(kernel), *lockdep_checks)))
		return "the kernel calls it after each probed return, its own too";
	return NULL;
}

static bool returns_twice(const char *function)
{
	static const char *const names[] = { "setjmp",	   "sigsetjmp",	 "sigjmp_save", "vfork",
					     "libc_vfork", "getcontext", "swapcontext", NULL };

	return is_one_of(function, names);
}

const char *place_return_hazard(const struct place *place)
{
	static const char *const never_called[] = { "restore_rt", "start_context", "dl_start_user",
						    NULL };
	struct object *object = place->object;

	if (object->kind != OBJECT_PROGRAM)
		return object->kind == OBJECT_KERNEL ?
			       kernel_return_hazard(object, place->function) :
			       NULL;
	if (starts_with(place->function, "_Unwind_") || starts_with(place->function, "uw_"))
		return "it is part of the unwinder, which returns to other places than its caller";
	if (object->is_go && !goroutine_slot(object, place->address) &&
	    !object->data->goroutine_slot)
		return "its goroutines can be found only in a program of Go 1.17 or later";
	if (place->address == object->data->file->header.e_entry ||
	    is_one_of(place->function, never_called) ||
	    starts_with(place->function, "_dl_runtime_"))
		return "it is not called, and has no return address";
	return returns_twice(place->function) ?
		       "it keeps its return address, to return there again" :
		       NULL;
}

/*
 * Guards keep the usual unwinder from meeting a replaced address, where it has symbols. Nothing can
 * do that for a program that walks its stacks by itself, as V8 and the JVM do.
 */
static const char *find_stack_reader(struct object *object)
{
	const struct symtab *symtab = object_symtab(object);
	bool is_cxx = symtab_find(symtab, "__cxa_pure_virtual"), generates_code = false;
	/* The C library loads the usual one when it needs it. */
	bool names_unwinder =
		symtab_find(symtab, "_Unwind_Resume") || symtab_find(symtab, "pthread_cancel");
	struct strings imports = {};
	GElf_Shdr header;

	find_imports(object, &imports);
	vec_each(name, &imports) {
		is_cxx |= starts_with(name, "_Z") || starts_with(name, "__cxa_guard_") ||
			  starts_with(name, "__gxx_");
		generates_code |= streq(name, "mprotect");
		names_unwinder |= starts_with(name, "_Unwind_") || strstr(name, "_personality_");
	}
	if (is_cxx && generates_code)
		return "a C++ program that generates code may walk its own stack";
	if (symtab_find(symtab, "caml_frametable"))
		return "OCaml's garbage collector walks the stack";
	if (!names_unwinder && elf_file_section(object->data->file, ".gcc_except_table", &header))
		return "an unwinder without symbols may walk the stack";
	return "";
}

bool callee_is_harmless(const char *callee)
{
	static const char *const prefixes[] = {
		"mem",	   "str",    "free",	       "malloc",	 "calloc",
		"realloc", "munmap", "pthread_mutex_", "operator delete"
	};

	for (size_t i = 0; callee && i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(callee + strspn(callee, "_"), prefixes[i]))
			return true;
	return false;
}

const char *leap_hazard(struct object *object, const char *callee)
{
	static const char *const seeking_caller[] = { "dlsym", "dlvsym", "dlopen", "dlmopen",
						      NULL };
	struct object_data *data = object->data;

	if (callee && is_one_of(callee, seeking_caller))
		return "the dynamic linker finds its caller's library by the return address";
	if (callee && returns_twice(callee))
		return "the return address is kept, to return there again";
	/* TCMalloc reaches its own slow paths through the PLT. They may throw, but walk no stack.
	 */
	if (callee_is_harmless(callee) ||
	    (callee && (starts_with(callee, "tcmalloc::") || starts_with(callee, "tc_"))))
		return NULL;
	data->stack_reader = data->stack_reader ?: find_stack_reader(object);
	return *data->stack_reader ? data->stack_reader : NULL;
}
