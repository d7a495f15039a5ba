/* SPDX-License-Identifier: GPL-2.0 */
/* What only programs and their libraries have: markers, and calls through the PLT. */
#ifndef SONDE_DEBUGINFO_PROGRAM_PROGRAM_H
#define SONDE_DEBUGINFO_PROGRAM_PROGRAM_H

#include "debuginfo/program/mark_note.h"
#include "debuginfo/code/place.h"

struct mark {
	struct place place;
	const char *provider, *name;
	const char *arguments; /* for mark_operand_next() */
	uint64_t semaphore;    /* its address, or 0 */
	/* 0 if it is not in the file, or if its page is in an earlier writable segment too */
	uint64_t semaphore_offset;
};

struct marks {
	VEC_FIELDS(struct mark);
};

/* Appends all markers, in the order of their notes. */
int find_marks(struct object *program, struct marks *marks, struct failure *why);

/* Whether a marker's or a provider's name matches a glob, or NULL. A dash may stand for "__". */
bool mark_name_matches(struct arena *arena, const char *pattern, const char *name);

/* The address of an operand's symbol or, if it is thread-local, its distance from the pointer. */
int find_operand_symbol(struct object *program, const struct operand *operand, int64_t *value,
			struct failure *why);

/* An instruction that runs once, when it has been loaded and before most of its code; or 0. */
uint64_t program_first_code(const struct object *program);

struct plt_entry {
	struct place place;
	const char *symbol;
};

struct plt_entries {
	VEC_FIELDS(struct plt_entry);
};

/* Appends the stubs through which it calls functions, one for each, in order of address. */
void find_plt_entries(struct object *program, struct plt_entries *entries);

/* The function that the stub at an address calls, or NULL. */
const char *program_stub_name(struct object *program, uint64_t address);

/* The same for the slot that a stub jumps through. */
const char *program_slot_name(struct object *program, uint64_t address);

/* The extent of the code around an address, if the unwind rules know it. */
bool program_function_at(struct object *program, uint64_t address, uint64_t *start, uint64_t *end);

/* Stands in for a symbol: "malloc@plt", "[FILE+0xSTART]" for a function, or else "[FILE]". */
const char *program_name_nameless(struct object *program, const char *file, uint64_t address);

/* Appends each system call instruction of the functions that put this number in a register. */
void find_system_calls(struct object *program, uint32_t number, struct places *places);

/* Appends the names of the functions that it needs another object to define. */
void find_imports(struct object *program, struct strings *names);

#endif
