/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From an address that the linker gave to an expression for where that is at run time. The
 * expressions are bound and typed, and fail in the handler if the object is not loaded: a module in
 * the kernel, or a program or library in the current process.
 */
#ifndef SONDE_TRANSLATOR_ADDRESS_H
#define SONDE_TRANSLATOR_ADDRESS_H

#include "translator/program.h"

struct object;

struct node *address_node(struct program *program, struct loc loc, struct object *object,
			  uint64_t address, struct failure *why);

/* This CPU's copy of a variable of the kernel or a module. */
struct node *per_cpu_node(struct program *program, struct loc loc, struct object *object,
			  uint64_t address, struct failure *why);

/* So many bytes into this thread's block of the variables of a program or library. */
struct node *thread_node(struct program *program, struct loc loc, struct object *object,
			 uint64_t offset, struct failure *why);

bool can_read_register(const struct backend *backend, const struct object *object, int64_t number);
/* Says why one cannot be read. Returns -1. */
int refuse_register(struct arena *arena, const struct backend *backend, struct failure *why);

#endif
