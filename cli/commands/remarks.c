// SPDX-License-Identifier: GPL-2.0
/* What the commands say about what their reports leave out. */
#include <unistd.h>

#include "cli/commands/builtin.h"
#include "lib/proc.h"
#include "lib/log.h"
#include "runtime/console/report/sheet.h"

#define DEFAULT_ROWS 40

void warn_of_no_calls(const struct options *options)
{
	bool is_confined = has_target(options) && !options->question.all_processes &&
			   options->translate.runtime == SONDE_RUNTIME_KERNEL;

	log_warning(
		"no call was seen: the code did not run, was inlined, or did not return in time%s",
		is_confined ? "; --all-processes also counts calls outside the target" : "");
}

bool samples_only_user_mode(const struct options *options)
{
	return options->translate.runtime == SONDE_RUNTIME_USER && geteuid() &&
	       kernel_setting("perf_event_paranoid") >= 2;
}

void warn_of_no_samples(const struct options *options)
{
	if (options->question.off_cpu)
		log_warning("no samples: no thread left the CPU while the run lasted");
	else
		log_warning(
			"no samples: the %s was asleep%s, the event did not occur, or the run was "
			"too short; run it longer, or sample more often with --hz or --period",
			has_target(options) ? "target" : "machine",
			samples_only_user_mode(options) ? " or in the kernel" : "");
}

uint32_t rows_shown(const struct options *options, uint32_t count)
{
	return MIN(count, options->question.rows ?: DEFAULT_ROWS);
}

void note_rows_left(uint32_t left, struct strbuf *out)
{
	if (left)
		strbuf_addf(out, "... and %u more row%s; --rows=N shows more\n", left,
			    plural(left));
}
