// SPDX-License-Identifier: GPL-2.0
/* Sites on the threads that are off the CPU. The run's thread makes the rounds. */
#include "runtime/bpf/common/waiting.h"

#include <unistd.h>

#include "runtime/bpf/sources/source.h"

/* After so many visits, the reader gets up to so many milliseconds to take what they have sent. */
#define VISITS_AT_ONCE 64
#define READER_PATIENCE_MS 100

struct visitor {
	const struct sonde_site *site;
	u64 due;
};

static VEC(struct visitor) visitors;
static struct round *the_round;
static int program;
static bool has_started, must_finish;

static int prepare_visitors(struct site_list sites)
{
	the_round = heap_alloc(sizeof(*the_round));
	if (!the_round)
		return source_fail(NULL, "not enough memory to arm the probes");
	vec_each(site, &sites)
		vec_push(&bpf_arena, &visitors, (struct visitor){ .site = site });
	bpf_define("gives_tasks", 1);
	bpf_define("round", (s64)the_round);
	return 0;
}

static int arm_visitors(void)
{
	bool *handlers = handlers_create();
	struct failure why;

	vec_each(visitor, &visitors)
		handlers_add_site(handlers, visitor.site);
	program = call_load("visit_next_waiting", handlers, &why);
	return program < 0 ? source_fail_with(NULL, &why) : 0;
}

static void await_reader(void)
{
	for (u32 i = 0; i < READER_PATIENCE_MS && sonde_run_readable(bpf_run); i++) {
		host_wake_reader();
		usleep(1000);
	}
}

static void make_round(struct visitor *visitor)
{
	const u64 period = visitor->site->param[0];

	*the_round = (struct round){ .next_id = 1 };
	while (the_round->next_id < MAX_TASK_ID && sonde_run_is_live(bpf_run)) {
		call_live(program, (u64)visitor->site, NULL);
		if (the_round->n_visits < VISITS_AT_ONCE)
			continue;
		the_round->n_visits = 0;
		await_reader();
	}
	visitor->due = period ? host_now_ns() + MIN(period, U64_MAX / 2) : U64_MAX;
}

static void start_visitors(void)
{
	vec_each_ref(visitor, &visitors)
		make_round(visitor);
	store_release(&has_started, true);
}

static u64 make_due_rounds(void)
{
	const bool is_last = load_acquire(&must_finish);
	u64 due = U64_MAX;

	vec_each_ref(visitor, &visitors) {
		if (is_last || visitor->due <= host_now_ns())
			make_round(visitor);
		due = MIN(due, visitor->due);
	}
	if (is_last)
		run_stop(bpf_run);
	return is_last ? 0 : due;
}

bool waiting_finish(void)
{
	if (!load_acquire(&has_started))
		return false;
	store_release(&must_finish, true);
	bpf_wake_run();
	return true;
}

const struct event_source waiting_source = {
	.id = SONDE_SOURCE_WAITING,
	.prepare = prepare_visitors,
	.arm = arm_visitors,
	.start = start_visitors,
	.poll = make_due_rounds,
};
