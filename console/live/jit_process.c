// SPDX-License-Identifier: GPL-2.0
#include "console/live/jit_process.h"

#include "lib/log.h"
#include "lib/probed.h"
#include "lib/utf8.h"

#define MS 1000000ULL
#define ANSWER_PAUSE (5 * MS)
/* A map has no times, so its lines are dated by when they are read. */
#define BUSY_PAUSE (20 * MS)
#define IDLE_PAUSE (1000 * MS)
#define JVM_PAUSE (500 * MS)
#define IDLE_JVM_PAUSE (2000 * MS)
#define LONGEST_JVM_PAUSE (5000 * MS)
/* Pauses are at least so many times as long as a reading. */
#define FILE_THRIFT 4
#define JVM_THRIFT 25
#define MAX_PIECES_AT_ONCE 256

void jit_process_deinit(struct jit_process *process)
{
	for (int file = 0; file < N_JIT_FILES; file++) {
		jit_reader_deinit(&process->files[file].reader);
		history_deinit(&process->files[file].history);
	}
}

static bool fetch(const struct jit_process *process, enum jit_wish wish, u64 age,
		  struct strbuf *answer)
{
	autofree char *subject = xasprintf(JIT_NEWS_SUBJECT, process->pid, wish, age);

	return !probed_ask(ASK_JIT_NEWS, subject, answer) && answer->len >= sizeof(struct jit_news);
}

void jit_process_close(struct jit_process *process)
{
	STRBUF(ignored);

	if (!process->news.has_ended &&
	    (process->has_files || process->news.is_jvm || process->news.is_node))
		fetch(process, JIT_FORGET, 0, &ignored);
	process->news.has_ended = true;
}

static void report_faults(struct jit_process *process, enum jit_file file)
{
	struct jit_file_state *state = &process->files[file];
	const unsigned long long count = state->reader.n_faults, first = state->reader.first_fault;

	if (state->history.has_forgotten && !state->has_said_bound)
		log_warning("process %u describes more code than fits in %d MiB, so its older code "
			    "has no names",
			    process->pid, MAX_HISTORY_MIB);
	state->has_said_bound |= state->history.has_forgotten;
	if (!count || state->has_said_fault)
		return;
	state->has_said_fault = true;
	if (file == JIT_DUMP)
		log_warning("the jitdump of process %u is malformed at byte %llu, so its code has "
			    "no names from then on",
			    process->pid, first);
	else
		log_warning("the perf map of process %u has %llu malformed line%s, from line %llu "
			    "on; those that are not \"START SIZE NAME\" are passed over",
			    process->pid, count, count == 1 ? "" : "s", first + 1);
}

static void take_piece(struct jit_process *process, enum jit_file file, struct bytes bytes)
{
	static jit_read_fn *const readers[] = {
		[JIT_MAP] = perf_map_read, [JIT_DUMP] = jitdump_read
	};
	const struct jit_news *news = &process->news;
	const struct jit_piece *piece = &news->pieces[file];
	struct jit_file_state *state = &process->files[file];

	if (piece->restarts) {
		jit_reader_deinit(&state->reader);
		state->needs_sweep = file == JIT_MAP && news->map_is_whole;
	}
	if (piece->after_gap) {
		history_sweep(&state->history, (struct period){ NEVER, process->covered_ns });
		state->reader.skips = true;
	}
	readers[file](&state->reader, bytes, (struct period){ process->covered_ns, news->after_ns },
		      &state->history);
	process->has_files |= piece->exists;
	if (piece->has_more)
		return;
	if (file == JIT_MAP && news->has_ended && state->reader.rest.len)
		perf_map_read(&state->reader, (struct bytes){ "\n", 1 },
			      (struct period){ process->covered_ns, news->after_ns },
			      &state->history);
	if (state->needs_sweep)
		history_sweep(&state->history,
			      (struct period){ process->request_ns, news->after_ns });
	state->needs_sweep = false;
	report_faults(process, file);
}

/* A path in it may hold anything. */
static void take_complaints(struct jit_process *process, struct bytes rest)
{
	for (const char *at = rest.data; at < rest.data + rest.size; at++) {
		STRBUF(text);

		while (*at)
			utf8_show(&text, &at);
		log_warning("%s", strbuf_str(&text));
		process->has_complained = true;
	}
}

