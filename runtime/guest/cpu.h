/* SPDX-License-Identifier: GPL-2.0 */
/* All that a guest's CPU decides. */
#ifndef SONDE_GUEST_CPU_H
#define SONDE_GUEST_CPU_H

#include "lib/kernel.h"
#include "lib/strbuf.h"

#define DEBIAN_ARCH "amd64"
#define UBUNTU_FLAVOR "generic"
#define EARLY_CONSOLE "earlyprintk=ttyS0,115200"
#define QEMU_PROGRAM "qemu-system-x86_64"
#define QEMU_PACKAGE "qemu-system-x86"

/* Whether a guest would run under KVM, and not emulated. */
bool cpu_has_kvm(void);

/* Returns QEMU's arguments for the machine, its CPU, and a serial port on the chardev "log". */
const char *const *cpu_qemu_arguments(bool emulate);

const char *cpu_kernel_arguments(struct arena *arena, const struct kernel *kernel);

/* Gives the kernel in a form that boots without unpacking itself. Returns false if it has none. */
bool cpu_unpack_kernel(struct arena *arena, const struct kernel *kernel, struct strbuf *unpacked);

#endif
