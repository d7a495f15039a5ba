// SPDX-License-Identifier: GPL-2.0
/* Takes the script and the console's messages, sets the run up, and hands its records on. */
#include <bpf/libbpf.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/elf/buffer.h"
#include "lib/file.h"
#include "machine/linux/loadable.h"
#include "runtime/bpf/bpf.h"
#include "runtime/bpf/sources/source.h"
#include "runtime/core/globals/globals.h"

#define MANY_FILES 32768

/* Handlers wake nobody, so the run's thread looks for their records so often. */
#define POLL_NS 4000000
/* Arrays get at least this if they can use it, and what rounding the heap up leaves over. */
#define LEAST_POOL (12 * MIB)
/* With all the shorter sizes, core then counts some 300 bytes for each string. */
#define USUAL_STRING 96
#define USUAL_HEAP (128 * MIB)
/* For what sources allocate without saying so beforehand. */
#define SMALL_ALLOCATIONS (512 * KIB)

extern const char bpf_library[], bpf_library_end[];

struct linkage bpf_linkage = { .find_constant = find_constant, .read_fixed = heap_read_fixed };
struct sonde_run *bpf_run;
struct arena bpf_arena;
u64 bpf_kept_from_pool;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
/* The run that is set up only to be measured. It checks the messages, which are kept. */
static struct sonde_run *trial;
static VEC(const struct sonde_header *) messages;
static int readable_fd, wakeup_fd;
/* Guards the rest, and the setting of bpf_run. */
static pthread_mutex_t relay_lock = PTHREAD_MUTEX_INITIALIZER;
static struct strbuf notices;
static bool must_stop, is_abandoned;

int bpf_lock(void)
{
	return pthread_mutex_lock(&lock);
}

void bpf_unlock(const int *unused __maybe_unused)
{
	int error = errno;

	pthread_mutex_unlock(&lock);
	errno = error;
}

u64 host_now_ns(void)
{
	return monotonic_ns();
}

void host_relax(void)
{
}

void host_wake_reader(void)
{
	eventfd_write(readable_fd, 1);
}

void bpf_wake_run(void)
{
	eventfd_write(wakeup_fd, 1);
}

bool host_wait(void)
{
	u64 now, due = host_now_ns() + POLL_NS;
	struct pollfd wakeup = { wakeup_fd, .events = POLLIN };
	bool was_live = sonde_run_is_live(bpf_run);

	if (was_live) {
		u64 wanted = sources_poll();

		due = MIN(due, wanted);
	}
	if (sonde_run_readable(bpf_run))
		host_wake_reader();
	now = host_now_ns();
	if (due > now && was_live == sonde_run_is_live(bpf_run) &&
	    ppoll(&wakeup, 1, &(struct timespec){ .tv_nsec = (long)(due - now) }, NULL) > 0)
		eventfd_read(wakeup_fd, &(eventfd_t){ 0 });
	return true;
}

static int read_modules(const void *image, size_t size, struct failure *why)
{
	struct strbuf file = { arena_memdup(&bpf_arena, image, size), .len = size };
	const Elf64_Shdr *code = is_whole_elf64(strbuf_bytes(&file)) ?
					 elf_buffer_section(&file, SONDE_BPF_SECTION) :
					 NULL;

	if (code &&
	    wasm_read(&bpf_arena, (struct bytes){ bpf_library, bpf_library_end - bpf_library },
		      &bpf_linkage.library) &&
	    wasm_read(&bpf_arena, (struct bytes){ elf_buffer_contents(&file, code), code->sh_size },
		      &bpf_linkage.script))
		return 0;
	failure_set(why, "the script's code is damaged");
	return remedy(why, "build it again from its script, with -p4");
}

/* Each attachment takes a descriptor. The target has been forked with its own limit. */
static void make_room_for_files(void)
{
	allow_many_files();
	/* To grow the table later takes a grace period, which a loader that is held would block. */
	close(fcntl(STDERR_FILENO, F_DUPFD, MIN(getdtablesize(), MANY_FILES) - 1));
}

int sonde_bpf_load(const void *image, size_t size, struct failure *why)
{
	libbpf_set_print(NULL);
	make_room_for_files();
	if (bpf_loadable(why) || read_modules(image, size, why) || heap_reserve(why))
		return -1;
	trial = sonde_run_create(THE_SCRIPT, contexts_count());
	readable_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	wakeup_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (!trial || readable_fd < 0 || wakeup_fd < 0)
		return fail(why, "there is not enough memory to load the script");
	return readable_fd;
}

void bpf_notify(const struct sonde_header *record)
{
	pthread_mutex_lock(&relay_lock);
	strbuf_add(&notices, record, record->size);
	pthread_mutex_unlock(&relay_lock);
	host_wake_reader();
}

/* Where there is no run to say so. */
static void end_in_failure(const struct failure *why)
{
	autofree char *text = failure_as_message(why);
	u32 size = ROUND_UP(sizeof(struct sonde_problem_record) + strlen(text) + 1, 8);
	autofree struct sonde_problem_record *problem = xzalloc(size);
	const struct sonde_ended_record ended = { { sizeof(ended), SONDE_RECORD_ENDED, 0 }, 1 };

	*problem = (struct sonde_problem_record){ { size, SONDE_RECORD_ERROR, 0 },
						  SONDE_ERROR_ARMING,
						  .site = SONDE_NO_SITE };
	memcpy(problem->message, text, strlen(text));
	bpf_notify(&problem->header);
	bpf_notify(&ended.header);
}

