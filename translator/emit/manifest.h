/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Builds the manifest of runtime/abi/manifest.h. Equal texts, places and formats are stored
 * once.
 */
#ifndef SONDE_TRANSLATOR_EMIT_MANIFEST_H
#define SONDE_TRANSLATOR_EMIT_MANIFEST_H

#include "translator/program.h"

/* Start from { .program = program }. */
struct manifest {
	struct program *program;
	struct strbuf tables[SONDE_N_TABLES];
	struct table known[SONDE_N_TABLES]; /* from a row's key to its number */
};

enum sonde_type abi_type(enum type type);

void manifest_deinit(struct manifest *manifest);

sonde_text manifest_text(struct manifest *manifest, const char *text);

/* Returns what struct sonde_ctx calls a place. */
uint32_t manifest_place(struct manifest *manifest, struct loc loc);

/* These return a row's number. */
uint32_t manifest_format(struct manifest *manifest, const struct sonde_format_row *row);
/* A call of sprintf(), whose values are of these kinds. */
uint32_t manifest_sprintf(struct manifest *manifest, const char *format, const char *kinds);
uint32_t manifest_call(struct manifest *manifest, const struct function_decl *decl);

void manifest_add_sites(struct manifest *manifest, const struct handler *handler, uint32_t number,
			uint32_t entry_number);

/* Adds the globals and the limits, and appends the whole to out. */
void manifest_finish(struct manifest *manifest, struct strbuf *out);

#endif
