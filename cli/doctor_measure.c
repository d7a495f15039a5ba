// SPDX-License-Identifier: GPL-2.0
/* Runs each command on work whose answer is known, to show whether its numbers make sense here. */
#include <stdio.h>

#include "cli/commands/trial.h"
#include "cli/commands/workload.h"
#include "cli/doctor.h"

#define NS_PER_MS 1e6

struct measurement {
	struct trial trial;
	const char *what;
	double (*read)(const struct strbuf *output);
	double expected, least, most;
};

static double number(const struct strbuf *output, const char *row, const char *key)
{
	int64_t value = trial_number(output, row, key);

	return (double)MAX(value, 0);
}

static double median_nap(const struct strbuf *output)
{
	return number(output, "nap", "p50_ns") / NS_PER_MS;
}

static double time_blocked(const struct strbuf *output)
{
	return number(output, "nap", "blocked_ns") / NS_PER_MS;
}

static double time_on_cpu(const struct strbuf *output)
{
	return number(output, "spin", "oncpu_ns") / NS_PER_MS;
}

static double inlined_share(const struct strbuf *output)
{
	double three = number(output, "three_parts", "samples");

	return three > 0 ? 100 * three / (three + number(output, "one_part", "samples")) : 0;
}

static double faults(const struct strbuf *output)
{
	return number(output, "touch", "page-faults");
}

static double faults_in_array(const struct strbuf *output)
{
	return number(output, "large", "samples");
}

#define ABOUT(value, below, above) (value), (value) * (below), (value) * (above)

static const struct measurement measurements[] = {
	{ { "latency", "nap", "rest" }, "ms in a sleep", median_nap, ABOUT(NAP_MS, 0.98, 1.25) },
	{ { "calls", "nap,spin", "rest" },
	  "ms blocked",
	  time_blocked,
	  ABOUT(NAPS *NAP_MS, 0.9, 1.25) },
	{ {}, "ms on the CPU", time_on_cpu, ABOUT(SPIN_MS, 0.9, 1.25) },
	{ { "profile", NULL, "split" }, "% in an inlined function", inlined_share, 75, 68, 82 },
	{ { "stat", "touch", "touch" },
	  "page faults",
	  faults,
	  ABOUT(LARGE_PAGES + SMALL_PAGES, 1, 1.01) },
	{ { "mem", "--event=page-faults", "touch" },
	  "page faults in one array",
	  faults_in_array,
	  ABOUT(LARGE_PAGES, 1, 1) },
};

int doctor_measure(struct arena *arena, const struct options *options)
{
	const char *command = NULL;
	bool all_hold = true, ran = false;
	struct failure why;
	STRBUF(output);

	/* One without a command of its own reads the output of the last. */
	for (const struct measurement *m = measurements;
	     m < measurements + ARRAY_SIZE(measurements); m++) {
		double value;
		bool holds;

		if (m->trial.command) {
			command = m->trial.command;
			strbuf_deinit(&output);
			ran = !trial_run(arena, options, &m->trial, &output, &why);
		}
		value = m->read(&output);
		holds = ran && value >= m->least && value <= m->most;
		all_hold &= holds;
		doctor_print_row(holds ? "ok" : "no", command,
				 ran ? arena_printf(arena, "%.4g%s%s, where %g is right", value,
						    *m->what == '%' ? "" : " ", m->what,
						    m->expected) :
				       why.cause);
		fflush(stdout);
	}
	if (!all_hold)
		puts("\nA busy machine stretches times. If it is idle, these commands mislead here.");
	return all_hold ? EXIT_SUCCESS : EXIT_FAILURE;
}
