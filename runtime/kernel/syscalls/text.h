/* SPDX-License-Identifier: GPL-2.0 */
/* The arguments of system calls as text. Nothing here fails: what cannot be read is an address. */
#ifndef SONDE_KERNEL_SYSCALLS_TEXT_H
#define SONDE_KERNEL_SYSCALLS_TEXT_H

#include <linux/types.h>

#include "runtime/core/text/format.h"
#include "runtime/core/events/syscall_table.h"

enum syscall_width {
	WIDTH_ULONG,
	WIDTH_LONG,
	WIDTH_UINT,
	WIDTH_INT,
	WIDTH_USHORT,
	WIDTH_INT64, /* takes two registers in a 32-bit program */
};

extern const u8 syscall_widths[SONDE_N_SYSCALL_FORMATS];

/* Drops the bits that the kernel would not look at, and extends the sign. */
static inline s64 syscall_narrow(u64 value, enum sonde_syscall_format format, bool compat)
{
	switch (syscall_widths[format]) {
	case WIDTH_ULONG:
		return compat ? (u32)value : value;
	case WIDTH_LONG:
		return compat ? (s32)value : (s64)value;
	case WIDTH_UINT:
		return (u32)value;
	case WIDTH_INT:
		return (s32)value;
	case WIDTH_USHORT:
		return (u16)value;
	default:
		return value;
	}
}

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
