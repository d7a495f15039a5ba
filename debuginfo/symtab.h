/* SPDX-License-Identifier: GPL-2.0 */
/* The symbols of an object, in order of address. */
#ifndef SONDE_DEBUGINFO_SYMTAB_H
#define SONDE_DEBUGINFO_SYMTAB_H

#include "debuginfo/catalog.h"
#include "debuginfo/debuginfo.h"

enum symtab_kind {
	SYMBOL_FUNCTION,
	SYMBOL_IFUNC, /* the address is that of a resolver, which picks an implementation */
	SYMBOL_DATA,
	SYMBOL_PER_CPU, /* the address is to be added to a CPU's offset */
	SYMBOL_MARKER,	/* padding, or the edge of a section */
};

/* Why the kernel's code at a symbol cannot be probed, or only on request. */
enum symtab_ban_reason {
	BAN_NONE,
	BAN_ASSEMBLY,	 /* may be a label within a function */
	BAN_MODULE_INIT, /* there only while the module loads */
	BAN_INIT,
	BAN_NOINSTR,
	BAN_ENTRY,
	BAN_THUNK,
	BAN_BLACKLIST,
	BAN_SANITIZER,
	BAN_COPIED,
	BAN_EARLY,
};

struct symtab_entry {
	uint32_t name;
	uint32_t version; /* a string like the name, as in GLIBC_2.14 */
	uint64_t address;
	uint32_t size;	  /* 0 if unknown */
	uint16_t section; /* symbols of different sections are loaded apart */
	uint8_t kind : 4;
	uint8_t ban : 4;
	uint8_t global : 1;
	uint8_t weak : 1;
	uint8_t may_loop : 1; /* in the kernel: some of its bytes look like a jump to its start */
	uint8_t exported : 1; /* EXPORT_SYMBOL, or global in a program */
	uint8_t landing_pad : 1; /* known to start with what a call through a pointer needs */
};

struct symtab {
	struct catalog catalog;
};

const struct symtab *object_symtab(struct object *object);

static inline const struct symtab_entry *symtab_begin(const struct symtab *symtab)
{
	return catalog_row(&symtab->catalog, 0);
}

static inline const struct symtab_entry *symtab_end(const struct symtab *symtab)
{
	return catalog_row(&symtab->catalog, symtab->catalog.n_rows);
}

static inline const char *symtab_name(const struct symtab *symtab,
				      const struct symtab_entry *symbol)
{
	return catalog_string(&symtab->catalog, symbol->name);
}

static inline bool symtab_is_code(const struct symtab_entry *symbol)
{
	return symbol->kind == SYMBOL_FUNCTION || symbol->kind == SYMBOL_IFUNC;
}

/* The symbols of one name in the source, which LTO may have given suffixes. */
struct namesakes {
	const struct symtab *symtab;
	struct catalog_range range;
	size_t len;
};

struct namesakes symtab_namesakes(const struct symtab *symtab, const char *name);
/* Returns NULL after the last. */
const struct symtab_entry *namesakes_next(struct namesakes *namesakes);
/* Counts either the functions or the other symbols among them. */
unsigned int symtab_count(const struct symtab *symtab, const char *name, bool code);

/* These return NULL if there is none. A global symbol wins over others of its name. */
const struct symtab_entry *symtab_find(const struct symtab *symtab, const char *name);
/* The first of the symbols that have the greatest address not above this one. */
const struct symtab_entry *symtab_before(const struct symtab *symtab, uint64_t address);
/* The function or variable that holds an address, by the best known of its names. */
const struct symtab_entry *symtab_at(const struct symtab *symtab, uint64_t address);

/* Of two names for one address, whether a is the one that people would know. */
bool symtab_prefers(const struct symtab *symtab, const struct symtab_entry *a,
		    const struct symtab_entry *b);

/* The rest is for building a table. This sorts the rows, and drops those that repeat. */
void symtab_finish(struct catalog_draft *draft, struct arena *arena, struct symtab *symtab);

static inline struct symtab_entry *symtab_edit(const struct symtab_entry *symbol)
{
	return (struct symtab_entry *)symbol;
}

/* The kernel keeps no sizes: a symbol reaches to the next. */
void symtab_set_sizes(struct symtab *symtab);
/* Bans all the code in [start, end). */
void symtab_ban(struct symtab *symtab, uint64_t start, uint64_t end, enum symtab_ban_reason ban);
/* Marks the symbols that EXPORT_SYMBOL names. */
void symtab_mark_exports(struct symtab *symtab);

#endif