static void pass_requests_on(void)
{
	if (bpf_run && is_abandoned)
		sonde_run_abandon(bpf_run);
	else if (bpf_run && must_stop)
		run_stop(bpf_run);
	bpf_wake_run();
}

static u64 power_of_two(u64 size)
{
	return 1ULL << bit_length(size - 1);
}

/* Shards are not counted, since they are added up once memory is short. */
static u64 choose_heap_size(void)
{
	u64 fixed = heap_counted(), most = trial->reserve.most + trial->reserve.most / 8;
	u64 least = power_of_two(fixed + MIN(most, LEAST_POOL)), usual = fixed;

	if (THE_SCRIPT->flags & SONDE_ASKS_FOR_MEMORY)
		return power_of_two(fixed + most);
	for (u32 i = 0; THE_SCRIPT->flags & SONDE_MANY_KEYS && i < THE_SCRIPT->n_globals; i++)
		usual += sonde_global_need(&THE_SCRIPT->globals[i], 0, USUAL_STRING);
	usual = MIN(power_of_two(usual), USUAL_HEAP);
	while (usual > least && usual > available_memory() / 2)
		usual /= 2;
	return MAX(least, usual);
}

/* Returns the bytes that it will take besides core's and the pool's, or 0. */
static u64 create_heap(const struct sonde_run_message *settings, struct failure *why)
{
	u64 others;

	contexts_describe(trial);
	trial->settings = *settings;
	others = contexts_need() + SMALL_ALLOCATIONS + sources_need(trial);
	if (!sonde_run_prepare(trial) || !heap_alloc(others)) {
		failure_set(why, "there is not enough room in the 512 MiB that BPF allows");
		failure_set_remedy(why, "lower -s or -DMAXSTRINGLEN, or use the kernel runtime");
		return 0;
	}
	return heap_create(choose_heap_size(), why) ? 0 : others;
}

static int run(const struct sonde_header *message)
{
	struct sonde_run *created;
	struct failure why;

	bpf_kept_from_pool = create_heap((const void *)message, &why);
	trial = NULL;
	if (!bpf_kept_from_pool) {
		end_in_failure(&why);
		return 0;
	}
	created = sonde_run_create(THE_SCRIPT, contexts_count());
	vec_each(earlier, &messages)
		sonde_run_control(created, earlier, earlier->size);
	contexts_describe(created);
	pthread_mutex_lock(&relay_lock);
	bpf_run = created;
	pass_requests_on();
	pthread_mutex_unlock(&relay_lock);
	prctl(PR_SET_TIMERSLACK, 1UL);
	return sonde_run_control(created, message, message->size);
}

static int obey(const struct sonde_header *message)
{
	int error;

	switch (message->type) {
	case SONDE_MESSAGE_RUN:
		return trial && trial->sites ? run(message) : SONDE_INVALID;
	case SONDE_MESSAGE_STOP:
		if (load_acquire(&bpf_run))
			sources_obey(message);
		if (waiting_finish())
			return 0;
		pthread_mutex_lock(&relay_lock);
		must_stop = true;
		pass_requests_on();
		pthread_mutex_unlock(&relay_lock);
		return 0;
	case SONDE_MESSAGE_SITES:
	case SONDE_MESSAGE_GLOBAL:
	case SONDE_MESSAGE_OTHER_TARGET:
		vec_push(&bpf_arena, &messages, arena_memdup(&bpf_arena, message, message->size));
		return trial ? sonde_run_control(trial, message, message->size) : SONDE_INVALID;
	default:
		if (!load_acquire(&bpf_run))
			return SONDE_INVALID;
		error = message->type == SONDE_MESSAGE_INPUT ?
				sonde_run_control(bpf_run, message, message->size) :
				sources_obey(message);
		bpf_wake_run();
		return error;
	}
}

int sonde_bpf_control(const struct sonde_header *message)
{
	errno = -obey(message);
	return errno ? -1 : 0;
}

static size_t take_notices(char *buffer, size_t room)
{
	size_t used = 0;

	while (used < notices.len) {
		const struct sonde_header *record = (const void *)(notices.data + used);

		if (record->size > room - used)
			break;
		used += record->size;
	}
	if (used) {
		memcpy(buffer, notices.data, used);
		strbuf_consume(&notices, used);
	}
	return used;
}

ssize_t sonde_bpf_read(void *buffer, size_t size)
{
	size_t used;

	eventfd_read(readable_fd, &(eventfd_t){ 0 });
	pthread_mutex_lock(&relay_lock);
	used = take_notices(buffer, size);
	if (!used && bpf_run)
		used = sonde_run_read(bpf_run, buffer, size);
	if (notices.len || (bpf_run && sonde_run_readable(bpf_run)))
		host_wake_reader();
	if (used && bpf_run && !sonde_run_is_live(bpf_run))
		bpf_wake_run();
	pthread_mutex_unlock(&relay_lock);
	return (ssize_t)used;
}

void sonde_bpf_abandon(void)
{
	pthread_mutex_lock(&relay_lock);
	is_abandoned = true;
	pass_requests_on();
	pthread_mutex_unlock(&relay_lock);
}

/* Nothing is pinned, so all goes with the agent's descriptors. */
int sonde_bpf_unload(struct failure *why __maybe_unused)
{
	closers_finish();
	return 0;
}
