// SPDX-License-Identifier: GPL-2.0
#include "console/recording/replay.h"

#include "console/rows/facts.h"

static int take_first_row(struct recording *recording, enum row_kind kind, struct row *row,
			  struct failure *why)
{
	int result = recording_next(recording, row, why);

	if (!result && recording->is_cut)
		return fail(why, "%s was cut off before the start of its run",
			    recording->chunks.path);
	if (!result || (result > 0 && row->type->kind != kind))
		return chunks_damaged(&recording->chunks, "it does not start as a run does", why);
	return MIN(result, 0);
}

static int add_feed(struct replay *replay, const char *path, struct failure *why)
{
	struct recording *recording = &replay->feeds[replay->n_feeds++].recording;
	struct row settings, run;

	if (recording_open(recording, path, NULL, why) ||
	    take_first_row(recording, ROW_SETTINGS, &settings, why))
		return -1;
	settings = row_copy(&recording->arena, &settings);
	if (take_first_row(recording, ROW_FACT, &run, why))
		return -1;
	if (reporter_add_feed(&replay->reporter, &settings, &run, why))
		return failed_at(why, recording->chunks.path);
	return 0;
}

int replay_open(struct replay *replay, const char *const *paths, u32 n_paths,
		const struct reporter_options *options, struct failure *why)
{
	*replay = (struct replay){ .feeds = xzalloc(n_paths * sizeof(*replay->feeds)) };
	reporter_init(&replay->reporter, options);
	replay->reporter.view.is_of_many = n_paths > 1;
	for (u32 i = 0; i < n_paths; i++)
		if (add_feed(replay, paths[i], why))
			return -1;
	return 0;
}

int replay_close(struct replay *replay, struct failure *why)
{
	int result = reporter_close(&replay->reporter, why);

	for (u32 i = 0; i < replay->n_feeds; i++)
		recording_close(&replay->feeds[i].recording);
	free(replay->feeds);
	return result;
}

/* -w does not hide this: a result that looks whole and is not would be worse than noise. */
static void end_feed(struct reporter *reporter, struct replayed *feed)
{
	if (feed->recording.is_cut || !feed->has_ended)
		strbuf_addf(reporter_stderr(reporter),
			    "sonde: warning: %s was cut off; this is what it has up to there\n",
			    feed->recording.chunks.path);
	if (!feed->has_ended)
		reporter_take_cut(reporter, feed->recording.time_ns);
	feed->has_ended = true;
}

static int take_row(struct replay *replay, u32 index, const struct row *row, struct failure *why)
{
	struct replayed *feed = &replay->feeds[index];
	struct reporter *reporter = &replay->reporter;
	int result;

	if (row->type->kind == ROW_SETTINGS ||
	    (feed->has_ended && !row_is_fact(row, &message_fact) &&
	     !row_is_fact(row, &warning_fact)))
		return chunks_damaged(&feed->recording.chunks, "a row is out of its place", why);
	feed->has_ended |= row_is_fact(row, &end_fact);
	result = reporter_take(reporter, index, row, why);
	if (reporter->out.pending.len + reporter->err.pending.len >= REPORTER_FLUSH_SIZE)
		reporter_flush(reporter);
	return result < 0 ? failed_at(why, feed->recording.chunks.path) : result;
}

/* Returns 1 after an interval, and 0 at the end. */
static int take_interval(struct replay *replay, u32 index, struct failure *why)
{
	struct replayed *feed = &replay->feeds[index];
	struct row row;
	int result;

	while ((result = recording_next(&feed->recording, &row, why)) > 0) {
		result = take_row(replay, index, &row, why);
		if (result || replay->reporter.out.error)
			return result;
	}
	if (!result)
		end_feed(&replay->reporter, feed);
	return result;
}

int replay_run(struct replay *replay, struct failure *why)
{
	for (bool goes_on = true; goes_on && !replay->reporter.out.error;) {
		goes_on = false;
		for (u32 i = 0; i < replay->n_feeds; i++) {
			int result = replay->feeds[i].recording.is_over ?
					     0 :
					     take_interval(replay, i, why);

			if (result < 0)
				return -1;
			goes_on |= result;
		}
	}
	return 0;
}
