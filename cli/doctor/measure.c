// SPDX-License-Identifier: GPL-2.0
/* Runs each command on work whose answer is known, to show whether its numbers make sense here. */
#include <stdio.h>

#include "cli/run/trial.h"
#include "cli/run/workload.h"
#include "cli/doctor/doctor.h"
#include "lib/scratch.h"

#define NS_PER_MS 1e6

struct measurement {
	struct trial trial;
	const char *what;
	double (*read)(const char *recording);
	const char *bounds;  /* what the workload calls the right answer, if that is a time */
	double expected;     /* otherwise */
	double below, above; /* by what share of it an answer may be off */
};

static double number(const char *recording, const char *row, const char *key)
{
	int64_t value = trial_figure(recording, row, key);

	return (double)MAX(value, 0);
}

static double median_nap(const char *recording)
{
	return number(recording, "nap", "p50_ns") / NS_PER_MS;
}

static double time_blocked(const char *recording)
{
	return number(recording, "nap", "blocked_ns") / NS_PER_MS;
}

static double time_on_cpu(const char *recording)
{
	return number(recording, "spin", "oncpu_ns") / NS_PER_MS;
}

static double naps(const char *recording)
{
	return number(recording, "nap", "calls");
}

static double inlined_share(const char *recording)
{
	double three = number(recording, "three_parts", "samples");

	return three > 0 ? 100 * three / (three + number(recording, "one_part", "samples")) : 0;
}

static double faults(const char *recording)
{
	return number(recording, "touch", "page-faults");
}

static double faults_in_array(const char *recording)
{
	return number(recording, "large", "samples");
}

static double bytes_leaked(const char *recording)
{
	return number(recording, "hoard", "live_bytes");
}

static double time_waited(const char *recording)
{
	return number(recording, "contended", "wait_ns") / NS_PER_MS;
}

static const struct measurement measurements[] = {
	{ { "latency", "nap", "timed" }, "ms in a sleep", median_nap, "median nap", 0, 0.02, 0.02 },
	{ { "calls", "nap,spin", "timed" }, "ms blocked", time_blocked, "blocked", 0, 0.1, 0.1 },
	{ {}, "ms on the CPU", time_on_cpu, "on CPU", 0, 0.1, 0.1 },
	{ { "trace", "nap,spin", "timed" }, "calls", naps, .expected = NAPS },
	{ {}, "ms of waits within them", time_blocked, "blocked", 0, 0.1, 0.1 },
	{ { "profile", NULL, "split" },
	  "% in an inlined function",
	  inlined_share,
	  .expected = 75,
	  .below = 7.0 / 75,
	  .above = 7.0 / 75 },
	{ { "profile", "--wall", "timed" },
	  "ms blocked, by --wall",
	  time_blocked,
	  "blocked",
	  .below = 0.25,
	  .above = 0.1 },
	{ { "stat", "touch", "touch" },
	  "page faults",
	  faults,
	  .expected = LARGE_PAGES + SMALL_PAGES,
	  .above = 0.01 },
	{ { "mem", "--event=page-faults", "touch" },
	  "page faults in one array",
	  faults_in_array,
	  .expected = LARGE_PAGES },
	{ { "heap", NULL, "hoard" },
	  "bytes leaked",
	  bytes_leaked,
	  .expected = HOARD_BLOCKS * HOARD_BLOCK_SIZE / 2.0 },
	{ { "locks", NULL, "contend" }, "ms for a mutex", time_waited, "wait", 0, 0.02, 0.02 },
};

/* Prints the verdict on what a command has recorded, beside what the workload has printed. */
static bool judge(struct arena *arena, const struct measurement *m, const char *command,
		  const char *recording, const struct strbuf *output)
{
	const double value = m->read(recording);
	double least = m->expected, most = m->expected;
	const char *right = arena_printf(arena, "%g", m->expected);
	bool holds;

	if (m->bounds) {
		least = (double)workload_figure(output,
						arena_printf(arena, "least %s", m->bounds)) /
			NS_PER_MS;
		most = (double)workload_figure(output, arena_printf(arena, "most %s", m->bounds)) /
		       NS_PER_MS;
		right = arena_printf(arena, "%.4g to %.4g", least, most);
	}
	holds = value > 0 && value >= least * (1 - m->below) && value <= most * (1 + m->above);
	doctor_print_row(holds ? "ok" : "no", command,
			 arena_printf(arena, "%.4g%s%s, where %s is right", value,
				      *m->what == '%' ? "" : " ", m->what, right));
	return holds;
}

int doctor_measure(struct arena *arena, const struct options *options)
{
	const char *command = NULL;
	bool all_hold = true, ran = false;
	struct failure why;
	const char *folder = scratch_create(arena, &why);
	const char *recording = arena_printf(arena, "%s/recording", folder ?: "");
	STRBUF(output);

	/* One without a command of its own reads the results of the last. */
	for (const struct measurement *m = measurements;
	     m < measurements + ARRAY_SIZE(measurements); m++) {
		if (m->trial.command) {
			command = m->trial.command;
			strbuf_deinit(&output);
			ran = folder &&
			      !trial_run(arena, options, &m->trial, recording, &output, &why);
		}
		if (!ran)
			doctor_print_row("no", command, why.cause);
		all_hold &= ran && judge(arena, m, command, recording, &output);
		fflush(stdout);
	}
	if (!all_hold)
		puts("\nDo not rely on the commands that are marked \"no\" on this machine.");
	return all_hold ? EXIT_SUCCESS : EXIT_FAILURE;
}
