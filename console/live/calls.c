// SPDX-License-Identifier: GPL-2.0
#include "console/live/calls.h"

#include <dlfcn.h>
#include <ffi.h>

struct call {
	void *function;
	const char *signature;
	ffi_cif interface;
	ffi_type *parameters[MAX_CALL_PARAMETERS];
};

struct calls {
	struct call *rows;
};

static ffi_type *type_of(char letter)
{
	switch (letter) {
	case 'i':
		return &ffi_type_sint;
	case 'u':
		return &ffi_type_uint;
	case 's':
		return &ffi_type_pointer;
	default:
		return &ffi_type_sint64;
	}
}

static int find_function(struct call *call, const char *library, const char *symbol,
			 struct failure *why)
{
	void *handle = dlopen(library, RTLD_NOW);

	if (!handle) {
		failure_set(why, "cannot load the library of the function '%s': %s", symbol,
			    dlerror());
		return remedy(why,
			      "install it on this machine, or give its full path in the script");
	}
	call->function = dlsym(handle, symbol);
	return call->function ? 0 : fail(why, "%s has no function '%s'", library, symbol);
}

static int resolve(struct call *call, const struct module *module, const struct sonde_call_row *row,
		   struct failure *why)
{
	const char *symbol = module_text(module, row->symbol);
	unsigned int count = 0;

	if (*module_text(module, row->signature) == 'f')
		return 0;
	if (find_function(call, module_text(module, row->library), symbol, why))
		return -1;
	call->signature = module_text(module, row->signature);
	for (const char *letter = call->signature + 1; *letter; letter++)
		call->parameters[count++] = type_of(*letter);
	if (ffi_prep_cif(&call->interface, FFI_DEFAULT_ABI, count, type_of(*call->signature),
			 call->parameters) != FFI_OK)
		return fail(why, "libffi cannot call '%s'", symbol);
	return 0;
}

struct calls *calls_resolve(struct arena *arena, const struct module *module, struct failure *why)
{
	struct calls *calls = arena_new(arena, struct calls);

	calls->rows = arena_array(arena, struct call, module->calls.n);
	for (u32 i = 0; i < module->calls.n; i++)
		if (resolve(&calls->rows[i], module, &module->calls.v[i], why))
			return NULL;
	return calls;
}

union sonde_value calls_make(struct calls *calls, u32 row, const union sonde_value *arguments)
{
	struct call *call = &calls->rows[row];
	int narrowed[MAX_CALL_PARAMETERS];
	void *pointers[MAX_CALL_PARAMETERS];
	union sonde_value result;

	for (unsigned int i = 0; i < call->interface.nargs; i++) {
		bool narrow = call->parameters[i]->size == sizeof(int);

		narrowed[i] = (int)arguments[i].l;
		pointers[i] = narrow ? &narrowed[i] : (void *)&arguments[i];
	}
	/* libffi widens a narrow result by its sign. */
	ffi_call(&call->interface, FFI_FN(call->function), &result, pointers);
	if (*call->signature == 's' && !result.s)
		result.s = "(null)";
	return result;
}
