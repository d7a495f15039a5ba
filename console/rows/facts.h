/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rows that the console adds to those of a script. Readers go by their names and those of their
 * values, so more of either can be added.
 */
#ifndef SONDE_CONSOLE_ROWS_FACTS_H
#define SONDE_CONSOLE_ROWS_FACTS_H

#include "console/rows/row.h"

#define FACT(its_name, names, its_kinds)                                                    \
	{                                                                                   \
		.kind = ROW_FACT, .name = (its_name), .text = (names), .kinds = (its_kinds) \
	}

/*
 * The second row of a feed: what was probed, where and when. A target confines a runtime that could
 * have seen all processes. The time is in seconds since 1970, and utc_offset that of the console.
 * There are no machines unless the feed names some.
 */
static const struct row_type run_fact =
	FACT("run", "command host time utc_offset has_target is_confined user_mode_only machines ",
	     "ssllllll");
/* What a probe adds to a call, and how long a function that does nothing seems to take. */
static const struct row_type cost_fact = FACT("cost", "added_ns measured_ns ", "ll");
/* A line of source at or near which a row's stack ends. */
static const struct row_type source_fact = FACT("source", "file line text ", "sls");
/* From warn(), or from the runtime. */
static const struct row_type warning_fact = FACT("warning", "text ", "s");
/* Whole lines for stderr, about errors and losses. */
static const struct row_type message_fact = FACT("message", "text ", "s");
static const struct row_type switch_file_fact = FACT("switch_file", "", "");
/* After the script's last row. An error may have cut its output short. */
static const struct row_type end_fact = FACT("end", "has_started is_whole ", "ll");
/* Of a container that a row is about to name. */
static const struct row_type container_fact = FACT("container", "id pod ", "ss");

/*
 * A run on several machines is one feed. It names them first, which numbers them from 0, and then
 * says before each row whom that is from. Each has an end of its own, before the feed's.
 */
static const struct row_type machine_fact = FACT("machine", "name ", "s");
static const struct row_type from_fact = FACT("from", "machine ", "l");
static const struct row_type machine_end_fact = FACT("machine_end", "has_started is_whole ", "ll");
/* All of them have ended an interval, or are late with it. */
static const struct row_type interval_fact = FACT("interval", "", "");

/* The script of a served run sends this row, with the count of what it has newly lost. */
#define LOSSES_ROW "run_losses"

static inline bool row_is_fact(const struct row *row, const struct row_type *fact)
{
	return row_is(row, ROW_FACT, fact->name);
}

#endif
