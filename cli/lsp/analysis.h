/* SPDX-License-Identifier: GPL-2.0 */
/* One document on its way through the front end, in a worker. */
#ifndef SONDE_CLI_LSP_ANALYSIS_H
#define SONDE_CLI_LSP_ANALYSIS_H

#include "cli/lsp/document.h"
#include "cli/lsp/settings.h"
#include "lang/token.h"
#include "translator/passes.h"

/* The cause of the failure to find a type in headers, which would take a compiler. */
#define HEADERS_NOT_COMPILED "the language server compiles no headers"

/* What the front end has said: an "error" or a "warning", or "help" or a "note" on the last. */
struct remark {
	struct loc loc;
	const char *severity, *message;
};

struct analysis {
	struct arena *arena;
	const struct document *document;
	struct source *source;
	bool has_bom; /* which the source lacks, and positions count */
	bool is_tapset;
	struct settings settings;
	VEC(struct loc) guesses; /* each $1 or @1 whose argument has been made up */

	/* These are new for each back end that is tried. */
	struct diag diag;
	VEC(struct remark) remarks;
	struct program *program;
};

int analysis_init(struct analysis *analysis, struct arena *arena, const struct job *job,
		  const struct document *document, struct failure *why);
/* Puts text into the source, but not into the document. Fails if that grows too large. */
int analysis_insert(struct analysis *analysis, uint32_t offset, const char *text);

/* The tokens as they are written, macros and all. A T_END lies before and after them. */
struct span analysis_tokens(const struct analysis *analysis, struct source *source);

/* Makes a new program, and runs pass 1. Returns the script's tree, or NULL if it has errors. */
struct unit *analysis_parse(struct analysis *analysis, bool keeps_broken);
/* Whether the program needs another back end, which the next will then have. */
bool analysis_give_way(struct analysis *analysis);

uint32_t analysis_offset(const struct analysis *analysis, struct position position);
bool is_in_document(const struct analysis *analysis, struct loc loc);
json_t *loc_range(const struct analysis *analysis, struct loc loc);
/* Returns NULL for a place that is in no file. */
json_t *loc_location(const struct analysis *analysis, struct loc loc);

#endif
