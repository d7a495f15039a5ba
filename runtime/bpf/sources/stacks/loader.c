// SPDX-License-Identifier: GPL-2.0
/* The thread that serves the requests of hits. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "runtime/bpf/sources/stacks/stacks.h"

#define RING_SIZE (512 * KIB)
#define DEMAND_PERIOD_MS 50
/* Another process may lead to a file that the first was too short-lived for. */
#define MAX_TRIES 4

static struct ring_buffer *requests;
static u8 tries[N_FILES];
static u32 n_served;
static bool must_stop;

static void give_up(const struct file_request *request)
{
	struct known_file *file = request->file;

	file->failed_for = request->pid;
	if (++tries[file - file_table->files] < MAX_TRIES) {
		store_release(&file->requested, FILE_UNKNOWN);
		return;
	}
	store_release(&file->requested, FILE_ANSWERED);
	store_release(&file->served, FILE_ANSWERED);
}

static bool is_needed(const struct file_request *request)
{
	return images_uses & SONDE_USES_PROCESSES || request->kind == SONDE_IMAGE_KERNEL ||
	       (request->kind == SONDE_IMAGE_FILE &&
		sonde_run_may_want_file(bpf_run, request->name));
}

static int serve(void *unused __maybe_unused, void *data, size_t size __maybe_unused)
{
	const struct file_request *request = data;

	if (load_relaxed(&must_stop))
		return -1;
	if (!is_needed(request))
		store_release(&request->file->served, FILE_ANSWERED);
	else if (!images_serve(request))
		give_up(request);
	store_release(&n_served, n_served + 1);
	waits_review();
	return 0;
}

int loader_prepare(void)
{
	int fd = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "sonde_requests", 0, 0, RING_SIZE, NULL);

	requests = fd < 0 ? NULL : ring_buffer__new(fd, serve, NULL, NULL);
	if (!requests)
		return source_fail(NULL, "cannot create a ring buffer for BPF: %m");
	bpf_define("file_requests", fd);
	return 0;
}

/* Without a target, each file is asked about as soon as it is met. */
static void *load(void *unused __maybe_unused)
{
	bool has_demand = sonde_run_target(bpf_run) && SONDE_USES_PROCESSES & images_uses;

	while (!load_relaxed(&must_stop)) {
		ring_buffer__poll(requests, has_demand ? DEMAND_PERIOD_MS : -1);
		if (has_demand && !load_relaxed(&must_stop))
			images_ask_for_missed();
	}
	return NULL;
}

int loader_start(void)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, load, NULL);
	if (errno)
		return source_fail(NULL, "cannot start a thread: %m");
	pthread_detach(thread);
	return 0;
}

static bool has_requests(void)
{
	return (s32)(load_relaxed(&file_table->n_requests) - load_acquire(&n_served)) > 0;
}

/* A file that is read for a few seconds is on a mount that has stalled. */
void loader_await(u64 patience_ns)
{
	const u64 start = host_now_ns(), stall_ns = MIN(patience_ns, 5 * SONDE_SECOND);
	const bool was_starting = sonde_run_is_starting(bpf_run);
	u64 now = start, progress = start;

	for (u32 served = load_acquire(&n_served); now - start < patience_ns; now = host_now_ns()) {
		if (served != load_acquire(&n_served))
			progress = now;
		served = load_acquire(&n_served);
		if ((!(has_requests() && now - progress < stall_ns) && !images_are_awaited()) ||
		    was_starting != sonde_run_is_starting(bpf_run))
			return;
		usleep(1000);
	}
}

/* It is not waited for, and ends with the agent at the latest. */
void loader_stop(void)
{
	store_relaxed(&must_stop, true);
}
