// SPDX-License-Identifier: GPL-2.0
/* Arms and disarms all sources. */
#include "runtime/bpf/sources/source.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/core/run/error.h"

/* Counting them takes a system call for each program. */
#define MISSES_PERIOD_NS 10000000000ULL

/* In the order of arming. The scope must hear of a fork before any handler does. */
static const struct event_source *const sources[] = {
	&scope_service,	    &threads_service,	&anchor_source,	 &stacks_service,
	&counter_source,    &uprobe_source,	&process_source, &kernel_code_source,
	&tracepoint_source, &watchpoint_source, &syscall_source, &perf_source,
	&netfilter_source,  &xdp_source,	&lsm_source,	 &procfs_source,
	&waiting_source,    &timer_source,
};

static bool is_prepared[ARRAY_SIZE(sources)];
static VEC(int) attachments;
static u64 misses_counted, misses_due_ns;
static bool has_started;

/* Kept for the run's thread, since only that may report. */
static const struct sonde_site *failure_site;
static char *failure;

int source_fail(const struct sonde_site *site, const char *format, ...)
{
	BPF_LOCKED;
	va_list args;

	if (!failure) {
		failure_site = site;
		va_start(args, format);
		failure = xvasprintf(format, args);
		va_end(args);
	}
	run_stop(bpf_run);
	return -1;
}

char *failure_as_message(const struct failure *why)
{
	return xasprintf("%s%s%s", why->cause, why->remedy[0] ? "; " : "", why->remedy);
}

int source_fail_with(const struct sonde_site *site, const struct failure *why)
{
	autofree char *message = failure_as_message(why);

	return source_fail(site, "%s", message);
}

void keep_attachment(int fd)
{
	BPF_LOCKED;

	vec_push(&bpf_arena, &attachments, fd);
}

int probe_event_open(const struct perf_event_attr *event)
{
	return (int)syscall(SYS_perf_event_open, event, -1, sched_getcpu(), -1,
			    PERF_FLAG_FD_CLOEXEC);
}

/* Returns whether the source takes part. */
static bool find_sites(struct arena *arena, const struct sonde_run *run,
		       const struct event_source *source, struct site_list *sites)
{
	*sites = (struct site_list){};
	for (u32 i = 0; i < run->n_sites; i++)
		if (run->sites[i].source == source->id)
			vec_push(arena, sites, &run->sites[i]);
	return sites->n || source->id == NO_SOURCE;
}

u64 sources_need(const struct sonde_run *run)
{
	struct arena arena __cleanup(arena_deinit) = {};
	u64 need = run->n_sites * (sizeof(struct site_group) + sizeof(struct group_member)) +
		   run_limit(run, SONDE_MAXSTRINGLEN);
	struct site_list sites;

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (find_sites(&arena, run, sources[i], &sites) && sources[i]->need)
			need += sources[i]->need(run, sites);
	return need;
}

static int give_out_memory(void)
{
	u64 pool = heap_left() - MIN(heap_left(), bpf_kept_from_pool);

	if (THE_SCRIPT->flags & SONDE_ASKS_FOR_MEMORY &&
	    pool < MIN(bpf_run->reserve.steady, bpf_run->reserve.most))
		return source_fail(NULL,
				   "there is not enough memory for STP_RESERVE: BPF has %llu MiB",
				   pool / MIB);
	if (!sonde_run_fix_pool(bpf_run, heap_alloc(pool), pool) || !contexts_create())
		return source_fail(NULL, "not enough memory to arm the probes");
	heap_fix(bpf_run->sites, bpf_run->n_sites * sizeof(*bpf_run->sites));
	heap_fix(&bpf_run->handlers,
		 offsetof(struct sonde_run, sites) - offsetof(struct sonde_run, handlers));
	bpf_define("run", (s64)bpf_run);
	return 0;
}

static bool is_served(const struct sonde_site *site)
{
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (sources[i]->id == site->source)
			return true;
	return site_is(site, ALONE) || site->source == SONDE_SOURCE_INPUT;
}

static int arm_all(void)
{
	struct site_list sites;
	struct failure why;

	for (u32 i = 0; i < bpf_run->n_sites; i++)
		if (!is_served(&bpf_run->sites[i]))
			return source_fail(&bpf_run->sites[i],
					   "the BPF runtime has no such probes");
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		BPF_LOCKED;

		if (!find_sites(&bpf_arena, bpf_run, sources[i], &sites))
			continue;
		store_release(&is_prepared[i], true);
		if (sources[i]->prepare && sources[i]->prepare(sites))
			return -1;
	}
	if (calls_prepare(&why))
		return source_fail_with(NULL, &why);
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (is_prepared[i] && sources[i]->arm && sources[i]->arm())
			return -1;
	return 0;
}

bool host_arm(struct sonde_run *run)
{
	if (!give_out_memory() && !arm_all())
		return true;
	host_disarm(run);
	return false;
}

void host_start(struct sonde_run *run __maybe_unused)
{
	misses_counted = programs_count_misses();
	misses_due_ns = host_now_ns() + MISSES_PERIOD_NS;
	has_started = true;
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (is_prepared[i] && sources[i]->start)
			sources[i]->start();
}

static void collect_misses(void)
{
	u64 misses = programs_count_misses();

	if (misses > misses_counted)
		sonde_run_lose(bpf_run, SONDE_LOST_OVERTAKEN, misses - misses_counted);
	misses_counted = MAX(misses, misses_counted);
	misses_due_ns = host_now_ns() + MISSES_PERIOD_NS;
}

u64 sources_poll(void)
{
	u64 due = U64_MAX;

	if (has_started && host_now_ns() >= misses_due_ns)
		collect_misses();
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		u64 wanted = is_prepared[i] && sources[i]->poll ? sources[i]->poll() : U64_MAX;

		due = MIN(due, wanted);
	}
	if (sonde_run_has_pool(bpf_run) && sonde_run_needs_maintenance(bpf_run))
		call_live_site(NULL);
	return due;
}

int sources_obey(const struct sonde_header *message)
{
	int status = 1;

	for (size_t i = 0; i < ARRAY_SIZE(sources) && status > 0; i++)
		if (load_acquire(&is_prepared[i]) && sources[i]->obey)
			status = sources[i]->obey(message);
	return status > 0 ? SONDE_INVALID : status;
}

/* The error names the limit, which is not what was reached. */
static void explain_small_pool(struct sonde_run *run)
{
	autofree char *text =
		xasprintf("BPF takes all its memory at the start, and had %llu MiB for arrays; %s",
			  run->pool.limit / MIB,
			  THE_SCRIPT->flags & SONDE_ASKS_FOR_MEMORY ?
				  "the kernel runtime can grow further" :
				  "it takes more where -DSTP_MAXMEMORY is given");

	if (fatal_error(run) == SONDE_ERROR_MEMORY &&
	    run->pool.limit < run_limit(run, SONDE_STP_MAXMEMORY) * KIB)
		sonde_run_report(run, SONDE_OK, NULL, text);
}

void host_disarm(struct sonde_run *run)
{
	run_stop(run);
	if (has_started) {
		collect_misses();
		sonde_run_lose(run, SONDE_LOST_REENTRY, HEAP_HEADER->unserved);
	}
	contexts_drain();
	for (size_t i = ARRAY_SIZE(sources); i--;)
		if (is_prepared[i] && sources[i]->disarm)
			sources[i]->disarm();
	while (attachments.n)
		close(attachments.v[--attachments.n]);
	explain_small_pool(run);
	closers_start();
	if (failure)
		sonde_run_report(run, SONDE_ERROR_ARMING, failure_site, failure);
}
