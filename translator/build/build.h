/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles generated C, and links it with a runtime and its manifest. */
#ifndef SONDE_TRANSLATOR_BUILD_H
#define SONDE_TRANSLATOR_BUILD_H

#include "lib/strbuf.h"
#include "lib/vec.h"
#include "machine/linux/kernel.h"

/* What the user has added to a build. */
struct build_extras {
	struct strings directives; /* -B NAME=VALUE, for the kernel's make */
	struct strings flags;	   /* -B FLAG, for the compiler of the user runtime */
	struct strings modinfo;	   /* NAME=VALUE */
	bool has_dwarf;		   /* --debug */
};

struct build {
	struct arena *arena;
	const struct strbuf *code;     /* includes runtime/abi/ and nothing else */
	const struct strbuf *embedded; /* C that may include any header; or NULL */
	struct strbuf *embedded_log;   /* gets what the compiler said, if it failed on that */
	const struct strbuf *binary;   /* for build_object(), in place of the C */
	const struct strbuf *manifest;
	const struct cpu *cpu;
	const struct kernel *kernel; /* NULL for the user runtime */
	const char *name;	     /* of the module; NULL makes one from the contents */
	struct build_extras extras;
	bool bypass_cache; /* --disable-cache: compile the script even if that was done before */
};

/* Returns the path of the .ko or .so, which stays valid until the process ends. */
const char *build_script(const struct build *build, struct failure *why);

/* The same for the .bo of the BPF runtime, which takes no tool. */
const char *build_object(const struct build *build, struct failure *why);

/* Checks that a module can have this name. */
int build_check_name(const char *name, struct failure *why);

/* Checks, without building, that the tools and headers for a kernel (or for NULL) are here. */
int build_check(struct arena *arena, const struct kernel *kernel, struct failure *why);

/* The same, returning the path of the compiler that would be used. */
const char *build_compiler(struct arena *arena, const struct kernel *kernel, struct failure *why);

#endif
