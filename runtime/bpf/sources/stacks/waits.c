// SPDX-License-Identifier: GPL-2.0
/*
 * A thread that is about to map the code of a new file waits until the run is ready for that, so
 * that even the first hit there finds its image and its sites.
 */
#include <pthread.h>

#include "runtime/bpf/sources/stacks/stacks.h"

#define PATIENCE_NS (5 * SONDE_SECOND)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* A wait has been in vain, and nothing has come since. The console itself may be what waited. */
static const struct known_file *overdue;

static bool is_served(const struct known_file *file, u64 stage)
{
	return load_acquire(&file->served) >= stage || load_acquire(&file->requested) < stage;
}

static bool is_over(const struct file_wait *wait, const struct known_file *file)
{
	u64 waited = host_now_ns() - wait->since;

	if (is_served(file, wait->stage))
		return true;
	if (!image_awaits_sites(file)) {
		if (waited > PATIENCE_NS)
			overdue = file;
		return overdue;
	}
	if (waited > SONDE_SITES_PATIENCE_SECONDS * SONDE_SECOND)
		return source_fail(NULL, "the console did not say in time whether to probe %s",
				   file->image ? file->image->name : "a file");
	return false;
}

void waits_review(void)
{
	if (!load_acquire(&file_table->n_waits))
		return;
	pthread_mutex_lock(&lock);
	if (overdue && is_served(overdue, load_relaxed(&overdue->requested)))
		overdue = NULL;
	for (struct file_wait *wait = file_table->waits; wait < file_table->waits + N_WAITS;
	     wait++) {
		const struct known_file *file = load_acquire(&wait->file);

		if (!file || !is_over(wait, file))
			continue;
		wait->file = NULL;
		store_release(&wait->thread, 0);
		__atomic_fetch_sub(&file_table->n_waits, 1, __ATOMIC_RELAXED);
	}
	pthread_mutex_unlock(&lock);
}

/* If the agent is stopped or killed, nobody waits for longer than this has allowed. */
void waits_allow(bool allowed)
{
	store_relaxed(&file_table->heartbeat, allowed ? host_now_ns() + PATIENCE_NS : 0);
}
