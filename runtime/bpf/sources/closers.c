// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel waits for two grace periods as it removes a perf event with a probe, for one event
 * after the other. So they are closed by threads of their own, while the run's results go out.
 */
#include <pthread.h>
#include <unistd.h>

#include "runtime/bpf/sources/source.h"

/* One can wait for the second while another waits for the first. */
#define CLOSERS 4
#define MS_FOR_EACH 50
#define MANY 1200

static VEC(int) attachments;
static u32 next;
static pthread_t closers[CLOSERS];
static u32 n_closers;

void keep_slow_attachment(int fd)
{
	BPF_LOCKED;

	vec_push(&bpf_arena, &attachments, fd);
}

static void *close_some(void *unused __maybe_unused)
{
	for (u32 i; (i = __atomic_fetch_add(&next, 1, __ATOMIC_RELAXED)) < attachments.n;)
		close(attachments.v[i]);
	return NULL;
}

void closers_start(void)
{
	autofree char *warning = xasprintf(
		"this kernel removes the %u probes one by one, in about %u seconds; the results come first",
		attachments.n, attachments.n * MS_FOR_EACH / 1000);

	if (attachments.n >= MANY)
		sonde_run_report(bpf_run, SONDE_OK, NULL, warning);
	while (n_closers < MIN(attachments.n, CLOSERS) &&
	       !pthread_create(&closers[n_closers], NULL, close_some, NULL))
		n_closers++;
}

void closers_finish(void)
{
	while (n_closers)
		pthread_join(closers[--n_closers], NULL);
}
