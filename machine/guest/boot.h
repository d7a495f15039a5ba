/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a guest boots from, made once for each kernel and kept in the cache. */
#ifndef SONDE_MACHINE_GUEST_BOOT_H
#define SONDE_MACHINE_GUEST_BOOT_H

#include "machine/linux/kernel.h"

struct boot {
	const struct kernel *kernel;
	const char *image;
	const char *initramfs;
	bool verbose; /* the kernel logs everything, from its first instructions on */
};

enum boot_style {
	BOOT_QUICK,    /* skips the kernel's own unpacking, and with that its random placement */
	BOOT_FAITHFUL, /* as a real machine would */
};

const char *boot_init_program(struct arena *arena);

int boot_prepare(struct arena *arena, const struct kernel *kernel, enum boot_style style,
		 struct boot *boot, struct failure *why);

#endif
