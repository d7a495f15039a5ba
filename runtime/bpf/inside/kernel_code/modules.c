// SPDX-License-Identifier: GPL-2.0
/*
 * Sees modules come and go. Nothing can be armed in one until it has been loaded, and a program
 * cannot put its loader to sleep. So the loader spins, just before the init function, while the
 * agent arms the module from another processor.
 */
#include "runtime/bpf/common/modules.h"
#include "runtime/bpf/inside/hit.h"

#define WATCHES ((struct module_watches *)SETTING(module_watches))

/* How long a loader waits for a sign of the agent's work, and how long in all. */
#define PATIENCE_NS 2000000000
#define LONGEST_HOLD_NS 8000000000
/* The driver takes only so many steps. */
#define MAX_TURNS (1 << 22)
#define READINGS_IN_TURN 32

#define watches_each(watch) \
	for (struct module_watch *watch = load_acquire(&WATCHES->first); watch; watch = watch->next)

static enum module_stage stage_of(u64 module)
{
	s64 state = module ? (s64)FIELD(module, module, state) : -1;

	if (state == ENUMERATOR(MODULE_STATE_LIVE))
		return MODULE_IS_LIVE;
	return state == ENUMERATOR(MODULE_STATE_COMING) ? MODULE_IS_STARTING : MODULE_IS_ABSENT;
}

static bool is_watched_by(u64 module, const struct module_watch *watch)
{
	char name[MODULE_NAME_SIZE];

	return bpf_read_kernel_string(name, sizeof(name), module + OFFSET_OF(module, name)) > 0 &&
	       !sonde_string_compare(name, watch->name);
}

/* A module that loads as the run starts may be seen twice. */
static void note_load(struct module_watch *watch, u64 module)
{
	if (__atomic_exchange_n(&watch->module, module, __ATOMIC_SEQ_CST) != module)
		__atomic_fetch_add(&watch->n_loads, 1, __ATOMIC_SEQ_CST);
}

static ALWAYS_INLINE u64 time_after_pause(void)
{
#pragma unroll
	for (u32 i = 1; i < READINGS_IN_TURN; i++)
		bpf_monotonic_ns();
	return bpf_monotonic_ns();
}

static void wait_for_agent(const struct module_watch *watch)
{
	u64 start = bpf_monotonic_ns(), last_sign = start, progress = 0;

	for (u32 turn = 0; turn < MAX_TURNS && run_is_live(); turn++) {
		u64 now = time_after_pause();

		if (progress != load_relaxed(&WATCHES->progress)) {
			progress = load_relaxed(&WATCHES->progress);
			last_sign = now;
		}
		if (load_acquire(&watch->n_served) == watch->n_loads ||
		    now - last_sign > PATIENCE_NS || now - start > LONGEST_HOLD_NS)
			return;
	}
}

ENTRY(on_module_load, u64 key UNUSED)
{
	u64 module = context->words[0];

	watches_each(watch)
	{
		if (!is_watched_by(module, watch))
			continue;
		store_release(&watch->is_held, watch->holds_loader && SETTING(can_hold_loaders));
		note_load(watch, module);
		if (watch->is_held)
			wait_for_agent(watch);
		store_release(&watch->is_held, false);
		return;
	}
}

ENTRY(on_module_free, u64 key UNUSED)
{
	watches_each(watch) if (load_relaxed(&watch->module) == context->words[0])
		store_release(&watch->module, 0);
}

/* The list may change meanwhile, so the walk has an end of its own. */
ENTRY(find_module, struct module_watch *watch)
{
	u64 head = SYMBOL(modules), link = peek(head, sizeof(u64));

	for (u32 i = 0; link && link != head && i < 1 << 16; i++, link = peek(link, sizeof(u64))) {
		u64 module = link - OFFSET_OF(module, list);

		if (is_watched_by(module, watch) && stage_of(module) != MODULE_IS_ABSENT)
			note_load(watch, module);
	}
}

ENTRY(describe_module, const struct module_watch *watch)
{
	u64 module = load_acquire(&watch->module), symbols = FIELD(module, module, kallsyms);

	context->words[MODULE_STAGE] = stage_of(module);
	context->words[MODULE_SYMBOLS] = FIELD(symbols, mod_kallsyms, symtab);
	context->words[MODULE_N_SYMBOLS] = FIELD(symbols, mod_kallsyms, num_symtab);
	context->words[MODULE_NAMES] = FIELD(symbols, mod_kallsyms, strtab);
}

/* Takes an address and a size, and answers with 0 or an error. */
ENTRY(copy_from_kernel, void *to)
{
	context->words[0] = bpf_read_kernel(to, context->words[1], context->words[0]);
}
