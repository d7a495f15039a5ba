/* SPDX-License-Identifier: GPL-2.0 */
/* From a script to C and a manifest. All of these report through diagnostics, and return -1. */
#ifndef SONDE_TRANSLATOR_TRANSLATOR_H
#define SONDE_TRANSLATOR_TRANSLATOR_H

#include "lang/parse.h"
#include "translator/backend.h"
#include "translator/limits.h"
#include "translator/target.h"

struct translate_options {
	const struct kernel *kernel;
	const struct backend *backend;
	/* Why `auto` did not take the back end that it tried before this one; or NULL. */
	const struct failure *passed_over;
	struct strings tapset_folders; /* the user's own */
	struct strings args;
	struct strings recipe; /* for SONDE_TABLE_RECIPE, in a module that is to be saved */
	struct limits limits;
	const char *name; /* of -m, or NULL */
	const char *compatible;
	struct target_facts target;
	/* Gives a file that has the types of "<a.h><b.h>". The kernel is NULL for a program's. */
	const char *(*compile_headers)(struct arena *arena, const struct kernel *kernel,
				       const char *headers, struct failure *why);
	bool lacks_target; /* it is to run, without -c or -x */
	bool guru;
	bool unoptimized;
	bool timing;
	bool skip_bad_variables;
	bool no_global_display;
	bool suppress_errors;
	bool suppress_time_limits;
};

struct program;

struct program *program_create(struct arena *arena, struct diag *diag,
			       const struct translate_options *options);
void program_destroy(struct program *program);
/* Appends the paths of the kernel modules that it refers to, copied into an arena. */
void program_modules(const struct program *program, struct arena *arena, struct strings *paths);

/* Appends copies likewise, after pass 2. */
void program_watches(const struct program *program, struct arena *arena,
		     struct file_watches *watches);

/* Pass 1. May be called for several sources, which then make up the script together. */
int program_parse(struct program *program, struct source *source);
void program_print_parsed(const struct program *program, struct strbuf *out);

/* Pass 2. */
int program_elaborate(struct program *program);
/* After that has failed: the capabilities that the script needs and its back end lacks, if any. */
uint64_t program_lacks(const struct program *program);
void program_print_elaborated(const struct program *program, struct strbuf *out);
/* In place of pass 2: a line for each place that the script's probe points match. */
int program_list(struct program *program, bool variables, struct strbuf *out);

enum inventory {
	INVENTORY_NONE,
	INVENTORY_PROBE_TYPES,
	INVENTORY_ALIASES,
	INVENTORY_FUNCTIONS,
};

/* Likewise: a line for each thing of that kind that a script can use. */
int program_list_inventory(struct program *program, enum inventory inventory, struct strbuf *out);

/* Pass 3. */
struct translation {
	struct strbuf code;	/* C, or a listing of the binary */
	struct strbuf embedded; /* a second file of C, or nothing */
	struct strbuf binary;	/* what needs no compiler, or nothing */
	struct strbuf manifest;
	bool walks_user_stacks;
};

int program_emit(struct program *program, struct translation *translation);
void translation_deinit(struct translation *translation);
/* Reports the errors in what a compiler said of that file. Returns whether there were any. */
bool program_report_c_errors(struct program *program, const char *log);

#endif
