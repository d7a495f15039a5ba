// SPDX-License-Identifier: GPL-2.0
#include "rig.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>

#include "runtime/core/host.h"
#include "runtime/core/stacks/user_stack.h"

/* Memory that need not be zeroed is spoilt, this far. */
#define SPOILT_BYTES (4 << 20)
#define READABLE_FROM 4096

struct rig rig;
static void (*when_live)(void);
static u64 random_state;

int rig_reset(void **state)
{
	(void)state;
	rig = (struct rig){
		.script = { .globals = rig.globals, .handlers = rig.handlers },
		.n_cpus = 1,
		.machine_size = U64_MAX,
	};
#define LIMIT(name, value, ...) rig.script.limits[SONDE_##name] = value;
#include "runtime/abi/limits.def"
#undef LIMIT
	/* Tests that do not ask for these must not depend on the load of the machine. */
	rig.script.limits[SONDE_STP_NO_OVERLOAD] = 1;
	rig.script.limits[SONDE_TRYLOCKDELAY] = 1000;
	random_state = 0;
	return 0;
}

u64 rig_random(void)
{
	random_state += GOLDEN_RATIO;
	return scramble(scramble(random_state) ^ random_state);
}

static u32 global_size(const struct sonde_global *global)
{
	if (global->n_keys || global->type == SONDE_LONG)
		return 8;
	if (global->type == SONDE_STRING)
		return ROUND_UP(rig.script.limits[SONDE_MAXSTRINGLEN], 8);
	return sizeof(struct sonde_stat) + 8 * global->shape->n_words;
}

u32 rig_global(struct sonde_global global)
{
	u32 *size = global.sharded ? &rig.script.shard_size : &rig.script.globals_size;

	global.offset = *size;
	*size += global_size(&global);
	rig.globals[rig.script.n_globals] = global;
	return rig.script.n_globals++;
}

u32 rig_probe(enum sonde_source source, struct sonde_handler handler)
{
	rig.handlers[rig.script.n_handlers] = handler;
	rig.sites[rig.n_sites] = (struct sonde_site){ .source = source,
						      .handler = rig.script.n_handlers++,
						      .entry_handler = SONDE_NO_HANDLER };
	return rig.n_sites++;
}

void *rig_address(struct sonde_ctx *c, u32 global)
{
	return (char *)(rig.globals[global].sharded ? c->shard : c->globals) +
	       rig.globals[global].offset;
}

struct sonde_map *rig_map(struct sonde_ctx *c, u32 global)
{
	return *(struct sonde_map **)rig_address(c, global);
}

void rig_expect_error(struct sonde_ctx *c, enum sonde_error error, const char *message)
{
	char *caught = malloc(c->string_size);

	assert_int_equal(c->error, error);
	assert_true(sonde_catch(c, caught));
	if (message)
		assert_string_equal(caught, message);
	free(caught);
}

bool rig_create(void)
{
	rig.started = rig.ended = false;
	rig.n_allocs = rig.n_errors = 0;
	rig.run = sonde_run_create(&rig.script, rig.n_cpus);
	return rig.run != NULL;
}

void rig_destroy(void)
{
	sonde_run_destroy(rig.run);
	assert_int_equal(rig.allocated, 0);
}

int rig_send(const void *message)
{
	return sonde_run_control(rig.run, message, ((const struct sonde_header *)message)->size);
}

struct sonde_sites_message *rig_sites_message(void)
{
	static const char strings[8] = "\0point";
	u32 rows = rig.n_sites * sizeof(struct sonde_site);
	u32 size = sizeof(struct sonde_sites_message) + rows + sizeof(strings);
	struct sonde_sites_message *message = malloc(size);

	*message = (struct sonde_sites_message){
		.header = { .size = size, .type = SONDE_MESSAGE_SITES },
		.n_sites = rig.n_sites,
		.strings_size = sizeof(strings),
	};
	memcpy(message->sites, rig.sites, rows);
	memcpy(message->sites + rig.n_sites, strings, sizeof(strings));
	return message;
}

int rig_send_sites(void)
{
	struct sonde_sites_message *message = rig_sites_message();
	int result = rig_send(message);

	free(message);
	return result;
}

void rig_send_stop(void)
{
	const struct sonde_header stop = { .size = sizeof(stop), .type = SONDE_MESSAGE_STOP };

	assert_int_equal(rig_send(&stop), 0);
}

int rig_send_run(void (*live)(void))
{
	const struct sonde_run_message message = {
		.header = { .size = sizeof(message), .type = SONDE_MESSAGE_RUN },
		.target = 42,
		.ring_size = rig.ring_size,
		.seed = rig_random(),
	};
	int result;

	when_live = live;
	result = rig_send(&message);
	while (rig_read())
		;
	return result;
}

void rig_run(void (*live)(void))
{
	assert_true(rig_create());
	assert_int_equal(rig_send_sites(), 0);
	assert_int_equal(rig_send_run(live), 0);
	assert_true(rig.ended);
	assert_false(sonde_run_readable(rig.run));
	rig_destroy();
}

void rig_run_begin(void (*handler)(struct sonde_ctx *c))
{
	rig_probe(SONDE_SOURCE_BEGIN, (struct sonde_handler){ .run = handler });
	rig_run(NULL);
}

void rig_hit(u32 cpu, u32 site)
{
	u32 count;
	const struct sonde_hit hit = { .site = sonde_run_sites(rig.run, &count) + site };

	sonde_hit(sonde_run_cpu(rig.run, cpu), &hit);
}

