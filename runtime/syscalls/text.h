/* SPDX-License-Identifier: GPL-2.0 */
/* The arguments of system calls as text. Nothing here fails: what cannot be read is an address. */
#ifndef SONDE_SYSCALLS_TEXT_H
#define SONDE_SYSCALLS_TEXT_H

#include "runtime/syscalls/linux.h"

#include "runtime/core/text/format.h"
#include "runtime/syscalls/call.h"

struct syscall_printer {
	struct sonde_sink sink;
	const u8 *formats;
	s64 args[SONDE_SYSCALL_ARGS + 1]; /* the last is 0 */
	s64 result;
	u8 index;     /* of the argument that is being shown */
	u8 time_size; /* of a time_t */
	bool compat;
	bool succeeded; /* the call is over, and has filled in its results */
	bool faulted;
};

void syscall_show_argument(struct syscall_printer *p, u32 index);
void syscall_show_arguments(struct syscall_printer *p);
void syscall_show_address_part(struct syscall_printer *p, u32 index, enum sonde_address_part part);

/* A name applies where the bits of its mask have its value, and no earlier name has used them. */
struct syscall_constant {
	u32 mask, value;
	const char *name; /* NULL ends a list */
};

/* Fields are in order of offset. */
struct syscall_field {
	const char *name; /* NULL ends a list */
	u16 offset;
	u8 size;
	u8 format;
};

struct syscall_structure {
	const struct syscall_field *fields;
	bool portable; /* 32-bit programs lay it out in the same way */
	bool partial;  /* it has more fields than are shown */
};

/* By format. */
extern const struct syscall_constant *const syscall_constants[SONDE_N_SYSCALL_FORMATS];
extern const struct syscall_structure *const syscall_structures[SONDE_N_SYSCALL_FORMATS];

#endif