/* Returns whether there is more to read. */
static bool read_piece(struct jit_process *process, u64 age, bool begins)
{
	struct jit_news *news = &process->news;
	struct bytes rest;
	STRBUF(answer);

	if (!fetch(process, process->may_ask ? JIT_READ_OR_ASK : JIT_READ, age, &answer)) {
		*news = (struct jit_news){ .after_ns = NEVER, .has_ended = true };
		return false;
	}
	rest = strbuf_bytes(&answer);
	memcpy(news, rest.data, sizeof(*news));
	bytes_skip(&rest, sizeof(*news));
	if (begins)
		process->request_ns = news->before_ns;
	for (int file = 0; file < N_JIT_FILES; file++) {
		take_piece(process, file, bytes_part(rest, 0, news->pieces[file].size));
		bytes_skip(&rest, news->pieces[file].size);
	}
	take_complaints(process, rest);
	return news->pieces[JIT_MAP].has_more || news->pieces[JIT_DUMP].has_more;
}

void jit_process_read(struct jit_process *process, u64 run_began_at)
{
	const bool begins = !process->news.is_asking, had_files = process->has_files;
	const u64 now = monotonic_ns();

	if (begins)
		process->request_at = now;
	for (int i = 0; i < MAX_PIECES_AT_ONCE; i++)
		if (!read_piece(process, now - run_began_at, begins && !i))
			break;
	process->read_at = monotonic_ns();
	if (process->news.is_asking)
		return;
	/* The first reading has had to wake a JVM, or to catch up with a file. */
	process->cost = had_files ? process->read_at - process->request_at : 0;
	process->covered_at = process->request_at;
	process->covered_ns = process->has_files ? process->request_ns : 0;
	process->first_ns = process->first_ns ?: process->news.after_ns;
}

/* A process that has written nothing for long is not likely to start now. */
static u64 pause_without_files(const struct jit_process *process)
{
	return MIN(MAX((process->read_at - process->first_at) / 2, BUSY_PAUSE), IDLE_PAUSE);
}

u64 jit_process_due_at(const struct jit_process *process)
{
	const bool is_wanted = process->wanted_at > process->covered_at;
	const struct jit_news *news = &process->news;
	u64 pause;

	if (news->has_ended)
		return NEVER;
	if (news->is_asking)
		return process->read_at + ANSWER_PAUSE;
	if (!process->covered_at)
		return 0;
	if (jit_process_is_asked(process))
		return process->read_at + MAX(is_wanted ? JVM_PAUSE : IDLE_JVM_PAUSE,
					      MIN(JVM_THRIFT * process->cost, LONGEST_JVM_PAUSE));
	if (!process->has_files && !is_wanted && !process->is_watched && !news->is_jvm &&
	    !news->is_node)
		return NEVER;
	if (!process->has_files)
		pause = pause_without_files(process);
	else
		pause = process->wanted_at + IDLE_PAUSE > process->read_at ? BUSY_PAUSE :
									     IDLE_PAUSE;
	return process->read_at + MAX(pause, MIN(FILE_THRIFT * process->cost, IDLE_PAUSE));
}

/*
 * A jitdump has times and lines, but its writer may be holding its end back. A map's writer may
 * too, so a line that comes late is taken for code that had none.
 */
struct code_found jit_process_find(const struct jit_process *process, u64 address,
				   struct period when)
{
	const struct jit_file_state *dump = &process->files[JIT_DUMP];
	const struct code_found dumped = history_find(&dump->history, address, when);
	struct code_found mapped = history_find(&process->files[JIT_MAP].history, address, when);

	if (!mapped.code && !process->news.is_jvm)
		mapped = (struct code_found){ mapped.later,
					      .is_ambiguous = mapped.is_later_ambiguous };
	if (dumped.code && (!mapped.code || dump->reader.latest_ns >= when.to ||
			    (!mapped.is_ambiguous && streq(mapped.code->name, dumped.code->name))))
		return dumped;
	return mapped;
}