void rig_maintain(void)
{
	while (sonde_run_needs_maintenance(rig.run) &&
	       (sonde_run_top_up(rig.run) || sonde_cpu_tidy(sonde_run_cpu(rig.run, 0))))
		;
}

static void note_error(const struct sonde_problem_record *record)
{
	struct rig_error *error = &rig.errors[MIN(rig.n_errors, RIG_MAX - 1)];

	*error = (struct rig_error){ record->error, record->place, record->site, record->global,
				     "" };
	snprintf(error->message, sizeof(error->message), "%s", record->message);
	rig.n_errors++;
}

static void note_record(const struct sonde_header *record)
{
	const struct sonde_ended_record *ended = (const void *)record;

	assert_false(rig.ended);
	switch (record->type) {
	case SONDE_RECORD_STARTED:
		assert_false(rig.started);
		rig.started = true;
		break;
	case SONDE_RECORD_PRINT:
		rig.on_print((const void *)record);
		break;
	case SONDE_RECORD_WARNING:
		rig.n_warnings++;
		break;
	case SONDE_RECORD_ERROR:
		note_error((const void *)record);
		break;
	default:
		assert_int_equal(record->type, SONDE_RECORD_ENDED);
		assert_int_equal(record->size, sizeof(*ended) + sizeof(rig.losses));
		rig.error_count = ended->errors;
		memcpy(rig.losses, ended->losses, sizeof(rig.losses));
		rig.ended = true;
	}
}

u32 rig_read(void)
{
	static u64 buffer[SONDE_MAX_RECORD / 8];
	u32 size = sonde_run_read(rig.run, buffer, sizeof(buffer));

	for (u32 offset = 0; offset < size;) {
		const struct sonde_header *record = (const void *)&buffer[offset / 8];

		assert_in_range(record->size, sizeof(*record), size - offset);
		assert_int_equal(record->size % 8, 0);
		note_record(record);
		offset += record->size;
	}
	return size;
}

static void (*thread_body)(u32 cpu);
static u32 running_threads;

static void *run_thread(void *cpu)
{
	thread_body((uintptr_t)cpu);
	__atomic_fetch_sub(&running_threads, 1, __ATOMIC_RELEASE);
	return NULL;
}

void rig_on_other_cpus(void (*body)(u32 cpu), void (*meanwhile)(void))
{
	pthread_t threads[RIG_MAX] = {};

	thread_body = body;
	running_threads = rig.n_cpus - 1;
	for (uintptr_t cpu = 1; cpu < rig.n_cpus; cpu++)
		assert_int_equal(pthread_create(&threads[cpu], NULL, run_thread, (void *)cpu), 0);
	while (load_acquire(&running_threads))
		meanwhile();
	for (u32 cpu = 1; cpu < rig.n_cpus; cpu++)
		pthread_join(threads[cpu], NULL);
}

void *host_alloc(u64 size, bool zeroed)
{
	void *memory;

	if (++rig.n_allocs == rig.failed_alloc || posix_memalign(&memory, CACHE_LINE, size))
		return NULL;
	rig.allocated += size;
	return zeroed ? memset(memory, 0, size) : memset(memory, 0xa5, MIN(size, SPOILT_BYTES));
}

void host_free(void *memory, u64 size)
{
	rig.allocated -= size;
	free(memory);
}

bool host_allocates_in_hits(void)
{
	return false;
}

u64 host_spare_memory(void)
{
	return rig.machine_size - MIN(rig.machine_size, rig.allocated);
}

bool host_cpu_is_online(u32 cpu)
{
	return cpu < rig.n_cpus - rig.n_offline;
}

bool host_arm(struct sonde_run *run)
{
	if (rig.cannot_arm)
		sonde_run_report(run, SONDE_ERROR_ARMING, NULL, "cannot arm");
	return !rig.cannot_arm;
}

void host_start(struct sonde_run *run)
{
	(void)run;
}

void host_disarm(struct sonde_run *run)
{
	(void)run;
}

/* The one thread is the run's, its reader, and the source of its hits. */
void host_hit(const struct sonde_site *site, void *data)
{
	(void)site;
	(void)data;
	fail_msg("the rig has no input sites");
}

bool host_wait(void)
{
	void (*live)(void) = when_live;

	rig_read();
	if (rig.started) {
		when_live = NULL;
		if (live)
			live();
		rig_send_stop();
	}
	return true;
}

void host_wake_reader(void)
{
}

unsigned long host_stack_end(void)
{
	return 0;
}

u64 host_now_ns(void)
{
	struct timespec now;
	u64 ns = rig.fake_ns;

	__atomic_fetch_add(&rig.clock_reads, 1, __ATOMIC_RELAXED);
	if (rig.on_clock)
		rig.on_clock();
	if (ns)
		return ns;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void host_relax(void)
{
	if (!rig.fake_ns)
		sched_yield();
}

const char *host_fault_cause(u64 address, bool user)
{
	(void)address;
	(void)user;
	return "not mapped";
}

bool host_read(void *to, u64 from, u32 size, bool user)
{
	(void)user;
	if (from >= READABLE_FROM)
		memcpy(to, (const void *)from, size);
	return from >= READABLE_FROM;
}

bool host_read_present(void *to, u64 from, u32 size)
{
	return host_read(to, from, size, true);
}

u64 host_time_run_on(u64 thread_state)
{
	(void)thread_state;
	return 0;
}

s64 sonde_p_tid(struct sonde_ctx *c)
{
	(void)c;
	return 1;
}
