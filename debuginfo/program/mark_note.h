/* SPDX-License-Identifier: GPL-2.0 */
/* The notes that <sys/sdt.h> leaves for each marker. These functions take any bytes at all. */
#ifndef SONDE_DEBUGINFO_PROGRAM_MARK_NOTE_H
#define SONDE_DEBUGINFO_PROGRAM_MARK_NOTE_H

#include "machine/cpu/cpu.h"

#define NO_REGISTER (-1)

/* The strings point into the note. */
struct mark_note {
	uint64_t address;
	uint64_t base;	    /* where .stapsdt.base was when the addresses were written */
	uint64_t semaphore; /* or 0 */
	const char *provider, *name, *arguments;
};

enum operand_kind {
	OPERAND_UNKNOWN,
	OPERAND_VALUE,	/* the sum itself */
	OPERAND_MEMORY, /* what lies at the sum */
};

/* An argument: segment + symbol + offset + base + index * scale. Registers go by DWARF number. */
struct operand {
	enum operand_kind kind;
	struct bytes text;
	unsigned int size; /* 1, 2, 4 or 8 bytes */
	bool is_signed, is_float;
	int segment, base, index;
	unsigned int scale;
	unsigned int shift; /* the bits of base that lie below the value */
	int64_t offset;
	struct bytes symbol;
	bool thread_local; /* the symbol stands for its distance from the thread pointer */
};

/* Takes the next marker off the front of a section. Returns 1, 0 at the end, or -1 for damage. */
int mark_note_next(struct bytes *section, struct mark_note *note);

/* Takes the next argument off the front of a note's list, if there is one. */
bool mark_operand_next(const struct cpu *cpu, const char **arguments, struct operand *operand);

#endif
