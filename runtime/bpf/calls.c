// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the library's entries on the agent's behalf, by BPF_PROG_TEST_RUN. The agent itself never
 * holds a lock that a hit could want, since it can be preempted for any length of time.
 */
#include <bpf/bpf.h>
#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "runtime/bpf/processors.h"
#include "runtime/bpf/sources/source.h"

#define HERE (-1)
#define RETRY_US 20
/* A handler that so often finds the other processor in a hit is tried on this one too. */
#define TRIES_ELSEWHERE 64

static struct table services; /* from an entry's name to its program */
static int own_program, live_program;
static struct sonde_site_text *text_copy;
static u32 text_room;

static int load_call(const char *function, enum entry_kind kind, const bool *handlers,
		     bool may_sleep, struct failure *why)
{
	const struct program_request request = {
		{ kind, function, .handlers = handlers },
		.type = may_sleep ? BPF_PROG_TYPE_SYSCALL : BPF_PROG_TYPE_RAW_TRACEPOINT,
		.flags = may_sleep ? BPF_F_SLEEPABLE : 0,
	};

	return program_load(&request, why);
}

int call_load(const char *function, const bool *handlers, struct failure *why)
{
	return load_call(function, ENTRY_CALL, handlers, false, why);
}

static int run_program(int program, struct context *context, u64 key, int processor)
{
	u64 arguments[] = { (u64)context, key };
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = arguments,
		    .ctx_size_in = sizeof(arguments),
		    .flags = processor == HERE ? 0 : BPF_F_TEST_RUN_ON_CPU,
		    .cpu = processor == HERE ? 0 : processor);
	int error;

	while ((error = bpf_prog_test_run_opts(program, &options)) == -ENOMEM)
		usleep(1000);
	return error;
}

static int call(const char *function, bool may_sleep, u64 key, u64 words[CALL_WORDS],
		struct failure *why)
{
	BPF_LOCKED;
	struct context *context = context_of_timers();
	int program = (int)(intptr_t)table_get(&services, function);

	program = program ?: load_call(function, ENTRY_CALL, NULL, may_sleep, why);
	if (program < 0)
		return -1;
	table_set(&bpf_arena, &services, arena_strdup(&bpf_arena, function),
		  (void *)(intptr_t)program);
	memcpy(context->words, words, CALL_WORDS * sizeof(*words));
	if (run_program(program, context, key, HERE))
		return fail_errno(why, "cannot run a BPF program");
	memcpy(words, context->words, CALL_WORDS * sizeof(*words));
	return 0;
}

int bpf_call(const char *function, u64 key, u64 words[CALL_WORDS], struct failure *why)
{
	return call(function, false, key, words, why);
}

int bpf_call_sleeping(const char *function, u64 key, u64 words[CALL_WORDS], struct failure *why)
{
	return call(function, true, key, words, why);
}

int calls_prepare(struct failure *why)
{
	bool *own = handlers_create(), *live = handlers_create();
	bool has_own = false, has_live = false;

	for (const struct sonde_site *site = bpf_run->sites;
	     site < bpf_run->sites + bpf_run->n_sites; site++) {
		if (site_is(site, ALONE))
			handlers_add_site(own, site);
		else if (site_is(site, TIMED) || site_is(site, GIVEN_TEXT))
			handlers_add_site(live, site);
		has_own |= site_is(site, ALONE);
		has_live |= site_is(site, TIMED) || site_is(site, GIVEN_TEXT);
	}
	if (has_own)
		own_program = load_call("run_own_site", ENTRY_SLICED_CALL, own, false, why);
	if (has_live && own_program >= 0)
		live_program = call_load("run_live_site", live, why);
	return own_program < 0 || live_program < 0 ? -1 : 0;
}

/* In place of core's, which runs in the kernel. */
void sonde_hit_own(struct sonde_run *run, const struct sonde_site *site)
{
	struct context *context = own_cpu(run)->host;

	if (own_program <= 0)
		return;
	do {
		context->wants_agent = false;
		if (run_program(own_program, context, (u64)site, HERE))
			return;
		if (sonde_run_readable(run))
			host_wake_reader();
		if (context->wants_agent)
			host_wait();
	} while (context->frame);
}

/* There it runs in an interrupt, so that no hit can come on top of it and find its locks taken. */
static int other_processor(void)
{
	static struct processors online;
	static cpu_set_t allowed;
	int here = sched_getcpu(), other = HERE;

	if (!online.n) {
		online = online_processors(&bpf_arena);
		sched_getaffinity(0, sizeof(allowed), &allowed);
	}
	vec_each(processor, &online) {
		if (processor != here && CPU_ISSET(processor, &allowed))
			return processor;
		if (processor != here && other == HERE)
			other = processor;
	}
	return other;
}

/* Returns whether the handler has given way, and is to be tried again. */
static bool try_live(int program, u64 key, void *data, u32 tries)
{
	BPF_LOCKED;
	struct context *context = context_of_timers();
	int processor = tries % TRIES_ELSEWHERE ? other_processor() : HERE;

	if (!sonde_run_is_live(bpf_run))
		return false;
	context->words[0] = (u64)data;
	context->must_retry = false;
	/* The other one may have gone offline. */
	if (run_program(program, context, key, processor) &&
	    run_program(program, context, key, HERE))
		return false;
	if (context->frame)
		source_fail(NULL, "a handler does not come to an end");
	if (context->must_retry)
		usleep(RETRY_US);
	return context->must_retry;
}

void call_live(int program, u64 key, void *data)
{
	for (u32 tries = 1; try_live(program, key, data, tries); tries++)
		;
}

void call_live_site(const struct sonde_site *site)
{
	struct failure why;

	/* Without such sites, most runs never need it. */
	live_program = live_program ?: call_load("run_live_site", NULL, &why);
	if (live_program < 0)
		source_fail_with(NULL, &why);
	else
		call_live(live_program, (u64)site, NULL);
}

int texts_reserve(u32 size)
{
	size = MAX(size, (u32)run_limit(bpf_run, SONDE_MAXSTRINGLEN));
	if (size <= text_room)
		return 0;
	text_room = size;
	text_copy = heap_alloc(sizeof(*text_copy) + size);
	return text_copy ? 0 : source_fail(NULL, "not enough memory to arm the probes");
}

/* For sites with a text. Each try gets a fresh copy of that, in the heap. */
void host_hit(const struct sonde_site *site, void *data)
{
	BPF_LOCKED;
	struct sonde_site_text *text = data;
	u32 tries = 0;

	if (texts_reserve(text->size))
		return;
	do {
		*text_copy = *text;
		text_copy->data = memcpy(text_copy + 1, text->data, text->length + 1);
	} while (try_live(live_program, (u64)site, text_copy, ++tries));
	text->length = MIN(text_copy->length, text->size - 1);
	text->cut = text_copy->cut;
	memcpy(text->data, text_copy + 1, text->length);
	text->data[text->length] = '\0';
	if (sonde_run_readable(bpf_run))
		host_wake_reader();
}
