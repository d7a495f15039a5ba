/* SPDX-License-Identifier: GPL-2.0 */
/* Where the files of one kernel are: the one that a script is built for. */
#ifndef SONDE_MACHINE_LINUX_KERNEL_H
#define SONDE_MACHINE_LINUX_KERNEL_H

#include "lib/arena.h"
#include "lib/failure.h"
#include "machine/cpu/cpu.h"

/* The room for the name of a module or of a versioned symbol, with its NUL. */
#define MODULE_NAME_SIZE 56

/* A path is NULL where the kernel has no such file here. */
struct kernel {
	const struct cpu *cpu;
	const char *release; /* as uname -r would print it */
	const char *build;   /* the folder for `make -C`, with .config and Module.symvers */
	const char *image;   /* the bootable vmlinuz */
	const char *modules; /* the tree of its .ko files */
	const char *config;  /* in the form of .config */
	bool running;	     /* /proc and /sys describe it */
};

/*
 * Finds a kernel that is installed on this machine. The name is a release, a kernel build folder,
 * or NULL for the running kernel, which is always found.
 */
int kernel_find(struct arena *arena, const struct cpu *cpu, const char *name, struct kernel *kernel,
		struct failure *why);

/* Looks for a release's files where packages put them under root, which is "" for this machine. */
void kernel_locate(struct arena *arena, const struct cpu *cpu, const char *root,
		   const char *release, struct kernel *kernel);

/*
 * Returns the value of an option such as "CONFIG_HZ" without its quotes, or "" where it is not set.
 * The running kernel is asked first.
 */
const char *kernel_config(struct arena *arena, const struct kernel *kernel, const char *option);

/* Fails for a kernel that is older than any which Sonde knows. */
int kernel_check_release(const struct kernel *kernel, struct failure *why);

#endif
