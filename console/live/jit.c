// SPDX-License-Identifier: GPL-2.0
#include "console/live/jit.h"

#include <stdio.h>
#include <unistd.h>

#include "console/stop.h"
#include "lib/jit/launch.h"
#include "lib/log.h"
#include "lib/proc.h"

#define MS 1000000ULL
/* In its youth, a process may not have created its files yet. */
#define YOUTH (1000 * MS)
/* With a compiler that holds back what it writes. */
#define PATIENCE (2000 * MS)
/* The last stacks of a process come after its end. */
#define AFTERLIFE (60000 * MS)
#define FINISH_PAUSE_US 5000
#define MAX_ANCESTORS 64
#define LEAST_GAP 20 /* stacks, and one in so many */

void jit_deinit(struct jit *jit)
{
	vec_each(process, &jit->active)
		jit_process_deinit(process);
	arena_deinit(&jit->arena);
}

/* The files of a guest are out of reach. */
static bool is_on(const struct jit *jit)
{
	return jit->began_at && !jit->options->machine->ops->is_disposable;
}

static struct jit_process *process_at(struct jit *jit, u32 pid, u64 ns)
{
	char key[sizeof("4294967295")];
	struct jit_process *process, *earlier;

	snprintf(key, sizeof(key), "%u", pid);
	process = earlier = table_get(&jit->processes, key);
	while (process && process->earlier && ns <= process->earlier->news.after_ns)
		process = process->earlier;
	if (process && (jit->is_over || !process->news.has_ended || ns <= process->news.after_ns))
		return process;
	process = arena_new(&jit->arena, struct jit_process);
	process->pid = pid;
	process->earlier = earlier;
	process->first_at = monotonic_ns();
	process->may_ask = !jit->options->sees_all_processes;
	table_set(&jit->arena, &jit->processes, arena_strdup(&jit->arena, key), process);
	return process;
}

static void activate(struct jit *jit, struct jit_process *process)
{
	if (!process->is_active)
		vec_push(&jit->arena, &jit->active, process);
	process->is_active = true;
}

void jit_watch(struct jit *jit, u32 pid)
{
	struct jit_process *process;

	if (!is_on(jit) || !jit->options->walks_user_stacks)
		return;
	process = process_at(jit, pid, NEVER);
	if (!process->is_watched)
		vec_push(&jit->arena, &jit->watched, process);
	process->is_watched = process->may_ask = true;
	process->first_at = monotonic_ns();
	process->covered_at = 0;
	activate(jit, process);
}

void jit_start(struct jit *jit)
{
	const struct run_options *options = jit->options;

	jit->began_at = monotonic_ns();
	if (options->pid)
		jit_watch(jit, options->pid);
	vec_each(pid, &options->other_pids)
		jit_watch(jit, pid);
	if (options->jit_kinds & JIT_NODE && !log_hide_warnings)
		log_progress("node gets " NODE_FLAGS ", so that its code has names");
	if (options->jit_kinds & JIT_JVM && !log_hide_warnings)
		log_progress("Java gets " JVM_FLAGS ", so that its code has names and callers; "
			     "and " JVM_TOLERANCE ", so that any version starts");
}

static const struct sonde_frame_row *first_unplaced(const struct sonde_stack_record *record)
{
	const struct sonde_frame_row *row;

	for (size_t at = sizeof(*record); at + sizeof(*row) <= record->header.size && record->user;
	     at += sizeof(*row) + ROUND_UP((size_t)row->names_size, 8)) {
		row = (const void *)record + at;
		if (frame_row_is_unplaced(row))
			return row;
	}
	return NULL;
}

/* With --target-namespaces, ids are not those of our /proc. */
static struct jit_process *process_of(struct jit *jit, const struct sonde_frame_row *row)
{
	return row->pid && !jit->options->namespaces ? process_at(jit, row->pid, row->ns) : NULL;
}

