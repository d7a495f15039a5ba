/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that the script and the tapsets define, by name. */
#ifndef SONDE_TRANSLATOR_LIBRARY_H
#define SONDE_TRANSLATOR_LIBRARY_H

#include <sys/stat.h>

#include "lang/parse.h"
#include "lib/suggest.h"

struct member {
	struct unit *unit;
	bool in_use;	 /* its plain probes are part of the program */
	bool is_foreign; /* another package has installed it */
};

/* A function or a global. It becomes part of the program only when something uses it. */
struct symbol {
	struct member *member;
	struct symbol *next; /* of the same name, in order of definition */
	struct symbol *last; /* kept in the first of them */
	bool private;
	union {
		const struct function_decl *function_decl;
		const struct global_decl *global_decl;
	};
	union {
		struct function *function;
		struct var *var;
	};
};

struct alias {
	struct member *member;
	struct alias *next, *last; /* as in struct symbol */
	const struct probe_decl *decl;
	const struct point *name;
};

struct library {
	struct table functions, globals; /* the first struct symbol of each name */
	struct table aliases;		 /* the first struct alias of each dotted name */
	VEC(struct source *) sources;
	struct table seen;	 /* files and folders, by device and inode */
	struct strings left_out; /* SystemTap's own libraries, if the search path has any */
	struct foreign *foreign; /* see foreign.h */
	bool opened;
};

/* Finds the tapsets on the search path, and takes in their macros. */
void library_open(struct library *library, struct lang *lang, const struct strings *folders,
		  const char *script);

/* Whether path exists, and is met for the first time. */
bool library_first_visit(struct library *library, struct arena *arena, const char *path,
			 struct stat *status);

/* Parses and adds the tapsets. The script is added first, so that its definitions come first. */
void library_load(struct library *library, struct lang *lang);

struct member *library_add(struct library *library, struct lang *lang, struct unit *unit);

/* The first count components of a point, without their arguments. */
const char *dotted_name(struct arena *arena, const struct point *point, uint32_t count);

static inline bool symbol_is_visible(const struct symbol *symbol, const struct source *from)
{
	return !symbol->private || symbol->member->unit->source == from;
}

/* Returns the global that this name means in a file, or NULL. */
struct symbol *library_global(const struct library *library, const char *name,
			      const struct source *from);

/* Returns the overload that a file's call runs first, or else the one that follows after. */
struct symbol *library_function(const struct library *library, const char *name, uint32_t arity,
				const struct source *from, const struct function_decl *after);

/* Offers the names in one of the tables of symbols that a file can see. */
void library_suggest(const struct table *symbols, const struct source *from,
		     struct suggestions *near);

#endif
