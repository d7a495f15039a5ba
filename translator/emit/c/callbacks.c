// SPDX-License-Identifier: GPL-2.0
/*
 * With kCFI, a tracepoint that has several users checks the type of each function that it calls. So
 * the script brings one of the right type, which hands the arguments to the runtime as words.
 */
#include "debuginfo/types/c_types.h"
#include "translator/emit/c/emit.h"

struct callbacks {
	struct c_types types;
	struct table numbers; /* from the code of each to its number, from 1 */
};

/* Writes all but the function's name. */
static bool write_callback(struct c_types *types, const struct site *site, struct strbuf *code)
{
	strbuf_adds(code, "(void *probe");
	vec_each(parameter, site->callback) {
		const char *type = c_type_name(types, parameter.type);

		if (!type)
			return false;
		strbuf_addf(code, ", %s a%u", type, parameter_index);
	}
	strbuf_addf(code, ")\n{\n\tu64 words[%d] = {};\n\n", (int)site->param[0] ?: 1);
	for (int i = 0; i < site->param[0]; i++)
		strbuf_addf(code, "\t__builtin_memcpy(&words[%d], &a%d, sizeof(a%d));\n", i, i, i);
	strbuf_addf(code, "\tsonde_tracepoint_hit%s(probe, words);\n}\n",
		    site->reads_fields ? "_with_fields" : "");
	return true;
}

/* Returns 0 if there can be none. */
static uintptr_t add_callback(struct callbacks *callbacks, const struct site *site)
{
	struct arena *arena = callbacks->types.arena;
	uintptr_t number;
	STRBUF(code);

	if (!write_callback(&callbacks->types, site, &code))
		return 0;
	number = (uintptr_t)table_get(&callbacks->numbers, code.data);
	if (number)
		return number;
	number = callbacks->numbers.entries.n + 1;
	table_set(arena, &callbacks->numbers, strbuf_copy(&code, arena), (void *)number);
	strbuf_addf(callbacks->types.out, "\nstatic void callback%zu%s\n", number, code.data);
	return number;
}

uint32_t emit_callbacks(struct emitter *emitter, struct strbuf *out)
{
	struct callbacks callbacks = { .types = { emitter->arena, out } };

	vec_each(handler, &emitter->program->handlers)
		vec_each(site, &handler->sites)
			if (site->callback)
				site->param[1] = (int64_t)add_callback(&callbacks, site);
	if (!callbacks.numbers.entries.n)
		return 0;
	strbuf_adds(out, "static void *const callbacks[] = {\n");
	table_each(entry, &callbacks.numbers)
		strbuf_addf(out, "\tcallback%zu,\n", (uintptr_t)entry.value);
	strbuf_adds(out, "};\n\n");
	return callbacks.numbers.entries.n;
}