void jit_expect(struct jit *jit, const struct sonde_stack_record *record, u64 came_at)
{
	const struct sonde_frame_row *row = is_on(jit) ? first_unplaced(record) : NULL;
	struct jit_process *process = row ? process_of(jit, row) : NULL;

	if (process) {
		process->wanted_at = came_at;
		activate(jit, process);
	} else if (row) {
		vec_each(watched, &jit->watched)
			watched->wanted_at = came_at;
	}
}

static bool is_covered(const struct jit_process *process, u64 came_at)
{
	return process->news.has_ended || process->covered_at >= came_at;
}

/* Any stack may end in a stray address, which is no reason to wait. */
static bool may_have_names(const struct jit_process *process, u64 came_at)
{
	return process->has_files || jit_process_is_asked(process) || !process->covered_at ||
	       (process->is_watched && came_at < process->first_at + YOUTH);
}

static u64 address_in(const struct sonde_frame_row *row)
{
	return row->address - (row->kind != SONDE_FRAME_EXACT);
}

static bool awaits_name(struct jit *jit, struct jit_process *process,
			const struct sonde_frame_row *row, u64 came_at)
{
	const bool may_write_later =
		jit->is_patient && process->is_watched && !process->news.is_node;
	const u64 now = monotonic_ns();

	if (process->news.has_ended || jit_process_is_asked(process) ||
	    !(process->has_files || may_write_later) ||
	    (!jit->is_patient && now > came_at + PATIENCE) ||
	    jit_process_find(process, address_in(row), (struct period){ row->ns, row->ns }).code)
		return false;
	process->wanted_at = now;
	activate(jit, process);
	return true;
}

bool jit_can_name(struct jit *jit, const struct sonde_stack_record *record, u64 came_at)
{
	const struct sonde_frame_row *row =
		is_on(jit) && !jit->is_over ? first_unplaced(record) : NULL;
	struct jit_process *process = row ? process_of(jit, row) : NULL;
	const bool runs_there = row == (const void *)(record + 1);

	if (process && !is_covered(process, came_at))
		return !runs_there && !may_have_names(process, came_at);
	if (process)
		return !runs_there || !awaits_name(jit, process, row, came_at);
	vec_each(watched, &jit->watched)
		if (row && !is_covered(watched, came_at) && may_have_names(watched, came_at))
			return false;
	return true;
}

static bool is_target(const struct run_options *options, long pid)
{
	vec_each(other, &options->other_pids)
		if (other == pid)
			return true;
	return pid == options->pid;
}

static bool descends_from_target(const struct run_options *options, long pid)
{
	for (int i = 0; options->pid && pid > 0 && i < MAX_ANCESTORS; i++) {
		if (is_target(options, pid))
			return true;
		pid = task_status((pid_t)pid, "PPid", 0);
	}
	return false;
}

/* A JVM is disturbed only if the user has pointed at it. */
static void read_process(struct jit *jit, struct jit_process *process)
{
	const bool was_jvm = process->news.is_jvm;

	jit_process_read(process, jit->began_at);
	if (process->news.is_jvm && !was_jvm && !process->may_ask &&
	    descends_from_target(jit->options, process->pid)) {
		process->may_ask = true;
		process->covered_at = 0;
	}
}

static void advise(struct jit *jit, const struct jit_process *process)
{
	if (!process->n_unnamed || process->has_files || process->has_complained)
		return;
	if (process->news.is_node && !jit->has_advised_on_node) {
		log_warning(
			"the JavaScript of process %u has no names; start node with " NODE_FLAGS,
			process->pid);
		jit->has_advised_on_node = true;
	}
	if (process->news.is_jvm && !process->may_ask && !jit->has_advised_on_jvm) {
		log_warning("the Java of process %u has no names; -x %u would ask its JVM for them",
			    process->pid, process->pid);
		jit->has_advised_on_jvm = true;
	}
}

