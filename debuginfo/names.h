/* SPDX-License-Identifier: GPL-2.0 */
/* From the names of symbols to the names in the source, and matching those. */
#ifndef SONDE_DEBUGINFO_NAMES_H
#define SONDE_DEBUGINFO_NAMES_H

#include "lib/arena.h"

/* What the compiler made of a function, by the suffixes of its symbol. */
enum clone_kind {
	CLONE_NONE,
	CLONE_RENAMED,	   /* .lto_priv, .llvm, .123: the function itself */
	CLONE_SPECIALIZED, /* .isra, .constprop: it takes other arguments than the source says */
	CLONE_PART,	   /* .part: the rest of it, after some early returns */
	CLONE_COLD,	   /* .cold: unlikely paths, which it jumps to */
};

enum clone_kind clone_kind(const char *symbol);

/* The length of a symbol without those suffixes. */
size_t stem_length(const char *symbol);

/* The stem, demangled and without parameters: "ns::Box::area". May return the symbol itself. */
const char *source_name(struct arena *arena, const char *symbol);

/* With parameters, "ns::Box::area(int) const"; or NULL if the symbol is not mangled. */
const char *source_signature(struct arena *arena, const char *symbol);

static inline bool is_mangled(const char *symbol)
{
	return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

/* Whether a name or glob matches a name, with or without its namespaces and template arguments. */
bool name_matches(const char *pattern, const char *name);

/* The glob that matches just this name. */
const char *literal_pattern(struct arena *arena, const char *name);

/* Whether a path or glob matches a path, or its last components. */
bool path_matches(const char *pattern, const char *path);

/* The length of a path without its last slash and component. */
int folder_length(const char *path);

/*
 * A C++ constructor or destructor has variants, and one may do part of its work by calling another
 * of a higher rank. Returns 0 for any other function.
 */
int variant_rank(const char *symbol);
#define RANK_DELETING 1

#endif
