// SPDX-License-Identifier: GPL-2.0
#include "runtime/core/events/syscall_table.h"

#include "runtime/core/base.h"
#include "runtime/core/core.h"

const struct sonde_syscall_row sonde_syscalls[SONDE_N_SYSCALLS] = {
	{ "unknown", SONDE_AS_long, {} },
#define SYSCALL(name, result, ...) { #name, SONDE_AS_##result, { __VA_ARGS__ } },
#define ARG(format, names) SONDE_AS_##format
#include "runtime/abi/syscalls.def"
};

/* Each CPU's port has these two tables. */
const u16 sonde_syscall_rows[2][SONDE_SYSCALL_NUMBERS] = {
	{
#define NUMBER(number, row) [number] = SONDE_SYSCALL_##row,
#include "port_syscalls.def"
	},
	{
#define COMPAT(number, name, row) [number] = SONDE_SYSCALL_##row,
#include "port_compat_syscalls.def"
	},
};

static const char compat_names[][sizeof(struct sonde_syscall_row)] = {
#define COMPAT(number, name, row) [number] = #name,
#include "port_compat_syscalls.def"
};

/* NULL for a number that is not in use. */
static const char *name_of(u64 number, bool compat)
{
	enum sonde_syscall row = sonde_syscall_find(number, false);

	if (!compat)
		return row ? sonde_syscalls[row].name : NULL;
	if (number >= ARRAY_SIZE(compat_names) || !compat_names[number][0])
		return NULL;
	return compat_names[number];
}

/* Each name starts as many bytes as a row has, which are quicker to copy than to measure. */
static ALWAYS_INLINE void copy_name(struct sonde_ctx *c, char *out, const char *name)
{
	if (likely(c->string_size >= sizeof(struct sonde_syscall_row)))
		memcpy(out, name, sizeof(struct sonde_syscall_row));
	else
		sonde_string_copy(c, out, name);
}

void sonde_syscall_name(struct sonde_ctx *c, char *out, enum sonde_syscall row)
{
	copy_name(c, out, sonde_syscalls[row].name);
}

void sonde_p_syscall_to_name(struct sonde_ctx *c, char *out, s64 number, s64 compat)
{
	copy_name(c, out, name_of(number, compat) ?: sonde_syscalls[SONDE_SYSCALL_unknown].name);
}

s64 sonde_p_syscall_from_name(struct sonde_ctx *c, const char *wanted, s64 compat)
{
	(void)c;
	for (u32 number = 0; number < SONDE_SYSCALL_NUMBERS; number++) {
		const char *name = name_of(number, compat);

		if (name && !sonde_string_compare(name, wanted))
			return number;
	}
	return -1;
}
