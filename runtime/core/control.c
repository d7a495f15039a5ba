/* SPDX-License-Identifier: GPL-2.0 */
/* Checks control messages, and obeys them. Nothing in them is trusted. */
#include "globals.h"
#include "input.h"

/* Linux's, which are the same on every CPU. */
enum {
	NO_MEMORY = -12,
	INVALID = -22,
};

#define MAX_RING_SIZE (1U << 31)

static bool valid_texts(const struct sonde_site *site, u32 strings_size)
{
	return site->point < strings_size && site->name < strings_size &&
	       site->function < strings_size && site->object < strings_size &&
	       site->symbol < strings_size && site->build_id < strings_size;
}

/* A handler that uses @entry values must be on a site that has some. */
static bool valid_handlers(const struct sonde_script *script, const struct sonde_site *site)
{
	if (site->source == SONDE_SOURCE_ANCHOR || site->source == SONDE_SOURCE_COUNTER)
		return true;
	if (site->flags & SONDE_SITE_GUARDS)
		return site->source == SONDE_SOURCE_UPROBE && !(site->flags & SONDE_SITE_RETURN) &&
		       site->entry_handler == SONDE_NO_HANDLER;
	if (site->handler >= script->n_handlers)
		return false;
	if (site->entry_handler == SONDE_NO_HANDLER)
		return !script->handlers[site->handler].entry_size;
	return site->entry_handler < script->n_handlers && (site->flags & SONDE_SITE_RETURN);
}

static bool never_returns(const struct sonde_site *site)
{
	switch (site->source) {
	case SONDE_SOURCE_TIMER:
	case SONDE_SOURCE_TRACEPOINT:
	case SONDE_SOURCE_PERF:
	case SONDE_SOURCE_PROCFS:
	case SONDE_SOURCE_INPUT:
	case SONDE_SOURCE_WATCHPOINT:
	case SONDE_SOURCE_NETFILTER:
		return true;
	default:
		return site_is_own(site);
	}
}

static bool valid_source(const struct sonde_site *site)
{
	if (site->source == SONDE_SOURCE_TIMER && (site->param[0] <= 0 || site->param[1] < 0))
		return false;
	if (never_returns(site))
		return !(site->flags & SONDE_SITE_RETURN);
	return site->source < SONDE_N_SOURCES;
}

static bool valid_sites(const struct sonde_script *script,
			const struct sonde_sites_message *message)
{
	const char *strings;
	u64 size = sizeof(*message);

	if (message->header.size < size)
		return false;
	size += (u64)message->n_sites * sizeof(struct sonde_site) + message->strings_size;
	if (ROUND_UP(size, 8) != message->header.size || !message->strings_size)
		return false;
	strings = (const char *)(message->sites + message->n_sites);
	if (strings[0] || strings[message->strings_size - 1])
		return false;
	for (u32 i = 0; i < message->n_sites; i++) {
		const struct sonde_site *site = &message->sites[i];

		if (!valid_source(site) || !valid_handlers(script, site) ||
		    !valid_texts(site, message->strings_size))
			return false;
	}
	return true;
}

static int take_sites(struct sonde_run *run, const struct sonde_sites_message *message)
{
	u32 size = message->header.size - sizeof(*message);

	if (!valid_sites(run->script, message))
		return INVALID;
	run->sites = sonde_run_alloc(run, size, false);
	if (!run->sites)
		return NO_MEMORY;
	memcpy(run->sites, message->sites, size);
	run->n_sites = message->n_sites;
	run->strings_size = message->strings_size;
	run->strings = (char *)(run->sites + run->n_sites);
	return 0;
}

static bool ends_within(const char *s, u64 size)
{
	for (u64 i = 0; i < size; i++)
		if (!s[i])
			return true;
	return false;
}

static int take_global(struct sonde_run *run, const struct sonde_global_message *message)
{
	const struct sonde_global *global;
	union sonde_value value;

	if (message->header.size < sizeof(*message) || message->global >= run->script->n_globals)
		return INVALID;
	global = &run->script->globals[message->global];
	if (global->n_keys || global->type == SONDE_STAT)
		return INVALID;
	if (global->type == SONDE_LONG)
		value.l = message->number;
	else if (ends_within(message->string, message->header.size - sizeof(*message)))
		value.s = message->string;
	else
		return INVALID;
	sonde_global_set(run, global, value);
	return 0;
}

static int take_settings(struct sonde_run *run, const struct sonde_run_message *message)
{
	if (message->header.size != sizeof(*message) || message->ring_size > MAX_RING_SIZE ||
	    !ends_within(message->tz_name, sizeof(message->tz_name)))
		return INVALID;
	run->settings = *message;
	return 0;
}

/* Shuts out other threads' messages, if the run is in this phase. */
static bool enter_phase(struct sonde_run *run, u32 phase)
{
	return __atomic_compare_exchange_n(&run->phase, &phase, PHASE_CLOSED, false,
					   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static int obey(struct sonde_run *run, const void *message, u16 type)
{
	enum run_phase phase = type == SONDE_MESSAGE_SITES ? PHASE_SITES : PHASE_SETTINGS;
	int error = INVALID;

	if (!enter_phase(run, phase))
		return INVALID;
	if (type == SONDE_MESSAGE_SITES)
		error = take_sites(run, message);
	else if (type == SONDE_MESSAGE_GLOBAL)
		error = take_global(run, message);
	else if (type == SONDE_MESSAGE_RUN)
		error = take_settings(run, message);

	if (!error && type == SONDE_MESSAGE_RUN)
		sonde_run_execute(run);
	else
		store_release(&run->phase, error ? phase : PHASE_SETTINGS);
	return error;
}

int sonde_run_control(struct sonde_run *run, const void *message, u32 size)
{
	const struct sonde_header *header = message;

	if (size < sizeof(*header) || size > SONDE_MAX_MESSAGE || size % 8 || header->size != size)
		return INVALID;
	if (header->type == SONDE_MESSAGE_INPUT)
		return sonde_input_accept(run, message) ? 0 : INVALID;
	if (header->type != SONDE_MESSAGE_STOP)
		return obey(run, message, header->type);
	if (size != sizeof(*header))
		return INVALID;
	run_stop(run);
	return 0;
}
