/* SPDX-License-Identifier: GPL-2.0 */
/* The machine code of an object, for what neither its symbols nor its DWARF tell. */
#ifndef SONDE_DEBUGINFO_CODE_CODE_H
#define SONDE_DEBUGINFO_CODE_CODE_H

#include "debuginfo/code/place.h"
#include "debuginfo/cpu/code.h"

/* In order of address. */
struct instructions {
	VEC_FIELDS(struct instruction);
};

static inline bool falls_through(const struct instruction *instruction)
{
	return instruction->flow != FLOW_RETURN &&
	       (instruction->flow != FLOW_JUMP || instruction->conditions != JUMPS_ALWAYS);
}

/* The code of a symbol, or nothing if no file here has it. */
struct bytes symbol_code(struct object *object, const struct symtab_entry *symbol);

/* The symbols of the parts that the compiler has split off a function, and off its namesakes. */
struct catalog_range parts_named(struct object *object, const struct symtab_entry *symbol,
				 const char *suffix);

/* Go starts a function again after growing its stack, so only what follows that check runs once. */
size_t repeated_start(struct object *object, const struct symtab_entry *symbol);

/* Appends instructions. Returns false if there are none, or if it stopped at what is none. */
bool decode_code(struct object *object, struct bytes code, uint64_t address, struct arena *arena,
		 struct instructions *instructions);

/* The first address from this one on that holds no padding, in a program. */
uint64_t skip_padding(struct object *program, uint64_t address);

/* Decodes a function, with the cold parts that the compiler has split off. */
void decode_function(struct object *object, const struct symtab_entry *symbol, struct arena *arena,
		     struct instructions *code);

/* Returns the instruction that starts at an address, or NULL. */
const struct instruction *instruction_at(const struct instructions *code, uint64_t address);

/*
 * Appends the jumps by which a function or an inlined copy goes back to its start. They are no
 * calls. If a copy has such, others gets its caller's jumps to the same place, which are.
 */
void find_jumps_to_entry(const struct place *entry, struct instructions *jumps,
			 struct instructions *others);

/* How far a uprobe has to go into the padding at a place, as before a loop that starts a function.
 */
unsigned int unprobeable_padding(const struct place *place);

/* Sets may_loop in the kernel's symbols, so that its image need not be unpacked for the others. */
struct elf_file;
void mark_possible_loops(struct symtab *symtab, const struct elf_file *image);

#endif
