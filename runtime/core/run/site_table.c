/* SPDX-License-Identifier: GPL-2.0 */
/* Checks and keeps the sites that a console sends: at the start, and for files that come later. */
#include "runtime/core/host.h"
#include "runtime/core/run/run.h"

static bool valid_guard(const struct sonde_site *site)
{
	if (site->flags & SONDE_SITE_RETURN || site->entry_handler != SONDE_NO_HANDLER)
		return false;
	return site_is(site, IN_PROGRAM_CODE) ||
	       (site_is(site, AT_INSTRUCTION) && site->flags & SONDE_SITE_LOOPS);
}

/* A handler that uses @entry values must be on a site that has some. */
static bool valid_handlers(const struct sonde_script *script, const struct sonde_site *site)
{
	if (site_is(site, PASSIVE))
		return true;
	if (site->flags & SONDE_SITE_GUARDS)
		return valid_guard(site);
	if (site->handler >= script->n_handlers)
		return false;
	if (site->entry_handler == SONDE_NO_HANDLER)
		return !script->handlers[site->handler].entry_size;
	return site->entry_handler < script->n_handlers && (site->flags & SONDE_SITE_RETURN);
}

static bool suits_source(const struct sonde_site *site)
{
	if (site_is(site, TIMED) && (site->param[0] <= 0 || site->param[1] < 0))
		return false;
	return site_is(site, RETURNING) || !(site->flags & SONDE_SITE_RETURN);
}

static const char *strings_of(const struct sonde_sites_message *message)
{
	return (const char *)(message->sites + message->n_sites);
}

static bool valid_sites(const struct sonde_run *run, const struct sonde_sites_message *message)
{
	u64 size = sizeof(*message);

	if (message->header.size < size)
		return false;
	size += (u64)message->n_sites * sizeof(struct sonde_site) + message->strings_size;
	if (ROUND_UP(size, 8) != message->header.size || !message->strings_size ||
	    (u64)run->strings_size + message->strings_size > SONDE_MAX_MESSAGE)
		return false;
	if (strings_of(message)[0] || strings_of(message)[message->strings_size - 1])
		return false;
	for (u32 i = 0; i < message->n_sites; i++) {
		const struct sonde_site *site = &message->sites[i];

		if (!sonde_site_fits(site, run->strings_size + message->strings_size) ||
		    !suits_source(site) || !valid_handlers(run->script, site) ||
		    (run->sites && !site_is(site, IN_PROGRAM_CODE)))
			return false;
	}
	return true;
}

/* Handlers may be reading the old table, so that stays, and a new one has room to spare. */
static bool add_strings(struct sonde_run *run, const struct sonde_sites_message *message)
{
	u32 size = run->strings_size + message->strings_size;

	if (size > run->strings_room) {
		u32 room = size + run->strings_size;
		char *strings = sonde_run_alloc(run, room, false);

		if (!strings)
			return false;
		if (run->strings)
			memcpy(strings, run->strings, run->strings_size);
		run->strings_room = room;
		store_release(&run->strings, strings);
	}
	memcpy(run->strings + run->strings_size, strings_of(message), message->strings_size);
	store_release(&run->strings_size, size);
	return true;
}

int sonde_run_take_sites(struct sonde_run *run, const struct sonde_sites_message *message)
{
	struct sonde_site_batch *batch, *last = run->last_batch;

	if (!valid_sites(run, message))
		return SONDE_INVALID;
	batch = sonde_run_alloc(run, sizeof(*batch) + message->n_sites * sizeof(*batch->sites),
				false);
	if (!batch || !add_strings(run, message))
		return SONDE_NO_MEMORY;
	batch->next = NULL;
	batch->first = last ? last->first + last->count : 0;
	batch->count = message->n_sites;
	memcpy(batch->sites, message->sites, batch->count * sizeof(*batch->sites));
	run->last_batch = batch;
	store_release(last ? &last->next : &run->first_batch, batch);
	if (!last) {
		run->sites = batch->sites;
		run->n_sites = batch->count;
	}
	return 0;
}

int sonde_run_add_sites(struct sonde_run *run, const struct sonde_sites_message *message, u32 size)
{
	if (size < sizeof(*message) || message->header.size != size ||
	    load_acquire(&run->phase) != PHASE_CLOSED || !load_acquire(&run->first_batch) ||
	    !(run->script->uses & SONDE_USES_LATE_SITES))
		return SONDE_INVALID;
	return sonde_run_take_sites(run, message);
}

const struct sonde_site_batch *sonde_run_next_batch(const struct sonde_run *run,
						    const struct sonde_site_batch *batch)
{
	return load_acquire(batch ? &batch->next : &run->first_batch);
}

u32 sonde_run_site_number(const struct sonde_run *run, const struct sonde_site *site)
{
	const struct sonde_site_batch *batch = NULL;

	while ((batch = sonde_run_next_batch(run, batch)))
		if (site >= batch->sites && site < batch->sites + batch->count)
			return batch->first + (u32)(site - batch->sites);
	return SONDE_NO_SITE;
}

static bool is_same_text(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b;
}

bool sonde_run_may_want_file(const struct sonde_run *run, const char *path)
{
	if (!run->settings.target)
		return false;
	if (run->script->uses & SONDE_USES_NEW_FILES)
		return true;
	for (u32 i = 0; run->script->uses & SONDE_USES_REPLACED_FILES && i < run->n_sites; i++)
		if (site_is(&run->sites[i], IN_PROGRAM_CODE) &&
		    is_same_text(sonde_run_text(run, run->sites[i].object), path))
			return true;
	return false;
}

const struct sonde_site *sonde_run_sites(const struct sonde_run *run, u32 *count)
{
	*count = run->n_sites;
	return run->sites;
}

const char *sonde_run_text(const struct sonde_run *run, sonde_text text)
{
	return load_acquire(&run->strings) + text;
}
