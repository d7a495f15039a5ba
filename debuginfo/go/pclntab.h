/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table by which Go's runtime walks its own stacks, and which stripping therefore leaves: the
 * names, lines, inlined calls and frame sizes of all functions. It is read from Go 1.18 on.
 */
#ifndef SONDE_DEBUGINFO_GO_PCLNTAB_H
#define SONDE_DEBUGINFO_GO_PCLNTAB_H

#include "debuginfo/catalog.h"
#include "debuginfo/code/address.h"

struct go_table {
	struct bytes names, unit_files, files, series, functions;
	struct bytes function_data;
	uint64_t text, text_end;
	uint32_t n_functions;
	uint8_t code_unit;
	bool is_before_1_20;
};

struct go_function {
	const struct go_table *table;
	struct bytes entry; /* in the table */
	const char *name;
	uint64_t start, end;
	bool is_outermost, switches_stacks, is_assembly;
};

/* A value that changes along a function's code. It holds in [start, end). */
struct go_series {
	struct bytes rest;
	uint64_t start, end;
	int32_t value;
	uint8_t code_unit;
	bool has_begun;
};

/* NULL if the object has none that can be read. */
const struct go_table *object_go_table(struct object *object);

/* These fail for a function whose entry is damaged. */
bool go_function(const struct go_table *table, uint32_t index, struct go_function *function);
bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function);

/* The bytes between the stack pointer and the return address. */
struct go_series go_frame_sizes(const struct go_function *function);
/* Must be called before the first value is read. Returns false after the last. */
bool go_series_next(struct go_series *series);

/* As object_source_frames(), but returns false and appends nothing for code that is not Go's. */
bool go_source_frames(struct object *object, uint64_t address, struct source_frames *frames);
void go_line_starts(const struct go_table *table, struct arena *arena, struct line_starts *starts);

/* Adds the symbols that the functions had before the program was stripped. */
void go_add_symbols(const struct go_table *table, struct catalog_draft *draft);

#endif
