/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rows: all that a run has to say, as typed values that need nothing of the probed machine. A feed,
 * which is a live run or a recording, yields them, and all output is made from them.
 */
#ifndef SONDE_CONSOLE_ROWS_ROW_H
#define SONDE_CONSOLE_ROWS_ROW_H

#include "console/rows/statistic.h"
#include "runtime/abi/manifest.h"
#include "runtime/abi/stack.h"

#define MAX_STACK_FRAMES 4096
#define MAX_FRAME_TEXT 8192 /* bytes in each of its names */
#define CUT_FRAME "[truncated]"

/* Recordings hold these numbers. */
enum row_kind {
	/* What a script has printed. */
	ROW_TEXT = SONDE_FORMAT_TEXT,
	ROW_HISTOGRAM = SONDE_FORMAT_HISTOGRAM,
	ROW_AGGREGATE = SONDE_FORMAT_AGGREGATE,
	ROW_GLOBAL = SONDE_FORMAT_GLOBAL,
	ROW_GLOBAL_AGGREGATE = SONDE_FORMAT_GLOBAL_AGGREGATE,
	ROW_NAMED = SONDE_FORMAT_ROW,
	ROW_STACK = 32,
	/* A feed's first row. It has the name of the script's report, or none. */
	ROW_SETTINGS,
	ROW_FACT, /* from the console: see facts.h */
};

/* As a struct sonde_format_row, with the results of calls in place of their arguments. */
struct row_type {
	enum row_kind kind;
	const char *name;
	const char *text;  /* a format or, where values have names, each of those and a space */
	const char *kinds; /* a letter of enum value_kind for each value */
	struct sonde_part hist;
};

enum value_kind {
	VALUE_NUMBER = 'l',
	VALUE_STRING = 's',
	VALUE_BYTES = 'm',
	VALUE_STATISTIC = 't',
	VALUE_STACK = 'k',
};

/* Recordings hold these numbers, with 1 for a cut. */
enum frame_role {
	ROLE_NATIVE,
	ROLE_PYTHON = 2,  /* its object is its source file, and its address only a number */
	ROLE_INTERPRETER, /* native code that works for the Python function above it, if there is
			     one */
};

/* A place in the code. It lasts as long as its feed. Any of the strings may be NULL. */
struct frame {
	u32 id; /* within the feed, from 0 */
	const char *symbol, *object;
	const char *inlined;  /* the function that has been inlined into the symbol's */
	const char *stand_in; /* for a missing symbol */
	const char *file;
	u32 line;
	u64 offset, size; /* of the symbol or else, if size is not 0, of the object */
	bool is_cut;	  /* it is no frame, but says that the outer ones are missing */
	enum frame_role role;
};

struct stack_level {
	u64 address;
	const struct frame *frame;
};

struct stack {
	bool is_user;
	enum sonde_stack_style style;
	VEC(struct stack_level) levels; /* the innermost first */
};

struct value {
	union {
		union sonde_value plain;
		s64 number;
		const char *string; /* or bytes */
		struct statistic *statistic;
		const struct stack *stack;
	};
	size_t size; /* of bytes */
};

/* The type lasts as long as the feed, and the values until its next row. */
struct row {
	const struct row_type *type;
	struct value *values;
};

/* Whether a row of this type can be shown safely, whatever its values are. */
bool row_type_ok(const struct row_type *type);
/* How many buckets a statistic in such a row can have. */
u32 row_type_buckets(const struct row_type *type);

/* Goes through the values of a type that names them. */
struct column {
	const char *name; /* with a space after it in place of a NUL */
	int name_len;
	u32 index;
	enum value_kind kind;
};

bool column_next(const struct row_type *type, struct column *column);

#define each_column(item, type) for (struct column item = {}; column_next(type, &item);)

/* Returns whether the type has a value of that name. */
bool column_find(const struct row_type *type, const char *name, struct column *found);

/* These give 0 or something empty where the row has no such value. */
s64 row_number(const struct row *row, const char *name);
const char *row_string(const struct row *row, const char *name);
const struct statistic *row_statistic(const struct row *row, const char *name);
const struct stack *row_stack(const struct row *row, const char *name);

static inline bool row_is(const struct row *row, enum row_kind kind, const char *name)
{
	return row->type->kind == kind && streq(row->type->name, name);
}

/* The copy lasts as long as both the arena and the feed. */
struct row row_copy(struct arena *arena, const struct row *row);

/* The name by which reports know a frame's function. */
const char *frame_function(struct arena *arena, const struct frame *frame);

#endif
