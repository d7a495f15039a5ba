/* SPDX-License-Identifier: GPL-2.0 */
/* From text to tree: the lexer, macros, conditionals and the parser. */
#ifndef SONDE_LANG_PARSE_H
#define SONDE_LANG_PARSE_H

#include "lang/ast.h"
#include "lang/diag.h"
#include "machine/linux/kernel.h"

/* The SystemTap release whose language this is, as `systemtap_v` gives it. */
#define SYSTEMTAP_VERSION "5.6"

/* Limits for one file, besides MAX_SOURCE_SIZE and MAX_TREE_DEPTH. */
#define MAX_TOKENS 1000000
#define MAX_EXPANSION ((size_t)8 << 20) /* the text that macros and arguments stand for */
#define MAX_MACRO_DEPTH 100
#define MAX_MACRO_PARAMS 64
#define MAX_CONDITIONAL_DEPTH 100
#define MAX_GROUP_POINTS 1024 /* the probe points that one pattern with {a,b} stands for */
#define MAX_GROUP_BYTES ((size_t)16 << 20) /* the memory that all such points take */

/* What all the files of one compilation are parsed with. */
struct lang {
	struct arena *arena;
	struct diag *diag;
	const struct kernel *kernel;
	const char *runtime;	/* "kernel", "bpf" or "user" */
	bool has_cgroup;	/* as its scope */
	const char *compatible; /* `systemtap_v` */
	bool guru;		/* the script itself may hold embedded C; a tapset always may */
	struct strings args;	/* $1, @1 and so on */
	bool keeps_broken;	/* parse_unit() returns what it could read, even after errors */

	struct table macros; /* from .stpm files */
	uint32_t args_used;  /* the highest number that any file asked for; all of them after $# */
};

/* Makes the macros of a .stpm file visible to the files that are parsed afterwards. */
void parse_macros(struct lang *lang, struct source *source);

/* Reports every error that it can, and returns NULL if there was one. */
struct unit *parse_unit(struct lang *lang, struct source *source);

#endif
