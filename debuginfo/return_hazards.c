// SPDX-License-Identifier: GPL-2.0
/* The functions whose return address nothing may take the place of. */
#include "debuginfo/object.h"
#include "debuginfo/place.h"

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

const char *place_return_hazard(const struct place *place)
{
	static const char *const returning_twice[] = { "setjmp",      "sigsetjmp",  "sigjmp_save",
						       "vfork",	      "libc_vfork", "getcontext",
						       "swapcontext", NULL };
	static const char *const never_called[] = { "restore_rt", "start_context", "dl_start_user",
						    NULL };
	static const char *const seeking_caller[] = { "dlsym", "dlvsym", NULL };
	struct object *object = place->object;

	if (object->kind != OBJECT_PROGRAM)
		return object->kind == OBJECT_KERNEL ?
			       kernel_return_hazard(object, place->function) :
			       NULL;
	if (is_one_of(place->function, seeking_caller))
		return "it finds its caller's library by its return address";
	if (starts_with(place->function, "_Unwind_") || starts_with(place->function, "uw_"))
		return "it is part of the unwinder, which reads return addresses";
	if (object->is_go)
		return "Go moves and inspects its stacks";
	if (place->address == object->data->file->header.e_entry ||
	    is_one_of(place->function, never_called) ||
	    starts_with(place->function, "_dl_runtime_"))
		return "it is not called, and has no return address";
	return is_one_of(place->function, returning_twice) ?
		       "it keeps its return address, to return there again" :
		       NULL;
}
