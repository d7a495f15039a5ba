/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A throw-away virtual machine. It sees this machine's files but cannot change them, and has no
 * network.
 */
#ifndef SONDE_MACHINE_GUEST_GUEST_H
#define SONDE_MACHINE_GUEST_GUEST_H

#include <sys/types.h>

#include "machine/linux/kernel.h"

/*
 * Finds the kernel that --vm=VERSION or -r names: a version such as "6.12" or "6.12-rt", a
 * release, a build folder, or NULL or "default" for the distribution's own. One of apt's is
 * downloaded and unpacked into the cache when first needed.
 */
int guest_kernel_find(struct arena *arena, const struct cpu *cpu, const char *version,
		      struct kernel *kernel, struct failure *why);

/* Checks, without booting, that what a guest needs is here. */
int guest_check(struct arena *arena, const struct cpu *cpu, struct failure *why);

/* Whether a guest would run under KVM, and not emulated. */
bool guest_has_kvm(const struct cpu *cpu);

#define GUEST_FDS 4

/* The status of guest_start()'s process when the guest itself failed, which it has reported. */
#define GUEST_FAILED 125

/*
 * Runs a command as root in a guest, in the current folder and environment, and returns the id of a
 * child process that stands in for it: the command's descriptors are joined to fds (stdin, stdout,
 * stderr, and a two-way stream as 3; -1 for none), SIGINT and SIGTERM are passed on, and its exit
 * status is the command's. If the guest oopses or hangs, the child shows the kernel's log on
 * stderr. The guest ends with the child, and the child with the caller.
 *
 * Where $SONDE_GUESTS names a folder of running guests, and one has this kernel, that one is used.
 */
pid_t guest_start(const struct kernel *kernel, const char *const *argv, const int fds[GUEST_FDS],
		  struct failure *why);

/*
 * Keeps a guest running for guest_start() to find in the folder, and boots another when it dies.
 * Prints the path of its socket once that accepts commands, and the kernel's log on stderr. Returns
 * only on failure.
 */
int guest_serve(const struct kernel *kernel, const char *folder, struct failure *why);

#endif
