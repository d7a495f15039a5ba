/* SPDX-License-Identifier: GPL-2.0 */
/* The rows of the tables of system calls, and of their arguments' formats. */
#ifndef SONDE_ABI_SYSCALL_H
#define SONDE_ABI_SYSCALL_H

#define SONDE_SYSCALL_ARGS 6

enum sonde_syscall {
	SONDE_SYSCALL_unknown,
#define SYSCALL(name, ...) SONDE_SYSCALL_##name,
#include "syscalls.def"
	SONDE_N_SYSCALLS,
};

/* In a site, the row of no call stands for all of them. */
#define SONDE_SYSCALL_ANY SONDE_SYSCALL_unknown

enum sonde_syscall_format {
	SONDE_AS_nothing,
#define FORMAT(name, ...) SONDE_AS_##name,
#define CONSTANTS FORMAT
#define STRUCTURE FORMAT
#define RESULT FORMAT
#include "syscall_formats.def"
	SONDE_N_SYSCALL_FORMATS,
};

/* What __syscall_address() tells of a socket's address. */
enum sonde_address_part {
	SONDE_ADDRESS_FAMILY,
	SONDE_ADDRESS_HOST,
	SONDE_ADDRESS_PORT,
	SONDE_ADDRESS_FLOW,
	SONDE_ADDRESS_SCOPE,
};

#endif
