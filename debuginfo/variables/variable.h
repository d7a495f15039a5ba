/* SPDX-License-Identifier: GPL-2.0 */
/* The variables of probed code, and how a handler gets at them. */
#ifndef SONDE_DEBUGINFO_VARIABLES_VARIABLE_H
#define SONDE_DEBUGINFO_VARIABLES_VARIABLE_H

#include "debuginfo/code/place.h"
#include "debuginfo/types/type.h"

enum formula_kind {
	FORMULA_CONSTANT, /* number */
	FORMULA_REGISTER, /* the low 64 bits of the register that DWARF gives this number */
	FORMULA_ADDRESS,  /* where the object's address in number is at run time */
	FORMULA_PER_CPU,  /* the same for this CPU's copy of a kernel variable */
	FORMULA_THREAD,	  /* number bytes into this thread's block of the object's variables */
	FORMULA_LOAD,	  /* number bytes at the address a, widened with zeroes */
	FORMULA_SELECT,	  /* a ? b : c */
	/* a OP b, on signed numbers. Comparisons give 0 or 1. */
	FORMULA_ADD,
	FORMULA_SUB,
	FORMULA_MUL,
	FORMULA_DIV,
	FORMULA_MOD,
	FORMULA_AND,
	FORMULA_OR,
	FORMULA_XOR,
	FORMULA_SHL,
	FORMULA_SHR, /* keeps the sign */
	FORMULA_EQ,
	FORMULA_NE,
	FORMULA_LT,
	FORMULA_LE,
};

/* A computation on 64 bits that needs only the registers and memory at a site. */
struct formula {
	enum formula_kind kind;
	int64_t number;
	const struct formula *a, *b, *c;
};

enum piece_kind {
	PIECE_MEMORY, /* the formula gives its address */
	PIECE_VALUE,  /* the formula gives its bits, 64 at most; those above them are junk */
	PIECE_ABSENT,
};

struct piece {
	enum piece_kind kind;
	uint64_t bit_size; /* 0 if it is the only piece, and in memory */
	const struct formula *formula;
};

struct variable {
	const char *name;
	const struct data_type *type;
	bool is_parameter;
	VEC(struct piece) pieces; /* from its lowest bit up; none if it cannot be had here */
	uint64_t die;
};

struct variables {
	VEC_FIELDS(struct variable);
};

/*
 * Appends the parameters, in order, and then the locals that are in scope, innermost first. Fails
 * if nothing describes the function, and then says what to install.
 */
int place_variables(const struct place *place, struct variables *variables, struct failure *why);

/* The BTF_KIND_FUNC of an entry, by any of the names that it has; or 0. */
uint32_t prototype_at(const struct place *place);

/* What the function that starts at a place has returned, just after it has. Fails for void. */
int place_result(const struct place *place, struct variable *result, struct failure *why);

/* Says why a variable has no pieces at a place, and at which lines it has. Returns -1. */
int explain_unavailable(const struct place *place, const struct variable *variable,
			struct failure *why);

/*
 * Finds a global or a static variable: in the files that match a glob if that is not NULL, and else
 * first in the unit of a place, if that is not NULL. One that only a symbol tells of has an
 * address, and an incomplete DATA_VOID for its type.
 */
int find_variable(struct object *object, const char *name, const char *file,
		  const struct place *place, struct variable *variable, struct failure *why);

#endif
