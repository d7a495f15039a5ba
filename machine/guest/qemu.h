/* SPDX-License-Identifier: GPL-2.0 */
/* The emulator's process. It dies with the process that started it, and makes no files. */
#ifndef SONDE_MACHINE_GUEST_QEMU_H
#define SONDE_MACHINE_GUEST_QEMU_H

#include <sys/types.h>

#include "machine/guest/boot.h"

struct qemu {
	pid_t pid;
	int log;  /* the kernel's console, and QEMU's own complaints */
	int port; /* leads to init */
	int monitor;
};

int qemu_start(struct qemu *qemu, const struct boot *boot, struct failure *why);

/* Makes even a kernel that spins with interrupts off say where it is, and panic. */
void qemu_interrupt(const struct qemu *qemu);

void qemu_stop(struct qemu *qemu);

/* Reads a positive number from the environment. */
int guest_setting(const char *variable, int usual);

#endif
