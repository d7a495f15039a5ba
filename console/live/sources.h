/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the source around the lines at which stacks end, so that a report needs no files. */
#ifndef SONDE_CONSOLE_LIVE_SOURCES_H
#define SONDE_CONSOLE_LIVE_SOURCES_H

#include "console/rows/row.h"
#include "lib/table.h"

struct source_excerpt {
	const char *file;
	u32 line;
	const char *text;
};

/* All zeroes has read nothing. */
struct sources {
	struct arena arena;
	struct table files; /* their lines, less those that have been given out */
	VEC(struct source_excerpt) found;
};

/* Leaves in found the lines that a row brings in, and that no earlier one did. */
void sources_look_at(struct sources *sources, const struct row *row);

#endif
