/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of a program or a library that holds CPython. */
#ifndef SONDE_CORE_PYTHON_INTERPRETER_H
#define SONDE_CORE_PYTHON_INTERPRETER_H

#include "runtime/abi/types.h"

#define PYTHON_FIRST_MINOR 11
#define PYTHON_N_VERSIONS 3

#define PYTHON_OWNED_BY_GENERATOR 1
#define PYTHON_OWNED_BY_C_STACK 3

#define ABSENT 0xffff

struct python_layout {
#define OFFSET(name, ...) u16 name;
#include "runtime/core/python/layouts.def"
#undef OFFSET
};

enum python_support {
	PYTHON_NONE, /* the image is something else */
	PYTHON_KNOWN,
	PYTHON_TOO_OLD, /* to say which version it is */
	PYTHON_OTHER_VERSION,
	PYTHON_PRERELEASE,
	PYTHON_OTHER_LAYOUT,
};

/* Addresses are those that the linker gave. */
struct python_interpreter {
	u8 support; /* enum python_support */
	u8 major, minor;
	u32 is_explained; /* the user has been told why its frames are not read */
	u64 runtime;
	u64 loop, loop_size; /* the function that runs bytecode */
	struct python_layout layout;
};

struct sonde_file;

/* Leaves the interpreter alone if the file holds none. Nothing in the file is trusted. */
void python_recognize(struct python_interpreter *python, const struct sonde_file *file);

#endif
