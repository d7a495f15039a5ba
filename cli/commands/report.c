// SPDX-License-Identifier: GPL-2.0
#include "cli/commands/report.h"

#include "console/recording/replay.h"
#include "console/report/diff.h"
#include "lib/file.h"

/* What has been written comes before the error. */
static int conclude(struct replay *replay, int result, struct failure *why)
{
	struct failure unwritten;

	if (replay_close(replay, &unwritten) && !result) {
		*why = unwritten;
		result = -1;
	}
	if (result)
		failure_report(why);
	return result ? EXIT_FAILURE : EXIT_SUCCESS;
}

int report_recordings(const struct options *options)
{
	const struct strings *paths = &options->translate.args;
	struct replay replay;
	struct failure why;
	int result;

	/* All recordings are read side by side. */
	allow_many_files();
	result = replay_open(&replay, paths->v, paths->n, &options->run.reporter, &why) ||
		 reporter_open(&replay.reporter, &why) || replay_run(&replay, &why);

	return conclude(&replay, result, &why);
}

static int compare(struct replay *before, struct replay *after, struct failure *why)
{
	struct reporter *reporter = &after->reporter;
	STRBUF(text);

	if (reporter->view.format > OUTPUT_SVG) {
		failure_set(why, "a comparison has no format %s",
			    format_names[reporter->view.format]);
		return remedy(why, "it is text, json, folded or svg");
	}
	if (replay_run(before, why))
		return -1;
	reporter_flush(&before->reporter);
	if (replay_run(after, why) ||
	    reports_compare(before->reporter.report, reporter->report, &reporter->view, &text,
			    why) ||
	    reporter_open(reporter, why))
		return -1;
	strbuf_add(reporter_stdout(reporter), text.data, text.len);
	return 0;
}

int compare_recordings(const struct options *options)
{
	const char *const *paths = options->translate.args.v;
	struct reporter_options whole = options->run.reporter;
	struct replay before, after = {};
	struct failure why, ignored;
	int result;

	whole.view.is_whole = true;
	result = replay_open(&before, &paths[0], 1, &whole, &why) ||
		 replay_open(&after, &paths[1], 1, &whole, &why) || compare(&before, &after, &why);
	replay_close(&before, &ignored);
	return conclude(&after, result, &why);
}
