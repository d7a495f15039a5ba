/* SPDX-License-Identifier: GPL-2.0 */
/* Finds and runs the compiler and its companions. */
#ifndef SONDE_TRANSLATOR_BUILD_TOOLS_H
#define SONDE_TRANSLATOR_BUILD_TOOLS_H

#include "lib/cache.h"
#include "lib/strbuf.h"
#include "machine/linux/kernel.h"

struct toolchain {
	const char *compiler, *linker; /* names to look up in PATH */
	const char *best_compiler;     /* the one that built the kernel, installed or not */
};

/* The kernel is NULL for the user runtime. */
int toolchain_find(struct arena *arena, const struct kernel *kernel, struct toolchain *tools,
		   struct failure *why);
void toolchain_add_to_key(struct arena *arena, const struct toolchain *tools,
			  struct cache_key *key);

void words_add(struct arena *arena, struct strings *words, const char *const *more, size_t count);

#define WORDS_ADD(arena, words, ...)                             \
	words_add(arena, words, (const char *[]){ __VA_ARGS__ }, \
		  ARRAY_SIZE(((const char *[]){ __VA_ARGS__ })))

/* One run of a tool, which sees next to nothing of the user's environment. */
struct tool_call {
	struct arena *arena;
	struct strings argv;
	const char *temporary;	   /* the folder for all that it writes */
	const char *folder;	   /* where it runs, if not there */
	const char *setting;	   /* NAME=value for its environment; optional */
	const char *subject;	   /* what "cannot compile ..." names, if not the script */
	const struct strbuf *code; /* kept beside the log of a failure; optional */
	struct strbuf *log;	   /* gets the output of a failure; optional */
	void (*watch)(void *context, const char *output); /* sees all output so far; optional */
	void *context;
};

/* A failure names a log that outlasts this run. */
int tool_run(const struct tool_call *call, struct failure *why);

/* Blames Sonde itself. */
void failure_set_internal(struct failure *why, const char *format, ...) __printf(2, 3);
#define fail_internally(...) (failure_set_internal(__VA_ARGS__), failed())

/* Whole files, with failures in the user's terms. */
int load_file(const char *path, struct strbuf *contents, struct failure *why);
/* The same for what a compiler or a linker has made, for lib/elf/buffer.h. */
int load_object(const char *path, struct strbuf *object, struct failure *why);
int save_file(const char *path, const struct strbuf *contents, struct failure *why);
int copy_file(const char *from, const char *to, struct failure *why);

static inline const char *path_in(struct arena *arena, const char *folder, const char *name)
{
	return arena_printf(arena, "%s/%s", folder, name);
}

#endif