/* A compiler's stubs often have no names, so a few are not worth a word. */
static void explain_gaps(const struct jit_process *process)
{
	if (!process->has_files || process->has_complained ||
	    process->n_running_unnamed < MAX(LEAST_GAP, process->n_running / LEAST_GAP))
		return;
	log_warning("%llu of %llu stacks in the generated code of process %u are [unknown]: %s",
		    process->n_running_unnamed, process->n_running, process->pid,
		    process->news.is_jvm ?
			    "its JVM ended, or freed that code, before it was next asked" :
			    "it has not described that code");
}

void jit_advise(struct jit *jit)
{
	vec_each(process, &jit->active) {
		advise(jit, process);
		explain_gaps(process);
	}
}

/* Stacks that were kept as strings may need the names of a target until the very end. */
static bool stays_active(const struct jit_process *process, u64 named_at)
{
	if (jit_process_due_at(process) != NEVER)
		return true;
	if (!process->has_files && !process->news.is_node && !process->news.is_jvm)
		return false;
	return process->is_watched ||
	       MAX(process->read_at, process->wanted_at) + AFTERLIFE > named_at;
}

void jit_poll(struct jit *jit, u64 named_at)
{
	const u64 now = monotonic_ns();
	u32 kept = 0;

	vec_each(process, &jit->active) {
		if (jit_process_due_at(process) <= now)
			read_process(jit, process);
		if (process->covered_at > process->first_at + YOUTH)
			advise(jit, process);
		process->is_active = stays_active(process, named_at);
		if (process->is_active)
			jit->active.v[kept++] = process;
		else
			jit_process_deinit(process);
	}
	jit->active.n = kept;
}

void jit_hurry(struct jit *jit)
{
	vec_each(process, &jit->active)
		process->cost = 0;
}

u64 jit_due_at(const struct jit *jit)
{
	u64 due_at = NEVER;

	vec_each(process, &jit->active)
		due_at = MIN(due_at, jit_process_due_at(process));
	return due_at;
}

void jit_finish(struct jit *jit)
{
	vec_each(process, &jit->active) {
		while (!process->news.has_ended && !stop_gave_up() &&
		       (process->news.is_asking || process->wanted_at > process->covered_at)) {
			read_process(jit, process);
			if (process->news.is_asking)
				usleep(FINISH_PAUSE_US);
		}
		jit_process_close(process);
	}
	jit->is_over = true;
}

static void find_in(struct jit *jit, struct jit_process *process, struct period when,
		    struct jit_place *place)
{
	const struct code_found found = jit_process_find(process, place->address, when);
	const struct generated_code *other = place->found.code;

	process->n_unnamed += !found.code;
	process->n_running += place->is_running;
	process->n_running_unnamed += place->is_running && !found.code;
	if (!found.code)
		return;
	place->found.code = found.code;
	place->found.is_ambiguous |=
		found.is_ambiguous || (other && !streq(other->name, found.code->name));
	place->ends_stack =
		process->news.lacks_frame_pointers && !streq(found.code->name, "Interpreter");
	if (place->ends_stack && !jit->has_advised_on_frames)
		log_warning("the compiled Java of process %u has no callers; start it with "
			    "-XX:+PreserveFramePointer",
			    process->pid);
	jit->has_advised_on_frames |= place->ends_stack;
}

/* A stack that was kept as a string is of some target, and of some time in the run. */
struct jit_place jit_find(struct jit *jit, const struct sonde_frame_row *row)
{
	struct jit_process *process = is_on(jit) ? process_of(jit, row) : NULL;
	struct jit_place place = { .address = address_in(row),
				   .is_running = row->kind == SONDE_FRAME_EXACT && row->pid };

	if (process) {
		find_in(jit, process, (struct period){ row->ns, row->ns }, &place);
		return place;
	}
	vec_each(watched, &jit->watched)
		find_in(jit, watched,
			(struct period){ jit->options->pid ? watched->first_ns : 0, NEVER },
			&place);
	return place;
}
