// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/sources/kernel_code/sharing.h"

#include <errno.h>

/* The bytes of handlers' code beyond which a program is not even tried, as that takes long. */
#define LARGE (64 * KIB)

void sharer_add_handler(struct sharer *sharer, u32 handler)
{
	BPF_LOCKED;

	if (handler < THE_SCRIPT->n_handlers)
		vec_push(&bpf_arena, &sharer->handlers, handler);
}

/* Returns the size of the code that the first sharer does not bring. */
static u64 gather_handlers(struct sharers sharers, bool *handlers)
{
	u64 size = 0;

	vec_each(sharer, &sharers) {
		vec_each(handler, &sharer->handlers) {
			if (!handlers[handler] && sharer_index)
				size += bpf_linkage.script.table.v[handler]->code.size;
			handlers[handler] = true;
		}
	}
	return size;
}

static int load_halves(struct sharers all, struct program_request request, struct failure *why)
{
	u32 half = all.n / 2;

	return sharers_load((struct sharers){ all.v, .n = half }, request, why) ?:
		       sharers_load((struct sharers){ all.v + half, .n = all.n - half }, request,
				    why);
}

int sharers_load(struct sharers sharers, struct program_request request, struct failure *why)
{
	bool *handlers = handlers_create();
	int program;

	if (!sharers.n)
		return 0;
	if (gather_handlers(sharers, handlers) > LARGE)
		return load_halves(sharers, request, why);
	if (sharers.n == 1 && request.entry.key_is_cookie) {
		request.entry.key = sharers.v[0]->key;
		request.entry.key_is_cookie = false;
	}
	request.entry.handlers = handlers;
	program = program_load(&request, why);
	if (program < 0)
		return errno == E2BIG && sharers.n > 1 ? load_halves(sharers, request, why) : -1;
	vec_each(sharer, &sharers)
		sharer->program = program;
	return 0;
}
