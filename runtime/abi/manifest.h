/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The manifest: all that the console needs to know of a compiled script. It lies in a section of
 * the module or shared object that is not loaded, as a header followed by tables of rows.
 */
#ifndef SONDE_ABI_MANIFEST_H
#define SONDE_ABI_MANIFEST_H

#include "site.h"
#include "stat.h"

#define SONDE_MANIFEST_SECTION ".sonde"
#define SONDE_MANIFEST_MAGIC "SONDE\0\0"

enum sonde_runtime {
	SONDE_RUNTIME_KERNEL,
	SONDE_RUNTIME_USER,
	SONDE_RUNTIME_BPF,
	SONDE_N_RUNTIMES,
};

enum sonde_table {
	SONDE_TABLE_STRINGS, /* bytes; the first and the last are NUL */
	SONDE_TABLE_SITES,
	SONDE_TABLE_FORMATS,
	SONDE_TABLE_PLACES,
	SONDE_TABLE_GLOBALS, /* in the order of sonde_script.globals */
	SONDE_TABLE_CALLS,
	SONDE_TABLE_LIMITS,   /* an s64 for each enum sonde_limit */
	SONDE_TABLE_SETTINGS, /* of @report; the first is named "report", and says which */
	/* Bytes: the words of a command line that builds it again, each with its NUL. */
	SONDE_TABLE_RECIPE,
	SONDE_N_TABLES,
};

struct sonde_manifest {
	char magic[8];
	u32 version; /* SONDE_FORMAT_VERSION */
	u32 runtime;
	sonde_text release; /* of the kernel that it was built for */
	u32 n_tables;	    /* those beyond are empty */
	struct sonde_extent {
		u32 offset; /* from the start of the manifest; a multiple of 8 */
		u32 count;
	} tables[];
};

enum sonde_format_kind {
	SONDE_FORMAT_TEXT,	/* text is a printf format */
	SONDE_FORMAT_HISTOGRAM, /* the chart, then text as it stands */
	SONDE_FORMAT_AGGREGATE, /* the summary, then text as it stands */
	/* A global that the script never read, shown with its name and keys. */
	SONDE_FORMAT_GLOBAL,
	SONDE_FORMAT_GLOBAL_AGGREGATE,
	SONDE_FORMAT_ROW, /* of @row; text has the names of its values, each followed by a space */
};

/*
 * values has a letter for each value in the record: 'l', 's', or 'm' for memory, which stands for
 * the precision of its conversion too. "(N:...)" groups the arguments of the call in row N of the
 * calls, whose result takes their place. A row may also have 't' for a whole statistic, and 'k' for
 * a stack, which has come in a record of its own. In the other kinds but text, the values are the
 * element's keys, followed by its value in SONDE_FORMAT_GLOBAL and by a statistic in the rest.
 */
struct sonde_format_row {
	u32 kind;
	sonde_text text;
	sonde_text values;
	sonde_text name; /* of the global, or of the row */
	union {
		struct sonde_part hist;
		u32 place; /* of a row, as in struct sonde_ctx */
	};
};

struct sonde_setting_row {
	sonde_text name;
	u32 type; /* enum sonde_type */
	u32 place;
	sonde_text string;
	s64 number;
};

struct sonde_place_row {
	sonde_text file;
	u32 line, column;
	/*
	 * The source line and the caret under it, as a diagnostic shows them, ending in
	 * newlines.
	 */
	sonde_text excerpt;
};

struct sonde_global_row {
	sonde_text name;
	u32 type; /* enum sonde_type */
	u32 n_keys;
	u32 capacity; /* from its declaration, or 0 */
};

/*
 * A function that the console calls. The signature is its result and then its parameters, a letter
 * each: 'l' for long, 'i' for int, 'u' for unsigned int, 's' for const char *. A result of 'f'
 * stands for sprintf(), with a plain format in place of the symbol.
 */
struct sonde_call_row {
	sonde_text library;
	sonde_text symbol;
	sonde_text signature;
};

static inline u64 sonde_row_size(enum sonde_table table)
{
	static const u64 sizes[SONDE_N_TABLES] = {
		[SONDE_TABLE_STRINGS] = sizeof(char),
		[SONDE_TABLE_SITES] = sizeof(struct sonde_site),
		[SONDE_TABLE_FORMATS] = sizeof(struct sonde_format_row),
		[SONDE_TABLE_PLACES] = sizeof(struct sonde_place_row),
		[SONDE_TABLE_GLOBALS] = sizeof(struct sonde_global_row),
		[SONDE_TABLE_CALLS] = sizeof(struct sonde_call_row),
		[SONDE_TABLE_LIMITS] = sizeof(s64),
		[SONDE_TABLE_SETTINGS] = sizeof(struct sonde_setting_row),
		[SONDE_TABLE_RECIPE] = sizeof(char),
	};

	return sizes[table];
}

#endif
