/* SPDX-License-Identifier: GPL-2.0 */
/* Places in an object's code, found by the patterns of probe points. */
#ifndef SONDE_DEBUGINFO_CODE_PLACE_H
#define SONDE_DEBUGINFO_CODE_PLACE_H

#include "debuginfo/symtab.h"

enum place_kind {
	PLACE_ENTRY,	 /* the first instruction of a function, before its prologue */
	PLACE_INLINED,	 /* the start of an inlined copy */
	PLACE_STATEMENT, /* or a label */
};

struct place {
	struct object *object;
	enum place_kind kind;
	unsigned int line;    /* of the statement, or where the function is defined */
	const char *file;     /* NULL without DWARF */
	const char *function; /* as in the source: demangled, and without a clone's suffix */
	const char *label;
	uint64_t address;
	const struct symtab_entry *symbol; /* whose code this is in; NULL in a stripped program */
	uint64_t die;			   /* of the function or inlined copy, or 0 */
	const char *all_names; /* of the functions that were folded into this one; or NULL */
	const char *unasked;   /* one of those that the pattern did not match; or NULL */
	bool is_heading;       /* the line that opens a function, which only calls pass */
	uint64_t tail_call;    /* a jump to this entry that is probed in its stead; or 0 */
};

struct places {
	VEC_FIELDS(struct place);
};

struct line_range {
	unsigned int first, last;
};

/* "function@file:10,20-30", "function@file:*", "function@file+2" or "function@SYMBOL_VERSION". */
struct place_pattern {
	const char *function; /* a name or a glob */
	const char *file;     /* likewise, or NULL */
	VEC(struct line_range) lines;
	bool relative; /* the lines count from the function's own */
};

/* "symbol+0x10/0x80 [module]", as an oops prints an address. */
struct code_offset {
	const char *symbol;
	uint64_t offset;
	uint64_t size;	    /* 0 if not given */
	const char *module; /* or NULL */
};

/* Returns NULL if the text has another form. */
const struct code_offset *code_offset_parse(struct arena *arena, const char *text);
/* Appends the instruction that starts there. It is no failure if there is no such symbol. */
int find_instruction(struct object *object, const struct code_offset *at, struct places *places,
		     struct failure *why);

int place_pattern_parse(struct arena *arena, const char *text, struct place_pattern *pattern,
			struct failure *why);

enum place_search {
	FIND_CALLED = 1 << 0,
	FIND_INLINED = 1 << 1,
	FIND_SYMBOLS_ONLY = 1 << 2, /* do not look for DWARF */
	FIND_PARTS = 1 << 3, /* also the parts of a split function, which calls pass as well */
};

/*
 * These append places in order of address. Finding none is no failure; lacking the DWARF that a
 * pattern needs is.
 *
 * A name that some function has is no glob, even with a star or a bracket in it.
 * With lines, a function matches if it spans one of them. Each call passes one of the places that
 * are found for a function, and only one. An ifunc gives its implementations.
 */
int find_functions(struct object *object, const struct place_pattern *pattern, unsigned int search,
		   struct places *places, struct failure *why);
/* With nearest, a line that has no code stands for the next one that has. */
int find_statements(struct object *object, const struct place_pattern *pattern, bool nearest,
		    struct places *places, struct failure *why);
int find_labels(struct object *object, const struct place_pattern *pattern, const char *label,
		struct places *places, struct failure *why);

/* The entry of the function that holds an address, and the statement that starts at one. */
int find_function_at(struct object *object, uint64_t address, struct place *place,
		     struct failure *why);
int find_statement_at(struct object *object, uint64_t address, struct place *place,
		      struct failure *why);

/* Whether a place is one of a function that has this very name. */
bool place_has_name(const struct place *place, const char *name);

/* For sorting places. */
int place_compare_lines(const void *a, const void *b);

/* Returns "did you mean ...?" for a function that is not there, or NULL. */
const char *suggest_function(struct object *object, const char *name);

/* Whether a program has no names for the functions that it keeps to itself. */
bool object_is_stripped(struct object *object);

/* Why the returns of the function that starts here cannot be probed, or NULL. */
const char *place_return_hazard(const struct place *place);

/*
 * Why nothing may take the place of a return address in a process that has this object, or NULL.
 * The callee, which would find it there, is NULL if it is not known.
 */
const char *leap_hazard(struct object *object, const char *callee);
/* Whether it is a function of the C library that calls nothing of the program's. It may be NULL. */
bool callee_is_harmless(const char *callee);

#endif
