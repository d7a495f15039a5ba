/* SPDX-License-Identifier: GPL-2.0 */
/* The text of a script, and places in it. */
#ifndef SONDE_LANG_SOURCE_H
#define SONDE_LANG_SOURCE_H

#include "lib/arena.h"
#include "lib/failure.h"
#include "lib/strbuf.h"

#define MAX_SOURCE_SIZE ((size_t)4 << 20)

enum origin {
	ORIGIN_SCRIPT,	/* what the user asked to run */
	ORIGIN_LIBRARY, /* a tapset of the user's own */
	ORIGIN_SYSTEM,	/* a tapset of ours */
};

struct source {
	const char *name;
	const char *text; /* without a byte order mark, and with "\n" for each line ending */
	size_t len;
	enum origin origin;
	uint32_t *lines; /* where each starts; filled in when first needed */
	uint32_t n_lines;
	uint32_t *milestones; /* how many characters precede every 256th byte; likewise */
};

/* A run of bytes. Text from a macro or an argument lies where the user's own file called for it. */
struct loc {
	struct source *source; /* NULL for what the translator made up */
	uint32_t offset, len;
};

struct source *source_create(struct arena *arena, const char *name, const char *text, size_t len,
			     enum origin origin, struct failure *why);
/* The path "-" is standard input. */
struct source *source_read(struct arena *arena, const char *path, enum origin origin,
			   struct failure *why);

/* Both count from 1, the column in characters. */
void loc_position(struct arena *arena, struct loc loc, uint32_t *line, uint32_t *column);
/* Appends the source line and a caret under the place, safe to show on a terminal. */
void loc_excerpt(struct arena *arena, struct loc loc, struct strbuf *out);

#endif
