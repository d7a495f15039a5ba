/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SONDE_CONSOLE_FORMAT_FORMAT_H
#define SONDE_CONSOLE_FORMAT_FORMAT_H

#include <stdbool.h>

enum output_format {
	OUTPUT_TEXT,
	OUTPUT_JSON,
	/* These show a graph. */
	OUTPUT_FOLDED,
	OUTPUT_SVG,
	OUTPUT_PPROF,
	OUTPUT_XML,
	OUTPUT_TRACE_EVENT, /* a timeline */
};

/* What --format takes, by enum output_format. Ends in NULL. */
extern const char *const format_names[];

/* Returns whether the end of a file's name stands for a format. */
bool format_of_path(const char *path, enum output_format *format);

static inline bool format_is_graph(enum output_format format)
{
	return format > OUTPUT_JSON && format != OUTPUT_TRACE_EVENT;
}

/* Whether it has no place for anything but the report. */
static inline bool format_is_closed(enum output_format format)
{
	return format > OUTPUT_JSON;
}

#endif
