/* SPDX-License-Identifier: GPL-2.0 */
/* The table of system calls, as the translator reads it. */
#ifndef SONDE_TRANSLATOR_SYSCALL_CALLS_H
#define SONDE_TRANSLATOR_SYSCALL_CALLS_H

#include "lib/vec.h"
#include "runtime/abi/syscall.h"

/* runtime/abi/syscall_formats.def says what these mean. */
enum argument_kind {
	ARGUMENT_NUMBER,
	ARGUMENT_NAMED,
	ARGUMENT_STRING,
	ARGUMENT_POINTER,
	ARGUMENT_DATA,
};

struct syscall_argument {
	enum argument_kind kind;
	const char *type;      /* in C */
	const char *parameter; /* the kernel's name for it */
	const char *stem;      /* of the alias's variables */
	struct strings extras; /* more of those */
};

struct syscall_arguments {
	VEC_FIELDS(struct syscall_argument);
};

const char *syscall_call_name(enum sonde_syscall call);
/* SONDE_SYSCALL_unknown if there is none. */
enum sonde_syscall syscall_call_find(const char *name);
struct syscall_arguments syscall_call_arguments(struct arena *arena, enum sonde_syscall call);

/* syscall_provider.c: gives a site the call's arguments as $variables. */
struct site;
void syscall_add_parameters(struct arena *arena, struct site *site, enum sonde_syscall call);

static inline bool syscall_returns(enum sonde_syscall call)
{
	return call != SONDE_SYSCALL_exit && call != SONDE_SYSCALL_exit_group;
}

/* Whether the arguments are still in their registers at the return. */
static inline bool syscall_keeps_arguments(enum sonde_syscall call)
{
	return call != SONDE_SYSCALL_execve && call != SONDE_SYSCALL_execveat;
}

#define each_syscall(call)                                                                   \
	for (enum sonde_syscall call = SONDE_SYSCALL_unknown + 1; (call) < SONDE_N_SYSCALLS; \
	     (call)++)

#endif
