/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the part of WebAssembly that scripts and the runtime's library are made of. */
#ifndef SONDE_BPF_COMPILER_WASM_H
#define SONDE_BPF_COMPILER_WASM_H

#include "lib/bytes.h"
#include "lib/table.h"
#include "runtime/abi/bpf.h"

struct wasm_type {
	struct bytes spelling;
	u32 n_params;
	bool has_result;
};

struct wasm_function {
	const struct wasm_module *module;
	const struct wasm_type *type;
	const char *name;  /* in a script, the place where it is written */
	struct bytes code; /* empty in an import */
	u32 n_locals;	   /* with the parameters */
};

struct wasm_segment {
	u64 address;
	struct bytes contents;
};

struct wasm_module {
	VEC(struct wasm_type) types;
	VEC(struct wasm_function) functions; /* the imports first */
	struct table exports;
	u32 first_pointer; /* the value of a pointer to table.v[0] */
	VEC(const struct wasm_function *) table;
	VEC(struct wasm_segment) segments;
};

struct wasm_instruction {
	enum wasm_code code;
	s64 immediate;	     /* of br_table, the number of labels before the default */
	struct bytes labels; /* of br_table */
};

/* The module points into the image. Returns false if that is damaged. */
bool wasm_read(struct arena *arena, struct bytes image, struct wasm_module *module);

/* Returns false at the end of the code, and at an instruction that is not known. */
bool wasm_take_instruction(struct bytes *code, struct wasm_instruction *instruction);

static inline bool wasm_same_type(const struct wasm_type *a, const struct wasm_type *b)
{
	return a->spelling.size == b->spelling.size &&
	       !memcmp(a->spelling.data, b->spelling.data, a->spelling.size);
}

#endif
