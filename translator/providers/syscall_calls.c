// SPDX-License-Identifier: GPL-2.0
#include "translator/providers/syscall_calls.h"

#include "lib/util.h"

#define TYPE_OF_INT "int"
#define TYPE_OF_UINT "unsigned int"
#define TYPE_OF_LONG "long"
#define TYPE_OF_ULONG "unsigned long"
#define TYPE_OF_USHORT "unsigned short"
#define TYPE_OF_INT64 "long long"

static const struct {
	enum argument_kind kind;
	char number_type[16];
} formats[SONDE_N_SYSCALL_FORMATS] = {
#define FORMAT(name, kind, width) [SONDE_AS_##name] = { ARGUMENT_##kind, TYPE_OF_##width },
#define CONSTANTS(name, width) FORMAT(name, NAMED, width)
#define STRUCTURE(name) FORMAT(name, DATA, ULONG)
#define RESULT(name, format) FORMAT(name, DATA, ULONG)
#include "runtime/abi/syscall_formats.def"
};

struct row_argument {
	enum sonde_syscall_format format;
	const char *names;
};

static const struct {
	char name[32];
	struct row_argument arguments[SONDE_SYSCALL_ARGS];
} rows[SONDE_N_SYSCALLS] = {
#define SYSCALL(name, result, ...) [SONDE_SYSCALL_##name] = { #name, { __VA_ARGS__ } },
#define ARG(format, names)               \
	{                                \
		SONDE_AS_##format, names \
	}
#include "runtime/abi/syscalls.def"
};

const char *syscall_call_name(enum sonde_syscall call)
{
	return rows[call].name;
}

enum sonde_syscall syscall_call_find(const char *name)
{
	each_syscall(call)
		if (streq(rows[call].name, name))
			return call;
	return SONDE_SYSCALL_unknown;
}

static const char *implied_type(enum sonde_syscall_format format)
{
	switch (formats[format].kind) {
	case ARGUMENT_STRING:
		return "char*";
	case ARGUMENT_POINTER:
	case ARGUMENT_DATA:
		return "void*";
	default:
		return formats[format].number_type;
	}
}

static struct syscall_argument read_argument(struct arena *arena, const struct row_argument *row)
{
	struct syscall_argument argument = { .kind = formats[row->format].kind };
	char *rest = arena_strdup(arena, row->names), *star = strrchr(rest, '*'), *word;

	argument.type = implied_type(row->format);
	if (star) {
		argument.type = rest;
		star[1] = '\0';
		rest = star + 2;
	}
	word = strsep(&rest, " ");
	argument.parameter = strsep(&word, "=");
	argument.stem = word ?: argument.parameter;
	while ((word = strsep(&rest, " ")))
		vec_push(arena, &argument.extras, word + strlen("+"));
	return argument;
}

struct syscall_arguments syscall_call_arguments(struct arena *arena, enum sonde_syscall call)
{
	const struct row_argument *row = rows[call].arguments;
	struct syscall_arguments arguments = {};

	for (int i = 0; i < SONDE_SYSCALL_ARGS && row[i].names; i++)
		vec_push(arena, &arguments, read_argument(arena, &row[i]));
	return arguments;
}
